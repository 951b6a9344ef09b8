package histories

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

const (
	// longestMetricName fits datadogmetric@NAMESPACE:NAME.
	longestMetricName = 350
	// mostWorkloads bounds the access reviews of one request.
	mostWorkloads = 1000
	mostQueries   = 100
)

// validate leaves the span and the selector to the provider, which has the limits.
func validate(namespace string, spec v1alpha1.MetricHistorySpec) (problems field.ErrorList) {
	path := field.NewPath("spec")
	switch name, isHPA := strings.CutPrefix(spec.Autoscaler, v1alpha1.HPAPrefix); {
	case len(spec.Queries) > mostQueries:
		problems = append(problems, field.TooMany(path.Child("queries"), len(spec.Queries), mostQueries))
	case len(spec.Queries) > 0:
		if spec.Autoscaler != "" || len(spec.Workloads) > 0 || spec.AllWorkloads || spec.ReplicasMetric != nil {
			problems = append(problems, field.Forbidden(path.Child("queries"), "cannot be combined with autoscaler, workloads, allWorkloads or replicasMetric"))
		}
	case len(spec.Workloads) > 0 || spec.AllWorkloads:
		if spec.AllWorkloads && spec.ClusterName != "" {
			problems = append(problems, field.Forbidden(path.Child("clusterName"), "cannot be combined with allWorkloads; name the workloads"))
		}
		if spec.Autoscaler != "" || len(spec.Workloads) > 0 && spec.AllWorkloads {
			problems = append(problems, field.Forbidden(path, "set only one of autoscaler, workloads and allWorkloads"))
		}
	case spec.Autoscaler == "":
		problems = append(problems, field.Required(path.Child("autoscaler"), "name a WPA or hpa:NAME, or set workloads or allWorkloads"))
	case name == "" || len(name) > validation.DNS1123SubdomainMaxLength || !isHPA && len(validation.IsDNS1123Subdomain(name)) > 0:
		problems = append(problems, field.Invalid(path.Child("autoscaler"), field.OmitValueType{}, "must be the name of a WPA, or hpa:NAME"))
	}
	if spec.From.IsZero() {
		problems = append(problems, field.Required(path.Child("from"), "give a time, such as 2026-01-31T09:00:00Z"))
	}
	// In the external metrics API the name is a resource, so a slash would be checked as a subresource.
	if metric := spec.ReplicasMetric; metric != nil && (metric.Name == "" || len(metric.Name) > longestMetricName || strings.Contains(metric.Name, "/")) {
		problems = append(problems, field.Invalid(path.Child("replicasMetric", "name"), field.OmitValueType{}, "must be a Datadog metric name, or datadogmetric@NAME"))
	}
	return slices.Concat(problems, validateMeasures(path.Child("measures"), spec.Measures), validateWorkloads(path.Child("workloads"), namespace, spec.Workloads))
}

func validateMeasures(path *field.Path, measures []v1alpha1.Measure) field.ErrorList {
	for i, measure := range measures {
		switch known := history.Measures(); {
		case !slices.Contains(known, history.Measure(measure)):
			return field.ErrorList{field.NotSupported(path.Index(i), field.OmitValueType{}, known)}
		case slices.Index(measures, measure) < i:
			return field.ErrorList{field.Duplicate(path.Index(i), measure)}
		}
	}
	return nil
}

func validateWorkloads(path *field.Path, namespace string, workloads []v1alpha1.WorkloadReference) (problems field.ErrorList) {
	if len(workloads) > mostWorkloads {
		return field.ErrorList{field.TooMany(path, len(workloads), mostWorkloads)}
	}
	for i, workload := range workloads {
		if kinds := []string{history.Deployment, history.StatefulSet, history.HPA}; !slices.Contains(kinds, workload.Kind) {
			problems = append(problems, field.NotSupported(path.Index(i).Child("kind"), field.OmitValueType{}, kinds))
		}
		if len(validation.IsDNS1123Subdomain(workload.Name)) > 0 {
			problems = append(problems, field.Invalid(path.Index(i).Child("name"), field.OmitValueType{}, "must be the name of an object"))
		}
		if len(validation.IsDNS1123Label(cmp.Or(workload.Namespace, namespace))) > 0 {
			problems = append(problems, field.Invalid(path.Index(i).Child("namespace"), field.OmitValueType{}, "must be the name of a namespace"))
		}
	}
	return problems
}
