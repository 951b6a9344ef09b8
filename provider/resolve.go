package provider

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// source is where a reading comes from, and how old its point may be.
type source struct {
	key store.Key
	// shown is the query with its variables unexpanded.
	shown  string
	maxAge time.Duration
	// fromObject is set for a DatadogMetric, whose remedies are its own fields.
	fromObject bool
	waived     string
}

// resolve returns neither a key nor a failure for a DatadogMetric that may
// exist but has not been listed yet.
func (p *Provider) resolve(metric Metric) (source, *Failure) {
	if !metricname.IsReference(metric.Name) {
		filter, failure := filterOf(metric)
		if failure != nil {
			return source{}, failure
		}
		if from, tracked := p.spellings.tracked(metric, filter); tracked {
			return from, nil
		}
		return p.plainSource(metric.Name, filter, metric.Selector)
	}
	name, failure := p.parseReference(metric)
	if failure != nil {
		return source{}, failure
	}
	synced := p.HasSynced() // asked first, so that a miss below is conclusive
	object, found := p.objects.Get(name.Namespace, name.Name)
	switch {
	case found:
		return p.objectSource(object)
	case synced:
		return source{}, failf(ReasonNotFound, "DatadogMetric not found: %s; create it, or correct the name", name)
	}
	return source{}, nil
}

func (p *Provider) parseReference(metric Metric) (types.NamespacedName, *Failure) {
	target, err := metricname.ParseReference(metric.Namespace, metric.Name)
	if err != nil {
		return target, failf(ReasonInvalidMetric, "%v", err)
	}
	if target.Namespace != metric.Namespace && !p.settings.AllowCrossNamespace {
		return target, failf(ReasonCrossNamespace,
			"DatadogMetric %s is not in namespace %s; copy it there, or start Tidemark with --allow-cross-namespace-references", target, metric.Namespace)
	}
	return target, nil
}

func (p *Provider) objectSource(object *datadogmetric.Object) (source, *Failure) {
	spec := object.Spec
	if spec.Problem != "" {
		return source{shown: spec.Query.Shown, waived: spec.Waived}, failf(ReasonBadQuery, "DatadogMetric %s is invalid: %s", object.NamespacedName(), spec.Problem)
	}
	from := p.sourceOf(spec.Query, spec.MaxAge, spec.TimeWindow)
	from.fromObject, from.waived = true, spec.Waived
	return from, nil
}

// sourceOf takes a DatadogMetric's maxAge and timeWindow, either of which may be 0.
func (p *Provider) sourceOf(text query.Query, maxAge, timeWindow time.Duration) source {
	from := source{
		key:    store.Key{Query: text.Sent, Window: p.settings.WindowFor(text.Buckets, maxAge, timeWindow)},
		shown:  text.Shown,
		maxAge: text.Buckets.MaxAge(cmp.Or(maxAge, p.settings.MaxAge)),
	}
	if text.Buckets.Filled {
		from.key.FillAge = from.maxAge
	}
	return from
}

func filterOf(metric Metric) (string, *Failure) {
	if metricname.IsKEDAs(metric.Selector) {
		return "", failf(ReasonOtherProvider, "%.200q is a metric of KEDA's, not Datadog's; it must be served by KEDA's metrics server", metric.Name)
	}
	filter, err := query.Filter(metric.Selector)
	if err != nil {
		return "", failf(ReasonInvalidMetric, "metric %.200q: %v", metric.Name, err)
	}
	return filter, nil
}

func (p *Provider) plainSource(name, filter string, selector *metav1.LabelSelector) (source, *Failure) {
	text, err := p.settings.Plain.Build(name, filter)
	if err != nil {
		return source{}, failf(ReasonInvalidMetric, "%v", err)
	}
	if err := query.CheckLabels(name, selector, text); err != nil {
		return source{shown: text}, failf(ReasonInvalidMetric, "%v", err)
	}
	return p.sourceOf(query.Query{Shown: text, Sent: text, Buckets: query.Buckets{Widest: p.settings.Plain.Rollup}}, 0, 0), nil
}

func (p *Provider) groupedSource(grouped GroupedQuery) (source, *Failure) {
	compiled, err := p.settings.Variables.CompileGrouped(grouped.Query)
	if err != nil {
		return source{}, failf(ReasonBadQuery, "the query %.200q cannot be used: %v", grouped.Query, err)
	}
	from := p.sourceOf(compiled, 0, 0)
	from.key.Grouped = true
	return from, nil
}
