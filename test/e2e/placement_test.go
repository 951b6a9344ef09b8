package e2e

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/tidemark-autoscaler/tidemark/test/judge"
	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// addPoolNode adds a node that holds three of the pods of newPooled, and no other test's.
func addPoolNode(t *testing.T, pool string, index int) {
	t.Helper()
	node := kubelet.NewNode(fmt.Sprint(pool, "-", index), corev1.ResourceList{"cpu": resource.MustParse("1"), "pods": resource.MustParse("10")})
	node.Labels["placement"], node.Spec.Taints = pool, []corev1.Taint{{Key: "placement", Effect: corev1.TaintEffectNoSchedule}}
	must(t, kubelet.AddNode(t.Context(), cluster.Kube, node))
	t.Cleanup(func() {
		must(t, cluster.Kube.CoreV1().Nodes().Delete(context.Background(), node.Name, metav1.DeleteOptions{}))
	})
}

// newPooled is a Deployment of two replicas, on a node of its own with room for three.
func newPooled(t *testing.T) autoscaled {
	t.Helper()
	web := autoscaled{t, newNamespace(t), "web"}
	addPoolNode(t, web.namespace, 1)
	web.load(150)
	apply(t, web.namespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {placement: %s}
      tolerations: [{key: placement}]
      containers: [{name: app, image: app, resources: {limits: {cpu: 300m}}}]
`, web.namespace))
	web.reaches(2)
	return web
}

const placementFields = "jsonpath={.replicas.recommended} {.placement.schedulable} {.placement.limitedBy}"

func TestPlacementAdvises(t *testing.T) {
	t.Parallel()
	web := newPooled(t).start("")
	web.load(500)
	eventually(t, hasReplicas(t, web.namespace, web.name, 5))
	prints(t, "^5 3 CPU$", "-n", web.namespace, "get", "recommendation", "web", "-o", placementFields)
	web.explains("^DoesNotFit: 5 replicas are recommended, but only 3 fit, limited by CPU")
	prints(t, `^web/$`, "-n", web.namespace, "get", "recommendations", "-o", "jsonpath={.items[*].metadata.name}/{.items[*].placement}")
}

func TestPlacementCapsUntilANodeComes(t *testing.T) {
	t.Parallel()
	web := newPooled(t)
	web.policy("placement: {mode: Cap}")
	web.start("")
	prints(t, `^web +web +True +InForce`, "-n", web.namespace, "get", "scalingpolicies")
	web.load(500)
	web.reaches(3)
	web.explains("^PlacementCap 5>3: there is room for 3 replicas")
	prints(t, "^3$", "-n", web.namespace, "get", "recommendations", "-o", "jsonpath={.items[*].replicas.recommended}")

	addPoolNode(t, web.namespace, 2)
	web.reaches(5)
	prints(t, "^5 6 CPU$", "-n", web.namespace, "get", "recommendation", "web", "-o", placementFields)
}

func TestPlacementCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	web.policy("placement: {mode: Cap}")
	web.load(500)
	replica, err := cluster.NewReplica()
	must(t, err)
	must(t, replica.Start(t.Context(), stack.Settings{Flags: []string{"--placement=false", "--dry-run"}, Env: []string{"WATCH_NAMESPACE=" + web.namespace}}))
	t.Cleanup(func() { must(t, replica.Stop()) })

	client, err := discovery.NewDiscoveryClientForConfig(replica.DirectConfig())
	must(t, err)
	eventually(t, func() error {
		body, err := client.RESTClient().Get().AbsPath(web.recommendationPath()).DoRaw(t.Context())
		if err != nil {
			return err
		}
		return matching(`"recommended":5.*"CapNotApplied".*"placement":\{"message":"placement is turned off by --placement=false"\}`, []string{string(body)})
	})
}

// "make bench" tries 200 seeds.
func TestPlacementMatchesTheScheduler(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{1, 2, 3} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			verdict, err := judge.Try(t.Context(), cluster, seed)
			if must(t, err); verdict.Predicted != verdict.Bound {
				t.Error(verdict)
			}
		})
	}
}
