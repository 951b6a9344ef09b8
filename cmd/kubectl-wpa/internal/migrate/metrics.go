package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/cli-runtime/pkg/printers"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

const (
	concurrentReads = 8
	// readTimeout leaves a provider time to ask Datadog for a value that it does not hold.
	readTimeout = 30 * time.Second
)

var previews = recommendationv1alpha1.Resource.GroupVersion().WithResource(registration.PreviewResource)

// metric is an external metric that is read through the APIService.
type metric struct {
	autoscalingv2.MetricIdentifier
	namespace string
	// reader is the autoscaler, such as "hpa shop/web".
	reader string
	// problem is why it fails, or would.
	problem error
}

func describe(metrics []metric) string {
	var text strings.Builder
	for _, m := range metrics {
		text.WriteString("\n  " + printers.EscapeTerminal(fmt.Sprintf("%s, for %s: %v", m.Name, m.reader, m.problem)))
	}
	return text.String()
}

// metricsInUse returns those of HPAs, and of WPAs while Datadog's controller runs, since it reads as an HPA does.
func (s *survey) metricsInUse(ctx context.Context) ([]metric, error) {
	var metrics []metric
	add := func(kind string, object *metav1.ObjectMeta, name string, selector *metav1.LabelSelector) {
		metrics = append(metrics, metric{
			MetricIdentifier: autoscalingv2.MetricIdentifier{Name: strings.ToLower(name), Selector: selector},
			namespace:        object.Namespace, reader: kind + " " + object.Namespace + "/" + object.Name,
		})
	}
	hpas := inspect.List[autoscalingv2.HorizontalPodAutoscaler](ctx, s.Client.Resource(inspect.HPAs), metav1.ListOptions{})
	for _, hpa := range hpas.Items {
		for _, m := range hpa.Spec.Metrics {
			if m.External != nil {
				add("hpa", &hpa.ObjectMeta, m.External.Metric.Name, m.External.Metric.Selector)
			}
		}
	}
	type wpa struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Metrics []struct {
				External *struct {
					MetricName     string                `json:"metricName"`
					MetricSelector *metav1.LabelSelector `json:"metricSelector"`
				} `json:"external"`
			} `json:"metrics"`
		} `json:"spec"`
	}
	var wpas inspect.Listing[wpa]
	if s.wpaControllerRuns() {
		wpas = inspect.List[wpa](ctx, s.Client.Resource(wpav1alpha1.Resource), metav1.ListOptions{})
	}
	for _, object := range wpas.Items {
		for _, m := range object.Spec.Metrics {
			if m.External != nil {
				add("wpa", &object.ObjectMeta, m.External.MetricName, m.External.MetricSelector)
			}
		}
	}
	if err := cmp.Or(hpas.Err, wpas.Err); err != nil {
		return nil, fmt.Errorf("finding the metrics in use: %w", err)
	}
	return metrics, nil
}

// readings are metrics, by whether they could be read.
type readings struct{ served, failed []metric }

func readAll(ctx context.Context, metrics []metric, read func(context.Context, metric) error) (r readings) {
	metrics = slices.Clone(metrics)
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for i := range metrics {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			metrics[i].problem = read(ctx, metrics[i])
			return nil
		})
	}
	_ = group.Wait() // failures are in the metrics
	for _, m := range metrics {
		if m.problem == nil {
			r.served = append(r.served, m)
		} else {
			r.failed = append(r.failed, m)
		}
	}
	return r
}

// refusal is the error of a read that the user had no right to, and which so says nothing of the metric.
func (r readings) refusal() error {
	for _, m := range r.failed {
		if reason := apierrors.ReasonForError(m.problem); reason == metav1.StatusReasonForbidden || reason == metav1.StatusReasonUnauthorized {
			return fmt.Errorf("trying the metrics in use: %w; run this as someone who has that right", m.problem)
		}
	}
	return nil
}

func (s *survey) readAsHPA(ctx context.Context, m metric) error {
	_, err := inspect.ReadMetric(ctx, s.Client, m.namespace, m.MetricIdentifier)
	return err
}

// readFromTidemark gets the answer that an HPA would, if Tidemark held the APIService.
func (s *survey) readFromTidemark(ctx context.Context, m metric) error {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, m.Name).String()}
	if m.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(m.Selector)
		if err != nil {
			return err
		}
		options.LabelSelector = selector.String()
	}
	values, err := s.Client.Resource(previews).Namespace(m.namespace).List(ctx, options)
	if err == nil && len(values.Items) == 0 {
		return errors.New("the reply holds no value")
	}
	return err
}
