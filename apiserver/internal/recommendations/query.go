package recommendations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func selectableFields(r *v1alpha1.Recommendation) fields.Set {
	return fields.Set{
		metav1.ObjectNameField: r.Name,
		"metadata.namespace":   r.Namespace,
		"autoscaler.kind":      r.Autoscaler.Kind,
		"target.kind":          r.Target.Kind,
		"target.name":          r.Target.Name,
	}
}

// checkField refuses a field selector that could only ever match nothing.
func checkField(field, value string) (string, string, error) {
	known := selectableFields(&v1alpha1.Recommendation{})
	if !known.Has(field) {
		return "", "", fmt.Errorf("recommendations cannot be selected by %q; use %s",
			field, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return field, value, nil
}

// query is what a list or a watch asks for.
type query struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func newQuery(ctx context.Context, options *metainternalversion.ListOptions) query {
	q := query{namespace: request.NamespaceValue(ctx), labels: options.LabelSelector, fields: options.FieldSelector}
	if q.labels == nil {
		q.labels = labels.Everything()
	}
	if q.fields == nil {
		q.fields = fields.Everything()
	}
	return q
}

func (q query) run(source Source) (*v1alpha1.RecommendationList, error) {
	candidates := q.candidates(source)
	list := &v1alpha1.RecommendationList{Items: candidates[:0]}
	for i := range candidates {
		candidate := &candidates[i]
		if !q.fields.Empty() && !q.fields.Matches(selectableFields(candidate)) {
			continue
		}
		if err := stamp(candidate); err != nil {
			return nil, err
		}
		list.Items = append(list.Items, *candidate)
	}
	list.ResourceVersion = versionOf(list.Items).String()
	return list, nil
}

// candidates spares a watch on one name the work of its whole namespace.
func (q query) candidates(source Source) []v1alpha1.Recommendation {
	name, single := q.fields.RequiresExactMatch(metav1.ObjectNameField)
	if !single || q.namespace == metav1.NamespaceAll {
		return source.Recommendations(q.namespace, q.labels)
	}
	if only, found := source.Recommendation(q.namespace, name); found && q.labels.Matches(labels.Set(only.Labels)) {
		return []v1alpha1.Recommendation{*only}
	}
	return nil
}
