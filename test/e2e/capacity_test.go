package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

func capacityProvider(name, spec string) string {
	return fmt.Sprintf("apiVersion: tidemark.dev/v1alpha1\nkind: CapacityProvider\nmetadata: {name: %s}\nspec: {%s}", name, spec)
}

func TestCapacityProviderRefusals(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		"targetCapacity: 90":                              "spec.nodeSelector: Required",
		"nodeSelector: {}, targetCapacity: 0":             "from 1 to 100, such as 90",
		"nodeSelector: {}, targetCapacity: 101":           "from 1 to 100, such as 90",
		"nodeSelector: {}, minimumScalingStepSize: 0":     "leave it out for 1",
		"nodeSelector: {}, maximumScalingStepSize: 10001": "leave it out for 10000",
		"nodeSelector: {}, instanceWarmupPeriod: '300'":   "such as 5m or 300s",
		"nodeSelector: {}, instanceWarmupPeriod: 25h":     "from 0s to 24h",

		"nodeSelector: {}, minimumScalingStepSize: 3, maximumScalingStepSize: 2": "lower the one or raise the other",
		"nodeSelector: {matchExpressions: [{key: pool, operator: In}]}":          "In or NotIn with values",
	} {
		if err := cluster.Apply(t.Context(), "", capacityProvider("refused", spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s}: got %v, want a refusal with %q", spec, err, want)
		}
	}
}

// nodePool is nodes of four cores, whose taint keeps other tests' pods off. Its name is also its namespace's and its CapacityProvider's.
type nodePool struct {
	t    *testing.T
	name string
}

func (p nodePool) addNode(suffix string) {
	node := kubelet.NewNode(p.name+"-"+suffix, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("110")})
	node.Labels["pool"], node.Spec.Taints = p.name, []corev1.Taint{{Key: p.name, Effect: corev1.TaintEffectNoSchedule}}
	must(p.t, kubelet.AddNode(p.t.Context(), cluster.Kube, node))
	p.t.Cleanup(func() {
		must(p.t, cluster.Kube.CoreV1().Nodes().Delete(context.Background(), node.Name, metav1.DeleteOptions{}))
	})
	// No DaemonSet controller runs here.
	apply(p.t, p.name, fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: agent-%s, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: %s, controller: true}]}
spec: {nodeName: %s, %s}`, suffix, kubectl(p.t, "-n", p.name, "get", "daemonset/agent", "-o=jsonpath={.metadata.uid}"), node.Name, p.podSpec(1)))
}

func (p nodePool) podSpec(cores int) string {
	return fmt.Sprintf("nodeSelector: {pool: %[1]s}, tolerations: [{key: %[1]s}], containers: [{name: app, image: app, resources: {requests: {cpu: %d}}}]", p.name, cores)
}

func (p nodePool) workload(kind, name, replicas string, cores int) {
	apply(p.t, p.name, fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec: {%s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}}`, kind, name, replicas, p.podSpec(cores)))
}

func (p nodePool) provide(spec string) {
	apply(p.t, "", capacityProvider(p.name, fmt.Sprintf("nodeSelector: {matchLabels: {pool: %s}}, %s", p.name, spec)))
}

// row waits for the wide columns that follow the name.
func (p nodePool) row(columns string) {
	p.t.Helper()
	prints(p.t, "^"+p.name+" +"+strings.ReplaceAll(columns, " ", " +")+" ", "get", "capacityprovider", p.name, "-o=wide")
}

func (p nodePool) status(pattern, path string) {
	p.t.Helper()
	prints(p.t, pattern, "get", "capacityprovider", p.name, "-o=jsonpath={.status."+path+"}")
}

