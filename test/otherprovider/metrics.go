package otherprovider

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/request"
	metricsapi "k8s.io/metrics/pkg/apis/external_metrics"
	"sigs.k8s.io/custom-metrics-apiserver/pkg/provider"
)

// Request is a read that passed authentication and authorization.
type Request struct {
	User, Namespace, Selector string
}

// Metrics are what a Server serves, the same in every namespace and for every selector.
type Metrics struct {
	mutex    sync.Mutex
	items    map[string][]int64
	requests map[string][]Request
	proxies  map[string]func(context.Context) int64
	token    string
}

// Set gives a metric one item for each value.
func (m *Metrics) Set(name string, values ...int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.items == nil {
		m.items = map[string][]int64{}
	}
	m.items[name] = values
}

// Proxy has each read of a metric answered by fetch, as KEDA's Datadog scaler
// does in proxy mode.
func (m *Metrics) Proxy(name string, fetch func(context.Context) int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.proxies == nil {
		m.proxies = map[string]func(context.Context) int64{}
	}
	m.proxies[name] = fetch
}

// RequestsFor returns the reads of a metric so far, oldest first.
func (m *Metrics) RequestsFor(name string) []Request {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.requests[name])
}

// LastToken returns the latest bearer token that came with a read.
func (m *Metrics) LastToken() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.token
}

// keepTokens must wrap authentication, which removes the header.
func (m *Metrics) keepTokens(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found && strings.Contains(r.URL.Path, "/namespaces/") {
			m.mutex.Lock()
			m.token = token
			m.mutex.Unlock()
		}
		next.ServeHTTP(w, r)
	})
}

// GetExternalMetric is called by the server library.
func (m *Metrics) GetExternalMetric(
	ctx context.Context, namespace string, selector labels.Selector, info provider.ExternalMetricInfo,
) (*metricsapi.ExternalMetricValueList, error) {
	m.mutex.Lock()
	if m.requests == nil {
		m.requests = map[string][]Request{}
	}
	caller, _ := request.UserFrom(ctx)
	m.requests[info.Metric] = append(m.requests[info.Metric], Request{caller.GetName(), namespace, selector.String()})

	values, known := m.items[info.Metric]
	fetch := m.proxies[info.Metric]
	m.mutex.Unlock()
	if fetch != nil {
		values = []int64{fetch(ctx)}
	} else if !known {
		return nil, apierrors.NewNotFound(metricsapi.Resource("metric"), info.Metric)
	}
	list := &metricsapi.ExternalMetricValueList{}
	for _, value := range values {
		list.Items = append(list.Items, metricsapi.ExternalMetricValue{
			MetricName: info.Metric, Timestamp: metav1.Now(), Value: *resource.NewQuantity(value, resource.DecimalSI),
		})
	}
	return list, nil
}

// ListAllExternalMetrics gives a placeholder, since clients take a group with no resource for broken.
func (*Metrics) ListAllExternalMetrics() []provider.ExternalMetricInfo {
	return []provider.ExternalMetricInfo{{Metric: "externalmetrics"}}
}
