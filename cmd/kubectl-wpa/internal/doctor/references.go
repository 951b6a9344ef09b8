package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

func (e *examination) checkReferences(context.Context) []finding {
	wpas, hpas := e.wpas(), e.hpas()
	var crossing []string
	note := func(kind string, object *metav1.ObjectMeta, metric string, selector *metav1.LabelSelector) {
		// KEDA asks for such a name in the DatadogMetric's own namespace.
		isAnothers := metricname.IsKEDAs(selector) || e.tidemark.DelegateFor(metric, selector) != nil
		if !isAnothers && crossesNamespaces(object.Namespace, metric) {
			crossing = append(crossing, fmt.Sprintf("%s %s/%s reads %s", kind, object.Namespace, object.Name, metric))
		}
	}
	for _, object := range wpas.Items {
		for _, metric := range object.Spec.Metrics {
			note("wpa", &object.ObjectMeta, metric.External.MetricName, metric.External.MetricSelector)
		}
	}
	for _, object := range hpas.Items {
		for _, metric := range object.Spec.Metrics {
			if metric.External != nil {
				note("hpa", &object.ObjectMeta, metric.External.Metric.Name, metric.External.Metric.Selector)
			}
		}
	}

	findings := slices.Concat(gaps("WPAs", wpas), gaps("HPAs", hpas))
	switch {
	case len(crossing) == 0:
		return orElse(findings, pass("no autoscaler refers to a DatadogMetric in another namespace"))
	case e.tidemark != nil && e.tidemark.AllowCrossNamespace:
		return append(findings, pass("--allow-cross-namespace-references lets these refer to another namespace").about(crossing))
	}
	refused := warn("by default, Tidemark refuses a reference to a DatadogMetric in another namespace").about(crossing).
		mend("copy each DatadogMetric into its reader's namespace, or start Tidemark with --allow-cross-namespace-references")
	// Otherwise some other program may be serving them still.
	if t := e.tidemark; t != nil && !t.DryRun && t.NamespaceSelector == "" && e.holdsSlot() {
		refused.Status = failed
	}
	return append(findings, refused)
}

func crossesNamespaces(own, metric string) bool {
	reference, isReference := strings.CutPrefix(strings.ToLower(metric), metricname.ReferencePrefix)
	namespace, _, qualified := strings.Cut(reference, ":")
	return isReference && qualified && namespace != own
}
