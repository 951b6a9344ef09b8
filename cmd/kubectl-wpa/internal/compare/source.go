package compare

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const (
	concurrentReads = 8
	// readTimeout leaves Tidemark time to ask Datadog for a value that it does not hold.
	readTimeout = 30 * time.Second
)

// source reads external metrics from Tidemark itself.
type source struct {
	// client is nil if Tidemark's external metrics cannot be reached.
	client dynamic.Interface
	// servesHPAs is true once Tidemark holds the APIService.
	servesHPAs bool
}

func findSource(ctx context.Context, cluster plugin.Cluster, address string) (source, error) {
	apiServices := cluster.Client.Resource(inspect.APIServices)
	advisor, err := inspect.Get[inspect.APIService](ctx, apiServices, inspect.AdvisorAPIService)
	if err != nil {
		return source{}, fmt.Errorf("finding Tidemark: %w; see `kubectl wpa doctor`, or use --kinds wpa", err)
	}
	metricsService, err := inspect.Get[inspect.APIService](ctx, apiServices, inspect.MetricsAPIService)
	if err != nil && !apierrors.IsNotFound(err) {
		return source{}, fmt.Errorf("finding who serves external metrics: %w; get that right, or use --kinds wpa", err)
	}
	found := source{servesHPAs: metricsService != nil && metricsService.Spec.Service == advisor.Spec.Service}
	switch {
	case address != "":
		if found.client, err = connectDirectly(ctx, cluster.Config, advisor, address); err != nil {
			return source{}, fmt.Errorf("--tidemark-url: %w", err)
		}
	case found.servesHPAs:
		found.client = cluster.Client
	}
	return found, nil
}

// connectDirectly shows the user's credentials only to a server that
// kube-apiserver would take for Tidemark.
func connectDirectly(ctx context.Context, cluster *rest.Config, advisor *inspect.APIService, address string) (dynamic.Interface, error) {
	if len(advisor.Spec.CABundle) == 0 {
		return nil, fmt.Errorf("APIService %s has no caBundle to verify Tidemark by; see `kubectl wpa doctor`", advisor.Name)
	}
	config := rest.CopyConfig(cluster)
	config.Host, config.Proxy, config.Timeout = address, nil, readTimeout
	config.Insecure, config.CAFile, config.CAData = false, "", advisor.Spec.CABundle
	config.ServerName = advisor.Spec.Service.ServerName()

	// One request first, so that a wrong address is one error and not one for each metric.
	groups, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	switch err := groups.RESTClient().Get().AbsPath("/apis", inspect.ExternalMetrics.String()).Do(ctx).Error(); {
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return nil, fmt.Errorf("your credentials are refused: %w; pass --token with one that kube-apiserver itself accepts, as from `kubectl create token`", err)
	case err != nil:
		return nil, fmt.Errorf("%w; check that it leads to the Service %s, and that any port-forward is running", err, advisor.Spec.Service)
	}
	return dynamic.NewForConfig(config)
}

func (s source) compare(ctx context.Context, readings []reading, tolerance tolerance) []row {
	rows := make([]row, len(readings))
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for i, reading := range readings {
		group.Go(func() error {
			rows[i] = s.compareOne(ctx, reading, tolerance)
			return nil
		})
	}
	_ = group.Wait() // failures are rows
	return rows
}

func (s source) compareOne(ctx context.Context, r reading, tolerance tolerance) row {
	switch {
	case r.Result != "":
		return r.row
	case r.Kind == kindHPA && s.servesHPAs:
		return r.skipped("Tidemark holds the APIService, so the HPA's value is already its own")
	case s.client == nil:
		return r.skipped("Tidemark does not hold the APIService; pass --tidemark-url")
	}
	value, err := inspect.ReadMetric(ctx, s.client, r.Namespace, r.metric)
	switch {
	case err == nil:
		r.Tidemark = new(value / float64(r.divisor))
	case isAboutTheMetric(err):
		r.Why = join(r.Why, fmt.Sprintf("%s: %v", apierrors.ReasonForError(err), err))
	default:
		return r.skipped(fmt.Sprintf("asking Tidemark: %v", err))
	}
	if r.Kind == kindHPA {
		return r.judged(tolerance.allowsInThousandths)
	}
	return r.judged(tolerance.allows)
}

// isAboutTheMetric is true of an answer that an autoscaler would get too, and
// false of trouble with this one request.
func isAboutTheMetric(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return false
	}
	status := answer.Status()
	switch string(status.Reason) {
	case "", "Unauthorized", "Forbidden", "InternalError", "Timeout", inspect.ReasonNotReady, inspect.ReasonNoQuota:
		return false
	}
	return status.Code != http.StatusTooManyRequests && status.Code != http.StatusServiceUnavailable
}
