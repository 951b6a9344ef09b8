// Package demofleet is a small shop of seven simulated services, with two weeks of history
// in the stand-in for Datadog. The demo installs it, and so can any test.
package demofleet

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// ClusterName is the kube_cluster_name of the fleet's history.
const ClusterName = "demo"

// service is a Deployment, with an autoscaler of the same name or none.
type service struct {
	name, team string
	// cores and gibibytes are one pod's requests.
	cores, gibibytes float64
	replicas         int
	autoscaler       string
	load             load
	// metric is an External one, which reads perCore for each core of load.
	metric  string
	perCore float64
}

var services = []service{
	{name: "checkout", team: "orders", cores: 2, gibibytes: 4, replicas: 5, load: load{night: 4, noon: 26, noise: 0.02},
		autoscaler: hpa("checkout", 3, 40, onCPU(45))},
	{name: "catalog", team: "browse", cores: 2, gibibytes: 2, replicas: 10, load: load{night: 2, noon: 10, noise: 0.03},
		autoscaler: hpa("catalog, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: catalog, meta.helm.sh/release-namespace: shop}", 10, 30, onCPU(60))},
	{name: "search", team: "browse", cores: 1, gibibytes: 4, replicas: 3, load: load{night: 2, noon: 8.2, noise: 0.04},
		autoscaler: hpa("search", 2, 8, onCPU(70))},
	{name: "cart", team: "orders", cores: 1, gibibytes: 2, replicas: 3, load: load{night: 2, noon: 7, noise: 0.04},
		autoscaler: hpa("cart", 2, 20, onCPU(80))},
	{name: "reports", team: "orders", cores: 1, gibibytes: 2, replicas: 6, load: load{night: 0.6, noon: 3, noise: 0.04}},
	{name: "mailer", team: "orders", cores: 0.5, gibibytes: 1, replicas: 2, load: load{night: 0.4, noon: 1.5, noise: 0.1}, metric: "shop.mail.queue_depth", perCore: 100,
		autoscaler: hpa("mailer", 2, 10, `{type: External, external: {metric: {name: shop.mail.queue_depth}, target: {type: AverageValue, averageValue: "30"}}}`)},
	{name: "api", team: "platform", cores: 1, gibibytes: 2, replicas: 6, load: load{night: 3, noon: 14, noise: 0.02}, metric: "shop.api.requests", perCore: 200,
		autoscaler: `apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 40
  algorithm: average
  metrics: [{type: External, external: {metricName: shop.api.requests, metricSelector: {matchLabels: {service: api}}, lowWatermark: "90", highWatermark: "130"}}]`},
}

// hpa takes a name, with any other metadata after it.
func hpa(metadata string, fewest, most int, metric string) string {
	name, _, _ := strings.Cut(metadata, ",")
	return fmt.Sprintf(`apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, minReplicas: %d, maxReplicas: %d, metrics: [%s]}`, metadata, name, fewest, most, metric)
}

func onCPU(percent int) string {
	return fmt.Sprintf("{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}", percent)
}

// Manifest has the fleet's objects, in a namespace.
func Manifest(namespace string) string {
	var documents []string
	for _, s := range services {
		if documents = append(documents, s.deployment()); s.autoscaler != "" {
			documents = append(documents, s.autoscaler)
		}
	}
	return strings.ReplaceAll(strings.Join(documents, "\n---\n"), "\nmetadata: {", "\nmetadata: {namespace: "+namespace+", ")
}

func (s service) deployment() string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {team: %[2]s}}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "%[4]v", memory: %[5]vGi}}}]}`, s.name, s.team, s.replicas, s.cores, s.gibibytes)
}

// Install creates a namespace with the fleet in it, and returns once each service has a pod whose start-up can be measured.
// The cluster needs the CRD of WPAs, and a kubelet.
func Install(ctx context.Context, cluster *controlplane.ControlPlane, datadog *fakedatadog.Server, namespace string, now time.Time) error {
	if err := Record(datadog, namespace, now); err != nil {
		return err
	}
	if err := cluster.Apply(ctx, namespace, "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+namespace+"}\n---\n"+Manifest(namespace)); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		for _, s := range services {
			if deployment, err := cluster.Kube.AppsV1().Deployments(namespace).Get(ctx, s.name, metav1.GetOptions{}); err != nil || deployment.Status.ReadyReplicas == 0 {
				return false, err
			}
		}
		return true, nil
	})
}
