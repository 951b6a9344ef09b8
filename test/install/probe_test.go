package install

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	metricsapi "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
)

const (
	// probedMetric is read in the namespace shop, and foreignMetric is in another.
	probedMetric  = "datadogmetric@shop:load"
	foreignMetric = "datadogmetric@default:load"
	kedaSelector  = "scaledobject.keda.sh/name=queue"

	probePeriod = 100 * time.Millisecond
)

// readMetric never retries.
func readMetric(ctx context.Context, config *rest.Config, selector string) (int64, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return 0, err
	}
	result := client.RESTClient().Get().AbsPath("/apis/external.metrics.k8s.io/v1beta1/namespaces/shop", probedMetric).
		Param("labelSelector", selector).MaxRetries(0).Do(ctx)
	body, _ := result.Raw()
	var list metricsapi.ExternalMetricValueList
	if err := result.Error(); err != nil || json.Unmarshal(body, &list) != nil || len(list.Items) != 1 {
		return 0, fmt.Errorf("reading %s: %w: %s", probedMetric, err, body)
	}
	return list.Items[0].Value.Value(), nil
}

// readAsHPA goes through the APIService, with the HPA controller's rights.
func (w *world) readAsHPA(ctx context.Context, selector string) (int64, error) {
	config := rest.CopyConfig(w.Config)
	config.Impersonate.UserName = "system:serviceaccount:kube-system:horizontal-pod-autoscaler"
	return readMetric(ctx, config, selector)
}

func (w *world) expectValue(selector string, want int64) {
	w.t.Helper()
	eventually(w.t, func() error {
		got, err := w.readAsHPA(w.t.Context(), selector)
		if err == nil && got != want {
			err = fmt.Errorf("the metric is %d, want %d", got, want)
		}
		return err
	})
}

// probe waits for a value, and then reads until stop. Any failed read fails the test.
func (w *world) probe(selector string, first int64) (stop func()) {
	w.t.Helper()
	w.expectValue(selector, first)
	ctx, cancel := context.WithCancel(w.t.Context())
	var reading sync.WaitGroup
	reads, failures := 0, 0
	reading.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			excused := w.firstReleaseStops.Load() > 0
			_, err := w.readAsHPA(ctx, selector)
			if excused && err != nil && strings.Contains(err.Error(), "apiserver is shutting down") {
				w.t.Log("A pod of the first release asked for a retry as it stopped.")
				_, err = w.readAsHPA(ctx, selector)
			}
			if ctx.Err() != nil {
				return
			}
			if reads++; err != nil {
				if failures++; failures <= 3 {
					w.t.Errorf("a read failed: %v", err)
				}
			}
		}, probePeriod)
	})
	stop = sync.OnceFunc(func() {
		cancel()
		reading.Wait()
		w.t.Logf("The probe read %d times, and %d failed.", reads, failures)
	})
	w.t.Cleanup(stop)
	return stop
}
