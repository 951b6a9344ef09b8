package load

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Pod is the part of a pod's spec that says what it requests.
type Pod struct {
	Containers     []container `json:"containers"`
	InitContainers []container `json:"initContainers"`
	Resources      resources   `json:"resources"`
}

type container struct {
	Name          string                        `json:"name"`
	RestartPolicy corev1.ContainerRestartPolicy `json:"restartPolicy"`
	Resources     resources                     `json:"resources"`
}

// resources leave quantities as they were written, since some take minutes to parse.
type resources struct {
	Requests map[corev1.ResourceName]any `json:"requests"`
	Limits   map[corev1.ResourceName]any `json:"limits"`
}

// PodOf reads a workload's template. One that cannot be read has no containers.
func PodOf(workload *unstructured.Unstructured) (pod Pod) {
	field, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec")
	if spec, _ := field.(map[string]any); runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &pod) != nil {
		return Pod{}
	}
	return pod
}

// Requests beyond these have lost their unit, and would give thresholds that no load reaches, or that any does.
const mostCores, fewestBytes = 250, 1 << 20

// PodRequesting returns a pod of one container, with the requests of the flag --requests.
func PodRequesting(name string, requests map[string]string) (Pod, error) {
	stated := map[corev1.ResourceName]any{}
	for key, text := range requests {
		request, valid := quantityOf(text)
		switch amount, isCPU := request.AsApproximateFloat64(), key == string(corev1.ResourceCPU); {
		case !valid || request.IsZero() || !isCPU && key != string(corev1.ResourceMemory):
			return Pod{}, fmt.Errorf("--requests has %.60q; write cpu or memory with a quantity above 0, such as cpu=500m,memory=1Gi", key+"="+text)
		case isCPU && amount >= mostCores:
			return Pod{}, fmt.Errorf("--requests has %.60q, but a bare number is whole cores, and must be under %d; for thousandths, write such as cpu=500m", key+"="+text, mostCores)
		case !isCPU && amount < fewestBytes:
			return Pod{}, fmt.Errorf("--requests has %.60q, which is under 1Mi, since a bare number is bytes and m is thousandths; write such as memory=512Mi", key+"="+text)
		}
		stated[corev1.ResourceName(key)] = text
	}
	return Pod{Containers: []container{{Name: name, Resources: resources{Requests: stated}}}}, nil
}

// Requests has those of CPU and memory that are complete.
func (p Pod) Requests() corev1.ResourceList {
	requests := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if request, complete := p.Request(name, ""); complete {
			requests[name] = request
		}
	}
	return requests
}

// running are the containers and the sidecars.
func (p Pod) running() []container {
	return slices.Concat(p.Containers, slices.DeleteFunc(slices.Clone(p.InitContainers), func(c container) bool { return c.RestartPolicy != corev1.ContainerRestartPolicyAlways }))
}

// WithInjected adds the containers that a running pod has beyond its own template, as from a service mesh.
func (p Pod) WithInjected(template, running Pod) Pod {
	written := slices.Concat(p.Names(), template.Names())
	p.Containers = slices.Concat(p.Containers, slices.DeleteFunc(running.running(), func(c container) bool { return slices.Contains(written, c.Name) }))
	return p
}

// Names are those of the containers and the sidecars.
func (p Pod) Names() (names []string) {
	for _, c := range p.running() {
		names = append(names, c.Name)
	}
	return names
}

// Request is one container's, or with "" the pod's, added up as the HPA's controller does: its own,
// or else those of its containers and sidecars. complete is false unless they all have one.
func (p Pod) Request(name corev1.ResourceName, only string) (sum resource.Quantity, complete bool) {
	if own, set := quantityOf(p.Resources.Requests[name]); set && only == "" {
		return own, true
	}
	complete = true
	for _, c := range p.running() {
		if only == "" || c.Name == only {
			written, stated := c.Resources.Requests[name]
			if !stated { // a request defaults to the limit
				written = c.Resources.Limits[name]
			}
			request, set := quantityOf(written)
			sum.Add(request)
			complete = complete && set
		}
	}
	return sum, complete
}

// Amount is Request as a number, or 0 unless it is complete.
func (p Pod) Amount(name corev1.ResourceName, only string) float64 {
	if request, complete := p.Request(name, only); complete {
		return figure.Float(request)
	}
	return 0
}

// Limit is the most that a Metric of CPU can reach in one pod.
type Limit struct {
	Metric
	Cores float64
}

// Limits are those of containers that cannot use all the CPU that their pod requests, as beside a sidecar.
func (p Pod) Limits() (limits []Limit) {
	request, _ := p.Request(corev1.ResourceCPU, "")
	for _, c := range p.running() {
		if limit, _ := quantityOf(c.Resources.Limits[corev1.ResourceCPU]); !limit.IsZero() && limit.Cmp(request) < 0 {
			limits = append(limits, Limit{Metric{Name: string(corev1.ResourceCPU), Resource: corev1.ResourceCPU, Container: c.Name}, figure.Float(limit)})
		}
	}
	return limits
}

func quantityOf(written any) (resource.Quantity, bool) {
	if quantity, valid := figure.ParseQuantity(fmt.Sprint(written)); valid && quantity.Sign() >= 0 {
		return quantity, true
	}
	return resource.Quantity{}, false
}
