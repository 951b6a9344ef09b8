package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const scaleSubresource = "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}"

// installCRD adds a schemaless v1alpha1 kind for the rest of the run.
func installCRD(t *testing.T, group, kind, subresources string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	apply(t, "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[3]s}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {%[4]s}
`, plural, group, kind, subresources))
	kubectl(t, "wait", "--for=condition=Established", "crd/"+plural+"."+group)
}

// workloadOf has two pods. more is added to its metadata, and annotations to theirs.
func workloadOf(kind, name, more, annotations string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, %[3]s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}, annotations: {%[4]s}}
    spec: {containers: [{name: app, image: app}]}
`, kind, name, more, annotations)
}

func (a autoscaled) targetReaches(resource string, replicas int) {
	a.t.Helper()
	prints(a.t, fmt.Sprintf("^%d$", replicas), "-n", a.namespace, "get", resource, a.name, "-o", "jsonpath={.spec.replicas}")
}

func TestBuiltinTargets(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for _, kind := range []string{"StatefulSet", "ReplicaSet"} {
		target := autoscaled{t, namespace, strings.ToLower(kind)}
		apply(t, namespace, workloadOf(kind, target.name, "", ""))
		target.load(400)
		target.start("spec: {scaleTargetRef: {kind: "+kind+"}}").targetReaches(kind, 4)
	}
}

// newCustomTarget makes a resource that owns its pods through a Deployment and its ReplicaSet.
func newCustomTarget(a autoscaled, group, kind string) {
	installCRD(a.t, group, kind, scaleSubresource)
	apply(a.t, a.namespace, fmt.Sprintf(`
apiVersion: %s/v1alpha1
kind: %s
metadata: {name: %[3]s}
spec: {replicas: 2}
status: {replicas: 2, selector: app=%[3]s}`, group, kind, a.name))
	uid := kubectl(a.t, "-n", a.namespace, "get", kind+"."+group, a.name, "-o", "jsonpath={.metadata.uid}")
	owner := fmt.Sprintf("ownerReferences: [{apiVersion: %s/v1alpha1, kind: %s, name: %s, uid: %q, controller: true}]", group, kind, a.name, uid)
	apply(a.t, a.namespace, workloadOf("Deployment", a.name, owner, ""))
}

func TestRolloutInstalledAfterStartUp(t *testing.T) {
	t.Parallel()
	web := autoscaled{t, newNamespace(t), "web"}
	web.load(400)
	web.start("spec: {scaleTargetRef: {apiVersion: null, kind: Rollout}}")
	web.shows(`^AbleToScale=False FailedGetScale: the cluster has no kind "Rollout"`)

	newCustomTarget(web, "argoproj.io", "Rollout")
	web.targetReaches("rollouts.argoproj.io", 4)
	// A total scales up before any pod is ready.
	prints(t, "^argoproj.io/v1alpha1 2$", "-n", web.namespace, "get", "recommendation", "web", "-o", "jsonpath={.target.apiVersion} {.replicas.ready}")
}

func TestTargetWithoutRBAC(t *testing.T) {
	t.Parallel()
	web := autoscaled{t, newNamespace(t), "web"}
	newCustomTarget(web, "example.com", "Fleet")
	web.load(400)
	web.start("spec: {scaleTargetRef: {apiVersion: example.com/v1alpha1, kind: Fleet}}")
	web.shows(`^AbleToScale=False FailedGetScale: RBAC denies .* \{apiGroups: \["example.com"\], resources: \["fleets/scale"\], verbs: \[get, update\]\}`)

	kubectl(t, "-n", web.namespace, "create", "role", "fleets", "--verb=get,update", "--resource=fleets.example.com/scale")
	kubectl(t, "-n", web.namespace, "create", "rolebinding", "fleets", "--role=fleets", "--serviceaccount=tidemark:tidemark")
	web.targetReaches("fleets.example.com", 4)

	// Only a poll shows this, and it names no field manager.
	web.hasScaled("2>4 own AboveHighWatermark")
	kubectl(t, "-n", web.namespace, "scale", "fleets.example.com", "web", "--replicas=20")
	web.hasScaled(`2>4 own AboveHighWatermark, 4>20, 20>10 own \w+.*`)
}
