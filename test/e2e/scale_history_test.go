package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// hasScaled waits for the whole history, oldest first. A scale reads "2>4 kubectl", or "2>4 own AboveTarget" with its first step.
func (a autoscaled) hasScaled(want string) {
	a.t.Helper()
	eventually(a.t, func() error {
		recommendation, err := a.recommendation()
		if err != nil {
			return err
		}
		var told []string
		for _, scale := range recommendation.History {
			text := fmt.Sprintf("%d>%d own", scale.From, scale.To)
			if scale.ByOther {
				text = strings.TrimSpace(fmt.Sprintf("%d>%d %s", scale.From, scale.To, scale.Manager))
			}
			if len(scale.Steps) > 0 {
				text += " " + scale.Steps[0].Reason
			}
			if scale.NoticedLate {
				text += " late"
			}
			told = append([]string{text}, told...)
		}
		return matching("^"+want+"$", []string{strings.Join(told, ", ")})
	})
}

// underHPA adds an HPA that wants a pod for every 100 of the load, and never scales down. It returns its Recommendation's name.
func (a autoscaled) underHPA() autoscaled {
	apply(a.t, a.namespace, hpaManifest(a.name, "behavior: {scaleDown: {selectPolicy: Disabled}}, "+
		"metrics: [{type: External, external: {metric: {name: "+a.metric()+"}, target: {type: AverageValue, averageValue: 100}}}]"))
	return autoscaled{a.t, a.namespace, "hpa:" + a.name}
}

func (a autoscaled) scaleByHand(replicas int) {
	kubectl(a.t, "-n", a.namespace, "scale", "deployment", a.name, fmt.Sprint("--replicas=", replicas))
}

func TestScaleHistoryOfAnHPA(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2)
	web.load(400)
	hpa := web.underHPA()
	hpa.hasScaled("2>4 own AboveTarget")
	web.reaches(4)
	web.scaleByHand(6)
	hpa.hasScaled("2>4 own AboveTarget, 4>6 kubectl") // another's scale is dated when it is noticed
	web.reaches(6)
	between := time.Now().UTC()
	eventually(t, func() error { return matching("^true$", []string{fmt.Sprint(time.Now().Unix() > between.Unix())}) })
	kubectl(t, "-n", web.namespace, "patch", "deployment", "web", "--field-manager=deployer", "-p", `{"spec":{"replicas":12}}`)
	hpa.hasScaled("2>4 own AboveTarget, 4>6 kubectl, 6>12 deployer, 12>8 own TooManyReplicas")

	awaitPlugin(t, "explain hpa:web --history -n "+web.namespace, 0, `The last 4 scales`,
		`^Up +from 2 to 4, \w+ ago \(.*UTC\), with 2 ready$`, `200 per pod, above 90 to 110 \(target 100\); asked for 4$`,
		`^Up +from 4 to 6, by kubectl, .* with 4 ready$`, `^ +12 → 8 +TooManyReplicas +maxReplicas is 8$`)
	awaitPlugin(t, "explain hpa:web --at "+between.Format(time.TimeOnly)+" -n "+web.namespace, 0, `UTC it had 6 replicas`)
	awaitPlugin(t, "explain hpa:web --since 2d -n "+web.namespace, 0, `4 scales since`, `by deployer`)
	for _, selector := range []string{"", "metadata.name=hpa:web"} {
		if listed := kubectl(t, "-n", web.namespace, "get", "recommendations", "--field-selector="+selector, "-o", "json"); strings.Contains(listed, `"history"`) || !strings.Contains(listed, "hpa:web") {
			t.Errorf("a list has the history, or lacks the HPA:\n%s", listed)
		}
	}
}

func TestScaleHistoryOfCustomTargets(t *testing.T) {
	t.Parallel()
	installCRD(t, "history.example.com", "Herd", scaleSubresource)
	namespace := newNamespace(t)
	herd := func(name string) (target autoscaled, reference string) {
		apply(t, namespace, "{apiVersion: history.example.com/v1alpha1, kind: Herd, metadata: {name: "+name+"}, spec: {replicas: 1}, status: {replicas: 1, selector: app="+name+"}}")
		return autoscaled{t, namespace, name}, "scaleTargetRef: {apiVersion: history.example.com/v1alpha1, kind: Herd, name: " + name + "}"
	}
	stock, reference := herd("stock")
	stock.load(100)
	apply(t, namespace, "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: stock}, spec: {"+reference+
		", minReplicas: 2, maxReplicas: 8, behavior: {scaleDown: {selectPolicy: Disabled}},"+
		" metrics: [{type: External, external: {metric: {name: "+stock.metric()+"}, target: {type: AverageValue, averageValue: 1k}}}]}}")
	hpa := autoscaled{t, namespace, "hpa:stock"}
	hpa.hasScaled("1>2 own TooFewReplicas")
	prints(t, "^2 True$", "-n", namespace, "get", "hpa", "stock", "-o", `jsonpath={.status.currentReplicas} {.status.conditions[?(@.type=="ScalingActive")].status}`)
	kubectl(t, "-n", namespace, "scale", "herd", "stock", "--replicas=5")
	hpa.hasScaled("1>2 own TooFewReplicas, 2>5")
}

func TestScheduleIsCheckedADayAhead(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 1).start("")
	apply(t, web.namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: 4}}}")
	from := time.Now().UTC().Add(20 * time.Hour)
	web.policy(fmt.Sprintf("schedules: [{name: sale, from: %q, until: %q, minReplicas: 10}]", from.Format(time.RFC3339), from.Add(5*time.Hour).Format(time.RFC3339)))
	awaitPlugin(t, "explain web -n "+web.namespace, 0, `^Schedule +sale starts in (19|20)h .* and lasts 5h. Bounds are then 10 to 10.$`,
		`Warning ScheduleLeavesNoRoom$`, `Warning ScheduleDoesNotFit$`, `only\s+4\s+fit\s+today,\s+limited\s+by\s+ResourceQuota`)
}

func TestRestartNeitherInventsNorDoublesAScale(t *testing.T) {
	namespace := newNamespace(t)
	web, worker, idle := newAutoscaled(t, namespace, "web", 1).start(""), newAutoscaled(t, namespace, "worker", 1), newAutoscaled(t, namespace, "idle", 2).start("")
	hpa := worker.underHPA()
	web.load(300)
	worker.load(200)
	web.reaches(3)
	web.scaleByHand(4)
	web.hasScaled("1>3 own AboveHighWatermark, 3>4 kubectl")
	hpa.hasScaled("1>2 own AboveTarget")

	restartTidemark(t, stack.Settings{})
	must(t, cluster.Tidemark.Stop())
	web.scaleByHand(5)
	kubectl(t, "-n", namespace, "annotate", "deployment", "worker", "raises=generation")
	must(t, cluster.Tidemark.Start(t.Context(), stack.Settings{}))
	web.hasScaled("1>3 own AboveHighWatermark, 3>4 kubectl, 4>5 kubectl late")
	worker.load(300)
	hpa.hasScaled("1>2 own AboveTarget, 2>3 own AboveTarget")
	idle.hasScaled("")
}
