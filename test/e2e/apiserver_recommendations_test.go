package e2e

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// applyListedWPA adds a WPA for a Deployment of the same name, with a band of 50 to 100.
func applyListedWPA(t *testing.T, namespace, name, metric string) {
	t.Helper()
	apply(t, namespace, fmt.Sprintf(`
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata:
  name: %[1]s
  labels: {listed: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 10
  algorithm: average
  scaleUpLimitFactor: "0"
  metrics:
  - type: External
    external: {metricName: %[2]s, metricSelector: {}, lowWatermark: "50", highWatermark: "100"}
`, name, metric))
}

// followKubectl starts a command that keeps printing. The function that it
// returns waits for a line that matches, and returns the lines before that one.
func followKubectl(t *testing.T, args ...string) (await func(pattern string) (skipped []string)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	command := kubectlCommand(ctx, t, args...)
	output, err := command.StdoutPipe()
	must(t, err)
	command.Stderr = command.Stdout
	must(t, command.Start())
	t.Cleanup(func() {
		cancel()
		_ = command.Wait() // It is killed.
	})
	lines := bufio.NewScanner(output)
	return func(pattern string) (skipped []string) {
		t.Helper()
		for wanted := regexp.MustCompile(pattern); lines.Scan(); skipped = append(skipped, lines.Text()) {
			if wanted.MatchString(lines.Text()) {
				return skipped
			}
		}
		t.Fatalf("kubectl printed no match for %s, only %q", pattern, skipped)
		return nil
	}
}

func TestAPIServesRecommendations(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("api.listed", 150)
	newDeployment(t, namespace, "web", 2)
	applyListedWPA(t, namespace, "web", "api.listed")
	applyListedWPA(t, namespace, "orphan", "api.listed")
	get := func(args ...string) string {
		t.Helper()
		return kubectl(t, append([]string{"get", "recommendations", "-n", namespace}, args...)...)
	}
	eventually(t, func() error {
		if got := get("-o", "jsonpath={.items[*].metadata.name} {.items[-1:].metrics[0].value}", "--ignore-not-found"); got != "orphan web 75" {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})

	expectPatterns(t, get(), `\ANAME +TARGET +CURRENT +READY +PROPOSED +RECOMMENDED +REASON +AGE\norphan .*\nweb +Deployment/web +2 +2 +2 +2 +[A-Z]\w+ +\d\w+\n\z`)
	expectPatterns(t, get("web", "-o", "wide"), `AGE +METRICS +FINDINGS +MESSAGE$`, `^web .* api.listed=75 \(50\.\.100\) `)
	expectPatterns(t, get("web", "-o", "yaml"), `^kind: Recommendation$`, `^  position: Within$`)
	expectPatterns(t, get("-A", "--no-headers"), `^`+namespace+` +web `)
	expectPatterns(t, get("-l", "listed=orphan", "-o", "name"), `\Arecommendation.advisor.tidemark.dev/orphan\n\z`)
	expectPatterns(t, get("--field-selector", "target.name=web", "-o", "name"), `\Arecommendation.advisor.tidemark.dev/web\n\z`)
	for want, args := range map[string][]string{
		`cannot be selected by "spec.x"; use .*target.name`: {"get", "recommendations", "--field-selector", "spec.x=y"},
		`\(NotFound\)`:         {"get", "recommendation", "absent"},
		`\(MethodNotAllowed\)`: {"delete", "recommendation", "web"},
	} {
		_, err := cluster.Kubectl(t.Context(), append(args, "-n", namespace)...)
		expectPatterns(t, fmt.Sprint(err), want)
	}

	t.Run("to clients that prefer protobuf", func(t *testing.T) {
		var contentType string
		must(t, cluster.Kube.Discovery().RESTClient().Get().AbsPath("/apis/advisor.tidemark.dev/v1alpha1/recommendations").
			SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON).Do(t.Context()).ContentType(&contentType).Error())
		expectPatterns(t, contentType, runtime.ContentTypeJSON)

		list, err := metadata.NewForConfigOrDie(cluster.Config).Resource(recommendationv1alpha1.Resource).Namespace(namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil || len(list.Items) != 2 {
			t.Errorf("the metadata client got %v, %v", list, err)
		}
	})

	t.Run("to watchers", func(t *testing.T) {
		informer := dynamicinformer.NewFilteredDynamicInformer(cluster.Dynamic, recommendationv1alpha1.Resource, namespace, 0, cache.Indexers{}, nil).Informer()
		go informer.RunWithContext(t.Context())
		informerHas := func(want int) func() error {
			return func() error {
				if keys := informer.GetStore().ListKeys(); !informer.HasSynced() || len(keys) != want {
					return fmt.Errorf("the informer has %v", keys)
				}
				return nil
			}
		}
		eventually(t, informerHas(2))
		await := followKubectl(t, "get", "recommendations", "-n", namespace, "--watch", "--output-watch-events")
		await(`^ADDED +web `)

		cluster.Datadog.Set("api.listed", 500)
		for _, line := range await(`^MODIFIED +web +Deployment/web +2 +2 +5 +2 `) {
			expectPatterns(t, line, `^MODIFIED `) // What was listed is not added again.
		}
		kubectl(t, "delete", "wpa", "orphan", "-n", namespace)
		await(`^DELETED +orphan `)
		eventually(t, informerHas(1))
	})
}

func TestAPIDoesNotStallClusterCleanUp(t *testing.T) {
	t.Parallel()
	namespace := kubectl(t, "create", "namespace", "api-clean-up-"+rand.String(5), "-o", "jsonpath={.metadata.name}")
	applyListedWPA(t, namespace, "web", "api.cleaned")
	apply(t, namespace, `
apiVersion: v1
kind: ConfigMap
metadata:
  name: garbage
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: absent, uid: absent}
`)
	timeout := "--timeout=" + patience.String()
	kubectl(t, "wait", "--for=delete", "configmap/garbage", "-n", namespace, timeout)
	kubectl(t, "delete", "namespace", namespace, timeout)
}
