package autoscalers

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// DatadogManager is the field manager of Datadog's WPA controller.
const DatadogManager = "wpa-controller"

// WPA is a WatermarkPodAutoscaler, read and checked once.
type WPA struct {
	metav1.ObjectMeta
	Spec   wpav1alpha1.Spec
	Status wpav1alpha1.Status

	// Policy is valid only while Invalid is nil.
	Policy   decision.Policy
	Invalid  error
	Settings spec.Annotations
	Findings []findings.Finding
	Waivers  findings.Waivers
	// DatadogWrote is when Datadog's controller last changed the status.
	DatadogWrote time.Time
}

// DecodeWPA never fails: what is wrong with the object goes into Invalid.
func DecodeWPA(object *unstructured.Unstructured) *WPA {
	// No decision depends on currentMetrics, whose quantities can be slow to parse.
	wpa := &WPA{ObjectMeta: watch.Identity(object), Status: stored.Status[wpav1alpha1.Status](object, "currentMetrics")}
	wpa.Labels, wpa.Finalizers, wpa.DeletionTimestamp = object.GetLabels(), object.GetFinalizers(), object.GetDeletionTimestamp()

	if wpa.Spec, wpa.Invalid = spec.Decode(object); wpa.Invalid == nil {
		wpa.Policy, wpa.Invalid = spec.Compile(&wpa.Spec)
	}
	annotations := object.GetAnnotations()
	wpa.Settings, _ = spec.ReadAnnotations(annotations)
	wpa.Waivers = findings.WaiversOf(annotations)
	wpa.Findings = wpa.Waivers.Filter(slices.Concat(findings.Review(&wpa.Spec, &wpa.Policy, annotations), findings.DroppedFields(annotations)))

	wpa.DatadogWrote = datadogWrote(object)
	return wpa
}

// datadogWrote avoids GetManagedFields, which encodes every entry's fields anew.
func datadogWrote(object *unstructured.Unstructured) (wrote time.Time) {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "managedFields")
	entries, _ := field.([]any)
	for _, entry := range entries {
		if entry, _ := entry.(map[string]any); entry["manager"] == DatadogManager && entry["subresource"] == "status" {
			text, _ := entry["time"].(string)
			if parsed, err := time.Parse(time.RFC3339, text); err == nil {
				wrote = parsed
			}
		}
	}
	return wrote
}

// Ref names the WPA.
func (w *WPA) Ref() autoscaler.Ref { return autoscaler.KindWPA.Ref(w) }

// External yields the External metrics, each with its index among all.
func (w *WPA) External(yield func(int, provider.Metric) bool) {
	for i, metric := range w.Policy.Metrics {
		if metric.Source != decision.External {
			continue
		}
		source := w.Spec.Metrics[i].External
		if !yield(i, provider.Metric{Namespace: w.Namespace, Name: source.MetricName, Selector: source.MetricSelector}) {
			return
		}
	}
}

// ExternalMetrics returns them in their order.
func (w *WPA) ExternalMetrics() (metrics []provider.Metric) {
	for _, metric := range w.External {
		metrics = append(metrics, metric)
	}
	return metrics
}

// Target names what the WPA scales.
func (w *WPA) Target() workload.Reference {
	return workload.Reference{Namespace: w.Namespace, CrossVersionObjectReference: w.Spec.ScaleTargetRef}
}