func TestCapacityProvider(t *testing.T) {
	t.Parallel()
	p := nodePool{t, newNamespace(t)}
	p.provide("")
	p.row("0 100 NoNodeShape")
	prints(t, `^NAME +PRESENT +NEEDED +RESERVATION +TARGET +DESIRED +STEP +AT MAX +ADVICE +AGE`, "get", "capacityproviders")

	// A node has room for three pods beside its daemon's. Of seven, four wait.
	p.workload("DaemonSet", "agent", "", 1)
	p.addNode("a")
	p.workload("Deployment", "web", "replicas: 7,", 1)
	p.workload("Deployment", "huge", "replicas: 1,", 4)
	p.row(`1 3 300 100 3 0 3 WarmingUp 1 2 0 1`)
	p.status(`pods on it, it lacks CPU.*"pods":1,"reason":"CPU","source":"Pod `+p.name+`/huge-`, "uncountedPods")

	// The cap keeps the WPA's 12 replicas from being created, and the HPA's maximum adds a node for each replica.
	p.provide("instanceWarmupPeriod: 0s, targetCapacity: 50, maximumScalingStepSize: 5")
	web := autoscaled{t, p.name, "web"}
	web.load(1200)
	web.policy("placement: {mode: Cap}")
	web.start("spec: {maxReplicas: 30}")
	p.workload("Deployment", "batch", "replicas: 0,", 3)
	kubectl(t, "-n", p.name, "autoscale", "deployment/batch", "--max=2000000000")
	p.row(`1 4 400 50 8 5 2000000010 ScaleOut 1 2 1 1`)
	series := func() string {
		text, err := cluster.Tidemark.Get(t.Context(), "/metrics")
		must(t, err)
		return text
	}
	must(t, matching(`^tidemark_capacity_needed_nodes\{capacity_provider="`+p.name+`",pods="recommended"\} 1$`, []string{series()}))

	kubectl(t, "-n", p.name, "patch", "wpa/web", "--type=merge", `-p={"spec":{"dryRun":true}}`)
	p.status(`"pods":5,"reason":"DryRun"`, "uncountedPods")
	p.status(`"pending":4,"recommended":0`, "waitingPods")

	kubectl(t, "-n", p.name, "delete", "wpa/web", "hpa/batch", "deployment/huge")
	p.workload("Deployment", "web", "replicas: 1,", 1)
	eventually(t, hasReadyReplicas(t, p.name, "web", 1))
	p.addNode("b")
	p.provide("instanceWarmupPeriod: 2s")
	p.row(`2 1 50 100 1 -1 1 ScaleIn 1 0 0 1`)
	p.status(`^\{"protectedNodes":1,"removableNodes":\["`+p.name+`-b"\]\}$`, "scaleIn")

	kubectl(t, "delete", "capacityprovider", p.name)
	eventually(t, func() error {
		if strings.Contains(series(), `capacity_provider="`+p.name) {
			return errors.New("its series are still there")
		}
		return nil
	})
}

func TestCapacityProviderCountsAnHPAsReplicas(t *testing.T) {
	t.Parallel()
	p := nodePool{t, newNamespace(t)}
	p.provide("instanceWarmupPeriod: 0s")
	p.workload("DaemonSet", "agent", "", 1)
	p.addNode("a")
	p.workload("Deployment", "web", "replicas: 3,", 1)
	// It matches the target's selector, but is no replica.
	apply(t, p.name, "apiVersion: v1\nkind: Pod\nmetadata: {name: debug, labels: {app: web}}\nspec: {schedulingGates: [{name: wait}], "+p.podSpec(1)+"}")

	// The HPA's controller would create the replicas within a second, so its scale is refused.
	const header = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: %[1]s}\nkind: ValidatingAdmissionPolicy"
	apply(t, "", fmt.Sprintf(header+`
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/scale]}]}
  validations: [{expression: "request.namespace != '%[1]s'", message: held by the test}]`, p.name))
	apply(t, "", fmt.Sprintf(header+"Binding\nspec: {policyName: %[1]s, validationActions: [Deny]}", p.name))
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "-n", p.name, "scale", "deployment/web", "--replicas=3")
		return matching("held by the test", []string{fmt.Sprint(err)})
	})

	web := autoscaled{t, p.name, "web"}
	web.load(600)
	apply(t, p.name, hpaManifest("web", fmt.Sprintf(
		`metrics: [{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: "100"}}}]`, web.metric())))
	p.row(`1 2 200 100 2 1 3 ScaleOut 1 0 1 1`)
	p.status(`"pending":0,"recommended":3,`, "waitingPods")

	web.load(300)
	p.row(`1 1 100 100 1 0 3 Keep 1 0 0 1`)
	kubectl(t, "delete", "capacityprovider,validatingadmissionpolicybinding,validatingadmissionpolicy", p.name)
}
