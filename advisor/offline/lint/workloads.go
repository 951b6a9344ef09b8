package lint

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// judgeTarget compares an autoscaler with its target, where that is in the input.
func (in *input) judgeTarget(o *object) {
	if !o.scales() {
		return
	}
	copies := in.resolve(o.targetReference(), o)
	for _, workload := range copies {
		// One that was read from a cluster always has a count.
		replicas, _, _ := unstructured.NestedFieldNoCopy(workload.Object.Object, "spec", "replicas")
		if replicas != nil && workload.Object.GetUID() == "" && workload.Object.GetResourceVersion() == "" && !workload.has(findings.ReplicasBesideAutoscaler) {
			workload.add(findings.ReplicasBesideAutoscaler.Warningf("spec.replicas", "is %.20s, but %.300s scales this workload, and each apply, upgrade or sync can put the count back; "+
				"remove the field, at a quiet time, since that apply may reset the count to 1", fmt.Sprint(replicas), o.label()))
		}
	}
	switch {
	case len(copies) == 0:
	case o.hpaPolicy != nil:
		for i, metric := range o.hpaPolicy.Metrics {
			in.judgeRequest(o, fields.Metric(i), metric, copies)
		}
	case o.ownHPA != "":
		for _, trigger := range o.triggers {
			in.judgeRequest(o, trigger.Field, trigger.Metric, copies)
		}
	}
}

// judgeRequest is content with any one copy of the target, as the others may be a base or a patch.
func (in *input) judgeRequest(o *object, field fields.Path, metric hpa.Metric, copies []*object) {
	resource := corev1.ResourceName(metric.Name)
	if !metric.Allows(autoscalingv2.UtilizationMetricType) || resource != corev1.ResourceCPU && resource != corev1.ResourceMemory {
		return
	}
	var lacking []string
	for _, workload := range copies {
		pod := load.PodOf(workload.Object)
		names := pod.Names()
		if metric.Of != "" && !slices.Contains(names, metric.Of) { // a webhook may add it
			if i := slices.IndexFunc(names, func(name string) bool { return findings.IsSlip(metric.Of, name) }); i >= 0 {
				o.add(findings.MisspeltReference.Warningf(field, "refers to the container %.80s, but the target's is %.80s; write that", metric.Of, names[i]))
			}
			return
		}
		if len(names) == 0 || pod.Amount(resource, metric.Of) > 0 {
			return
		}
		lacking = slices.DeleteFunc(names[:min(len(names), maxContainers)], func(name string) bool {
			return pod.Amount(resource, name) > 0 || metric.Of != "" && name != metric.Of
		})
	}
	if metric.TargetType == autoscalingv2.UtilizationMetricType && !in.limitRanges[o.name.Namespace] && !in.limitRanges[""] {
		o.add(findings.NoResourceRequest.Warningf(field, "is a percentage of the request for %s, but %.80s %.253s has none in the container %.200s, so the HPA cannot use it "+
			"unless a LimitRange sets one; add resources.requests.%[1]s there", resource, o.target.Kind, o.target.Name, strings.Join(lacking, ", ")))
	}
}

// maxContainers is more than a message has room to name.
const maxContainers = 50
