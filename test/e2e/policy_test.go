package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestPoliciesThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	schedule := func(fields string) string { return "schedules: [{name: a, " + fields + "}]" }
	const daily = `start: "0 8 * * *", duration: 1h, `
	for spec, want := range map[string]string{
		"fallback: {after: 10 minutes, replicas: 2}":                                            "must be a duration",
		"fallback: {after: 1m, replicas: 0}":                                                    "greater than or equal to 1",
		"scaleToZero: {after: 0s}":                                                              "must be a duration from 1s",
		`scaleInProtection: {query: "sum:jobs{*}"}`:                                             "must group by one tag",
		schedule(daily):                                                                         "give minReplicas, maxReplicas or both",
		schedule(daily + "minReplicas: 5, maxReplicas: 4"):                                      "must not exceed maxReplicas",
		schedule(daily + "minReplicas: 5, timeZone: Europe/Pariss"):                             "IANA time zone",
		schedule(`start: "0 24 * * *", duration: 1h, minReplicas: 5`):                           "five cron fields",
		schedule(`start: "0 8 * * *", minReplicas: 5`):                                          "give either start and duration",
		schedule(`from: "2027-01-02T00:00:00Z", until: "2027-01-01T00:00:00Z", minReplicas: 5`): "until must be later",
	} {
		wantRefusal(t, cluster.Apply(t.Context(), namespace, scalingPolicy("web", spec)), want)
	}
	apply(t, namespace, scalingPolicy("web", schedule(`start: "*/15 8-18 1,15 jan-JUN Mon-fri", duration: 1h30m, timeZone: Asia/Kolkata, minReplicas: 5`)))
}

func TestPolicyStatusAndPause(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 3)
	policies := []string{"-n", web.namespace, "get", "scalingpolicies"}
	web.policy("pause: {scaleDown: true}")
	prints(t, `^web +web +False +AutoscalerNotFound`, policies...)

	web.start("spec: {maxReplicas: 2}")
	prints(t, `^web +web +True +InForce`, policies...)
	web.explains("^Paused 2>3")
	web.shows("^ScalingBlocked=True Paused")
	apply(t, web.namespace, scalingPolicy("younger", `autoscalerRef: {name: web}, schedules: [{name: never, start: "0 0 30 2 *", duration: 1h, minReplicas: 9}]`))
	prints(t, `^younger +web +False +Conflict`, policies...)
	web.staysAt(3)

	kubectl(t, "-n", web.namespace, "delete", "scalingpolicy", "web")
	prints(t, `^younger +web +False +InvalidSpec`, policies...)
	web.explains("^Paused 2>3: no scale down until the ScalingPolicy is corrected")
	kubectl(t, "-n", web.namespace, "delete", "scalingpolicy", "younger")
	web.reaches(2)
}

func TestFallbackFloor(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	web.policy("fallback: {after: 2s, replicas: 5}")
	web.shows("^ScalingActive=True")
	restore := cluster.Datadog.Reject(web.metric(), "Invalid query input")
	web.reaches(5)
	web.tells("from 2 to 5: .* has failed for 2s")
	restore()
	web.reaches(3)
}

func TestScheduleStartsAndEnds(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 1).start("spec: {maxReplicas: 2, scaleDownLimitFactor: 20}")
	web.load(600)
	from := time.Now().Add(2 * time.Second).In(time.FixedZone("", 5*3600))
	endIn := func(left time.Duration) {
		web.policy(fmt.Sprintf("schedules: [{name: sale, from: %q, until: %q, minReplicas: 4}]", from.Format(time.RFC3339), time.Now().Add(left).Format(time.RFC3339)))
	}
	endIn(time.Hour)
	prints(t, `InForce +\["sale"\]`, "-n", web.namespace, "get", "scalingpolicies")
	web.reaches(4)

	endIn(3 * time.Second)
	web.explains("^Schedule 4>4: maxReplicas is 2, but replicas stay while a metric is above")
	web.load(210)
	web.reaches(2)
	web.tells("from 4 to 3")
	web.tells("from 3 to 2")
}

func TestScaleInProtectionKeepsBusyPods(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 6)
	listPods := func() []string {
		return strings.Fields(kubectl(t, "-n", web.namespace, "get", "pods", "-o", "jsonpath={.items[*].metadata.name}"))
	}
	pods := listPods()
	jobs := map[string]float64{pods[0]: 0, pods[1]: 3, pods[2]: 0, pods[3]: 0.5, pods[4]: 0} // the last pod is missing
	var series []fakedatadog.Series
	for pod, running := range jobs {
		series = append(series, fakedatadog.Series{Value: fakedatadog.Constant(running), Tags: []string{"pod_name:" + pod}})
	}
	cluster.Datadog.SetSeries(web.metric()+".jobs", series...)
	web.policy(fmt.Sprintf(`scaleInProtection: {query: "sum:%s.jobs{*} by {pod_name}"}`, web.metric()))
	prints(t, "AutoscalerNotFound", "-n", web.namespace, "get", "scalingpolicies")

	web.load(50)
	web.start("")
	web.explains("^ScaleInProtection 1>3: 3 of 6 pods are busy, counting 1 that")
	web.shows("^AbleToScale=False FailedScale: .* bind the ClusterRole tidemark-scale-in-protection")
	must(t, hasReplicas(t, web.namespace, "web", 6)())

	kubectl(t, "-n", web.namespace, "create", "rolebinding", "protection", "--clusterrole=tidemark-scale-in-protection", "--serviceaccount=tidemark:tidemark")
	web.reaches(3)
	eventually(t, func() error {
		return matching("^"+pods[1]+" "+pods[3]+" "+pods[5]+"$", []string{strings.Join(listPods(), " ")})
	})
	web.staysAt(3)
}

// Not parallel: a freeze holds every WPA.
func TestFreezePausesScaleDownAndExpires(t *testing.T) {
	thawAfter(t)
	web := newAutoscaled(t, newNamespace(t), "web", 3).start("")
	stock := newAutoscaled(t, newNamespace(t), "web", 3)
	stock.policy(extendsHPA)
	stock.applyHPA(100, readsPolicy)
	kubectlWPA(t, "", "freeze", "--for", "1h", "--reason", "release night")
	eventually(t, providerServes(t, servedMetricPath(stock.namespace, "scalingpolicy@web", ""), "3"))
	stock.load(50)
	web.shows("^ScalingBlocked=True Frozen: .*release night")
	web.load(50)
	web.explains("^Frozen 1>3")
	web.load(400)
	web.reaches(4)

	web.load(50)
	stock.staysAt(3)
	kubectlWPA(t, "", "freeze", "--for", "2s", "--reason", "nearly done")
	web.reaches(1)
	stock.reaches(1)
	kubectlWPA(t, "", "freeze", "--lift")
}
