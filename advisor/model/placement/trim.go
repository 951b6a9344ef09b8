package placement

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// trimmedSpec is a pod's spec with only the fields that can keep it off a node, and its
// containers summed into one. Pods with equal trimmed specs share their needs.
type trimmedSpec struct {
	spec   corev1.PodSpec
	traits trait
}

func (e *trimmedSpec) mark(t trait, holds bool) {
	if holds {
		e.traits |= t
	}
}

func trimSpec(pod *corev1.Pod) *trimmedSpec {
	spec := &pod.Spec
	// While a pod is being resized, the larger of its two sizes counts.
	sizes := resourcehelper.PodResourcesOptions{
		UseStatusResources: len(pod.Status.ContainerStatuses) > 0, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}
	affinity, antiAffinity := requiredTerms(spec.Affinity)
	e := &trimmedSpec{spec: corev1.PodSpec{
		Containers: []corev1.Container{{Ports: hostPorts(spec), Resources: corev1.ResourceRequirements{
			Requests: resourcehelper.PodRequests(pod, sizes), Limits: resourcehelper.PodLimits(pod, sizes),
		}}},
		Affinity: &corev1.Affinity{
			PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinity},
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: antiAffinity},
		},
		NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations,
		Priority: spec.Priority, PriorityClassName: spec.PriorityClassName, SchedulerName: spec.SchedulerName,
	}}
	for _, constraint := range spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			constraint.LabelSelector = narrowed(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
			e.spec.TopologySpreadConstraints = append(e.spec.TopologySpreadConstraints, constraint)
		}
	}

	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	controller := metav1.GetControllerOfNoCopy(pod)
	e.mark(daemon, mirror || (controller != nil && controller.Kind == "DaemonSet"))
	// A DaemonSet's pod names its node there, which would give each a shape of its own.
	if e.traits&daemon == 0 && spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		e.spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		}
	}
	e.mark(gated, len(spec.SchedulingGates) > 0)
	e.mark(neverPreempts, ptr.Deref(spec.PreemptionPolicy, "") == corev1.PreemptNever)
	e.mark(hasVolumes, slices.ContainsFunc(spec.Volumes, affectsScheduling))
	e.mark(hasClaims, len(spec.ResourceClaims) > 0)
	e.markForQuotas(pod)
	return e
}

func (e *trimmedSpec) compile() *needs {
	spec := &e.spec
	if len(spec.Containers) == 0 {
		return &needs{}
	}
	whole := &spec.Containers[0]
	affinity, antiAffinity := requiredTerms(spec.Affinity)
	compiled := &needs{
		requests: append(resourcesOf(whole.Resources.Requests), amount{corev1.ResourcePods, 1}), limits: resourcesOf(whole.Resources.Limits),
		nodes: nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity), tolerations: spec.Tolerations,
		affinity: compileTerms(affinity), antiAffinity: compileTerms(antiAffinity), spread: compileSpread(spec.TopologySpreadConstraints),
		priority: ptr.Deref(spec.Priority, 0), priorityClass: spec.PriorityClassName, scheduler: spec.SchedulerName, traits: e.traits,
	}
	for _, port := range whole.Ports {
		if port.HostIP == "0.0.0.0" {
			port.HostIP = ""
		}
		compiled.ports = append(compiled.ports, hostPort{port.HostIP, cmp.Or(port.Protocol, corev1.ProtocolTCP), port.HostPort})
	}
	return compiled
}

// containers yields init containers too, with whether each runs for the pod's whole life.
func containers(spec *corev1.PodSpec) iter.Seq2[*corev1.Container, bool] {
	return func(yield func(*corev1.Container, bool) bool) {
		for i := range spec.InitContainers {
			if container := &spec.InitContainers[i]; !yield(container, ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways) {
				return
			}
		}
		for i := range spec.Containers {
			if !yield(&spec.Containers[i], true) {
				return
			}
		}
	}
}

func hostPorts(spec *corev1.PodSpec) (ports []corev1.ContainerPort) {
	for container, lasting := range containers(spec) {
		for _, port := range container.Ports {
			if lasting && port.HostPort > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func requiredTerms(all *corev1.Affinity) (affinity, antiAffinity []corev1.PodAffinityTerm) {
	if all != nil && all.PodAffinity != nil {
		affinity = all.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if all != nil && all.PodAntiAffinity != nil {
		antiAffinity = all.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return affinity, antiAffinity
}

func affectsScheduling(v corev1.Volume) bool {
	return v.EmptyDir == nil && v.ConfigMap == nil && v.Secret == nil && v.Projected == nil &&
		v.DownwardAPI == nil && v.HostPath == nil && v.Image == nil && v.NFS == nil
}
