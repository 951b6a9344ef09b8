// Package convert turns an HPA into the WPA that behaves most like it, and
// says where the two differ. It has no client, clock or logger.
package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Result is a dry-run WPA, with a note on each thing that did not carry over as it was.
type Result struct {
	WPA   *wpav1alpha1.WatermarkPodAutoscaler
	Notes []string
}

// Pod is what is known of the target's pods.
type Pod struct {
	// Requests are the whole pod's. A resource that a container does not request is left out.
	Requests corev1.ResourceList
	// Containers is empty where they are unknown.
	Containers []string
	// Origin says where this was read, and Problem why it could not be.
	Origin, Problem string
}

// FindPod looks up the request for one resource. It is called only for a metric that needs it.
type FindPod func(target wpav1alpha1.CrossVersionObjectReference, name corev1.ResourceName) Pod

type converter struct {
	policy  hpa.Policy
	spec    *wpav1alpha1.Spec
	findPod FindPod
	notes   []string
}

// HPA converts an HPA of any version. After an error, the notes may say more.
func HPA(object *unstructured.Unstructured, findPod FindPod) (Result, error) {
	source, err := load.HPA(object)
	if err != nil {
		return Result{}, err
	}
	policy, err := hpa.Compile(&source.Spec)
	if err != nil {
		return Result{}, err
	}
	if len(validation.IsDNS1123Subdomain(source.Name)) > 0 {
		return Result{}, errors.New("metadata.name must be set, in lower-case letters, digits, '-' and '.'")
	}
	wpa := &wpav1alpha1.WatermarkPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: wpav1alpha1.GroupVersion.String(), Kind: wpav1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name, Labels: source.Labels},
		Spec: wpav1alpha1.Spec{
			ScaleTargetRef: wpav1alpha1.CrossVersionObjectReference{
				APIVersion: source.Spec.ScaleTargetRef.APIVersion, Kind: source.Spec.ScaleTargetRef.Kind, Name: source.Spec.ScaleTargetRef.Name,
			},
			MinReplicas: new(max(policy.Min, 1)), MaxReplicas: policy.Max, DryRun: true,
		},
	}
	if waived, found := source.Annotations[query.WaiveAnnotation]; found {
		wpa.Annotations = map[string]string{query.WaiveAnnotation: waived}
	}
	c := converter{policy: policy, spec: &wpa.Spec, findPod: findPod}
	c.convertTarget()
	if err := c.convertMetrics(); err != nil {
		return Result{Notes: c.notes}, err
	}
	c.convertBehavior()
	c.holdForMissingMetrics()
	if policy.Min == 0 {
		c.note("minReplicas is 1, not 0; to reach zero, add a ScalingPolicy with scaleToZero; switch over while the target has replicas, as a WPA leaves another's zero alone")
	}
	if owners := object.GetOwnerReferences(); len(owners) > 0 {
		c.note("the HPA belongs to %.60s %.253s, which will create it again; remove that before you end the dry run", owners[0].Kind, owners[0].Name)
	}
	return Result{wpa, c.notes}, nil
}

func (c *converter) note(format string, arguments ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, arguments...))
}

// convertTarget replaces a removed apiVersion of the target, which old manifests still have.
func (c *converter) convertTarget() {
	target := &c.spec.ScaleTargetRef
	outdated := target.APIVersion == "" || strings.HasPrefix(target.APIVersion, "extensions/") || strings.HasPrefix(target.APIVersion, "apps/v1beta")
	if outdated && slices.Contains([]string{"Deployment", "StatefulSet", "ReplicaSet"}, target.Kind) {
		c.note("scaleTargetRef.apiVersion is now apps/v1, not %.60q, which no cluster serves", target.APIVersion)
		target.APIVersion = "apps/v1"
	}
}
