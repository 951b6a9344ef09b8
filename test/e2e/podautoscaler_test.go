package e2e

import (
	"fmt"
	"testing"
)

// podAutoscalerCRD has the shape of Datadog's: two versions with different
// policies, and no conversion, so that each version drops the other's.
const podAutoscalerCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: datadogpodautoscalers.datadoghq.com}
spec:
  group: datadoghq.com
  scope: Namespaced
  names: {kind: DatadogPodAutoscaler, plural: datadogpodautoscalers}
  versions:
  - name: v1alpha1
    served: true
    storage: false
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      targetRef: {type: object, x-kubernetes-preserve-unknown-fields: true},
      policy: {type: object, default: {}, properties: {applyMode: {type: string, default: All}}}}}}}}
  - name: v1alpha2
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      targetRef: {type: object, x-kubernetes-preserve-unknown-fields: true},
      applyPolicy: {type: object, default: {}, properties: {mode: {type: string, default: Apply}}}}}}}}
`

// The CRD arrives while Tidemark runs.
func TestWPAHoldsBesideADatadogPodAutoscaler(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	apply(t, "", podAutoscalerCRD)
	setMode := func(mode string) {
		apply(t, web.namespace, fmt.Sprintf(`{apiVersion: datadoghq.com/v1alpha2, kind: DatadogPodAutoscaler, metadata: {name: theirs},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, applyPolicy: {mode: %s}}}`, mode))
	}
	setMode("Apply")
	web.shows("^ScalingBlocked=True SharedTarget: Deployment web is also the target of DatadogPodAutoscaler theirs;")
	web.explains("^SharedTarget: .* DatadogPodAutoscaler theirs;")
	web.load(400)
	web.staysAt(2)

	setMode("Preview")
	web.reaches(4)
}
