package lint

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// sourceOf returns what the input says about an External metric's query.
func (in *input) sourceOf(o *object, index int, name string, selector *metav1.LabelSelector) findings.Source {
	switch {
	case metricname.IsReference(name):
		return in.referredTo(o, index, name)
	case metricname.IsKEDAs(selector), metricname.IsPolicy(name) && o.hpaPolicy != nil:
		return findings.Source{}
	case selector == nil && in.find(ddmv1alpha1.Kind, types.NamespacedName{Namespace: o.name.Namespace, Name: name}, o) != nil:
		o.add(findings.MisspeltReference.Warningf(fields.Metric(index),
			"is taken for the Datadog metric %.253s, but a DatadogMetric has that name; if that is meant, write %s%.253[1]s", name, metricname.ReferencePrefix))
		return findings.Source{}
	// Google's names have bars, and Prometheus' colons. Braces or an @ are an attempt at Datadog's.
	case strings.ContainsAny(name, "|:") && !strings.ContainsAny(name, "{@"):
		o.add(findings.NeedsServerFlag.Warningf(fields.Metric(index),
			"is %.200q, which is no Datadog metric name; correct it, or start Tidemark with a --delegate that owns it", name))
		return findings.Source{}
	}
	return findings.Source{Summary: query.SummarizePlain(name, selector), Plain: true}
}

func (in *input) referredTo(o *object, index int, written string) findings.Source {
	name, err := metricname.ParseReference(cmp.Or(o.name.Namespace, metav1.NamespaceDefault), written)
	if err != nil {
		return findings.Source{Summary: query.Summary{Problem: err.Error()}}
	}
	if o.name.Namespace != "" && name.Namespace != o.name.Namespace {
		o.add(findings.NeedsServerFlag.Warningf(fields.Metric(index),
			"refers to DatadogMetric %s from namespace %.63s; copy it there, or start Tidemark with --allow-cross-namespace-references", name, o.name.Namespace))
	}
	found := in.find(ddmv1alpha1.Kind, name, o)
	if found == nil && o.name.Namespace == "" && !strings.Contains(written, ":") {
		if copies := in.resolve(reference{role: asMetric, kind: ddmv1alpha1.Kind, NamespacedName: types.NamespacedName{Name: name.Name}}, o); len(copies) == 1 {
			found = copies[0]
		}
	}
	// A DatadogMetric with no namespace, as charts often have, gets this one when it is applied.
	if found == nil && (o.name.Namespace == "" || o.name.Namespace == name.Namespace) {
		found = in.find(ddmv1alpha1.Kind, types.NamespacedName{Name: name.Name}, o)
	}
	if found == nil || found.query.Problem != "" { // the DatadogMetric has its own finding for that
		return findings.Source{}
	}
	return findings.Source{Summary: found.query}
}
