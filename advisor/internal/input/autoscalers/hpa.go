package autoscalers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// HPA is what is kept of a HorizontalPodAutoscaler.
type HPA struct {
	metav1.ObjectMeta
	Target workload.Reference
	// External leaves out a ScalingPolicy's count, which no provider has.
	External []provider.Metric
	// MetricKeys has the MetricKey of each of them.
	MetricKeys []string
	// StatusManager is the field manager of its controller, once that has written a status.
	StatusManager string
	// StatusTime is when the API server took that status, or zero.
	StatusTime time.Time
	Waivers    findings.Waivers

	// Policy and Status are valid only while Invalid is nil.
	Policy  hpa.Policy
	Status  hpa.Status
	Invalid error
}

// Ref names the HPA.
func (h *HPA) Ref() autoscaler.Ref { return autoscaler.KindHPA.Ref(h) }

func trimHPA(full *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	kept := &HPA{ObjectMeta: watch.Identity(full), Target: workload.Reference{Namespace: full.Namespace}}
	kept.Labels, kept.Waivers = full.Labels, findings.WaiversOf(full.Annotations)
	for _, entry := range full.ManagedFields {
		if entry.Subresource == "status" {
			kept.StatusManager, kept.StatusTime = entry.Manager, ptr.Deref(entry.Time, metav1.Time{}).Time
		}
	}
	target := full.Spec.ScaleTargetRef
	kept.Target.APIVersion, kept.Target.Kind, kept.Target.Name = target.APIVersion, target.Kind, target.Name
	for _, metric := range full.Spec.Metrics {
		if external := metric.External; external != nil && !metricname.IsPolicy(external.Metric.Name) {
			read := provider.Metric{Namespace: full.Namespace, Name: external.Metric.Name, Selector: external.Metric.Selector}
			kept.External, kept.MetricKeys = append(kept.External, read), append(kept.MetricKeys, MetricKey(read))
		}
	}
	if kept.Policy, kept.Invalid = hpa.Compile(&full.Spec); kept.Invalid == nil {
		kept.Status = hpa.ReadStatus(kept.Policy, &full.Status)
	}
	return kept
}

// MetricKey is the same for a metric in an HPA's spec and for the request that
// it causes. That may be KEDA's, which asks for a DatadogMetric with no selector.
func MetricKey(metric provider.Metric) string {
	if metricname.IsReference(metric.Name) {
		object, _ := metricname.ParseReference(metric.Namespace, metric.Name) // nothing is served for a bad one
		return metricname.ReferencePrefix + object.String()
	}
	key := metric.Namespace + "/" + strings.ToLower(metric.Name) + "?"
	if metric.Selector == nil {
		return key
	}
	var expressions []string
	for _, e := range metric.Selector.MatchExpressions {
		expressions = append(expressions, fmt.Sprint(";", e.Key, e.Operator, sets.List(sets.New(e.Values...))))
	}
	slices.Sort(expressions)
	return key + labels.Set(metric.Selector.MatchLabels).String() + strings.Join(expressions, "")
}

// HPAsReading returns the HPAs that have a metric with this MetricKey.
func (v *View) HPAsReading(key string) []*HPA {
	return v.HPAs.ByIndex(metav1.NamespaceAll, byMetric, key)
}
