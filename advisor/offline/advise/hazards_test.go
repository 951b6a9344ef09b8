package advise

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// holdOwnMemory gives each pod that ran some GiB, however many there were.
func holdOwnMemory(s *Service, gibibytes float64) {
	s.History.Metrics["memory"] = Past{Series: s.History.Ready.Scaled(gibibytes * (1 << 30))}
}

func TestMemoryThatStaysInEachPodIsNotSpread(t *testing.T) {
	cores := daily(7, 4, 0.02)
	onMemory := func(percent, fewest, most int, gibibytes float64) *Service {
		return serviceOf(t, hpaOn(utilization("memory", percent), fewest, most), map[string]timeseries.Series{cpu: cores, "memory": constant(gibibytes*(1<<30), len(cores.Values))})
	}
	t.Run("more replicas are no remedy", func(t *testing.T) {
		item := Advise(onMemory(80, 2, 10, 11), DefaultOptions()).Item
		if expect(t, item, AtRisk, "request more"); item.Patch != nil {
			t.Errorf("got %v", item.Changes)
		}
	})
	t.Run("the target stays", func(t *testing.T) {
		// Each pod holds 0.4 GiB besides its share of the load, so a target of 80% would leave a quarter of the pods.
		s := onMemory(50, 2, 60, 1)
		memory := daily(7, 16, 0)
		for minute, needed := range memory.Values {
			replicas := math.Ceil(2 * needed)
			s.History.Replicas.Values[minute], s.History.Ready.Values[minute], memory.Values[minute] = replicas, replicas, (0.4*replicas+0.2*needed)*(1<<30)
		}
		s.History.Metrics["memory"], s.History.Metrics[cpu] = Past{Series: memory}, Past{Series: daily(7, 16, 0)}
		expect(t, Advise(s, DefaultOptions()).Item, Keep, "its target stays")
	})
	t.Run("a minimum falls to what carries the peak alone", func(t *testing.T) {
		item := Advise(onMemory(80, 12, 20, 2), DefaultOptions()).Item
		if expect(t, item, Save); !slices.Equal(item.Changes, []Change{{"minReplicas", "12", "5"}}) {
			t.Errorf("got %v", item.Changes)
		}
	})
	t.Run("it holds up the replicas of a CPU target", func(t *testing.T) {
		s := serviceOf(t, hpaOn(utilization("cpu", 40)+", "+utilization("memory", 80), 2, 60), map[string]timeseries.Series{cpu: daily(7, 16, 0.02), "memory": constant(1, len(cores.Values))})
		holdOwnMemory(s, 0.73)
		expect(t, Advise(s, DefaultOptions()).Item, NoAdvice, "near its target")
		holdOwnMemory(s, 0.3)
		expect(t, Advise(s, DefaultOptions()).Item, Save)
	})
}

func TestNoContainerIsAdvisedPastWhatItCanUse(t *testing.T) {
	const pod = `{kind: Deployment, spec: {template: {spec: {containers: [{name: app, resources: {limits: {cpu: 500m}}}],
		initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]}}}}`
	cores := daily(7, 8, 0.02)
	totals := map[string]timeseries.Series{cpu: cores, "cpu of app": cores.Scaled(0.9), "cpu of proxy": cores.Scaled(0.1)}
	for name, metric := range map[string]string{
		"the pod's CPU":     utilization("cpu", 30),
		"the sidecar's CPU": "{type: ContainerResource, containerResource: {name: cpu, container: proxy, target: {type: AverageValue, averageValue: 30m}}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := serviceOf(t, hpaOn(metric, 2, 60), totals)
			s.Pod = load.PodOf(parse(t, pod))
			item := Advise(s, DefaultOptions()).Item
			limited := oneCore
			limited.Capacity = 0.5 / 0.9
			score := replay.Evaluate(replay.Run(patched(t, s, item, totals), cores, limited), cores, limited)
			if expect(t, item, Save, "container app"); score.OverloadedShare() > 0.001 {
				t.Errorf("%v hold the app at its limit in %.0f%% of minutes", item.Changes, 100*score.OverloadedShare())
			}
		})
	}
}

func TestASavingDoesNotUncoverALowMinimum(t *testing.T) {
	for fewest, peak := range map[int32]float64{2: 2.4, 5: 8} {
		cores := daily(7, peak, 0.02)
		s := serviceOf(t, hpaOn(utilization("cpu", 30), 1, 60), onCPU(cores))
		s.Fewest = fewest
		item := Advise(s, DefaultOptions()).Item
		if expect(t, item, Save); patched(t, s, item, onCPU(cores)).Settings().Min != fewest {
			t.Errorf("%v let the replicas fall under %d", item.Changes, fewest)
		}
	}
}

func TestAStatefulSetKeepsItsMinimum(t *testing.T) {
	s := serviceOf(t, strings.Replace(hpaOn(utilization("cpu", 60), 3, 9), "Deployment", "StatefulSet", 1), onCPU(daily(7, 0.5, 0.02)))
	expect(t, Advise(s, DefaultOptions()).Item, Keep, "quorum")
}

func TestPodsThatStartInOrderNeedMoreRoom(t *testing.T) {
	cores := constant(8, 7*minutesPerDay)
	for minute := range cores.Values { // it doubles within a quarter of an hour, four times a day
		cores.Values[minute] *= 1 + min(max(float64(minute%360-300)/15, 0), 1)
	}
	s := serviceOf(t, hpaOn(utilization("cpu", 30), 2, 90), onCPU(cores))
	s.StartsInOrder = true
	inOrder := oneCore
	inOrder.AtOnce = 1
	for minute, ran := range replay.Run(patched(t, s, Item{}, onCPU(cores)), cores, inOrder) {
		s.History.Replicas.Values[minute], s.History.Ready.Values[minute] = float64(ran.Replicas), float64(ran.Serving)
	}
	item := Advise(s, DefaultOptions()).Item
	if score := replay.Evaluate(replay.Run(patched(t, s, item, onCPU(cores)), cores, inOrder), cores, inOrder); item.Verdict != Save || score.Overloaded > 10 {
		t.Errorf("%s %v overloads %d minutes", item.Verdict, item.Changes, score.Overloaded)
	}
}

func TestTimeAtZeroReplicasCountsNoSaving(t *testing.T) {
	s := wasteful(t, 10)
	for minute := range s.History.Replicas.Values {
		if minute%minutesPerDay < 4*60 {
			s.History.Replicas.Values[minute], s.History.Ready.Values[minute], s.History.Metrics[cpu].Values[minute] = 0, 0, math.NaN()
		}
	}
	expect(t, Advise(s, DefaultOptions()).Item, NoAdvice, "no replicas in")
}

func TestQueuesAndLatenciesOfCommonIntegrationsAreKnown(t *testing.T) {
	cores := daily(1, 16, 0.02)
	for query, want := range map[string]string{
		"avg:redis.key.length{key:mail}":                          "queue's length",
		"avg:azure.servicebus_namespaces.active_messages{*}":      "queue's length",
		"sum:gcp.pubsub.subscription.num_outstanding_messages{*}": "queue's length",
		"sum:jobs.waiting{*}":                                     "queue's length",
		"max:aws.kinesis.get_records_iterator_age{*}":             "latency",
		"avg:nginx.request_time{*}":                               "latency",
		"avg:trace.http.request{service:web}":                     "latency",
		"sum:trace.http.request.hits{service:web}.as_rate()":      "",
		"sum:app.page.usage.realtime{*}":                          "",
	} {
		s := serviceOf(t, hpaOn(external("m", "{type: AverageValue, averageValue: 400m}"), 2, 60), map[string]timeseries.Series{cpu: cores, "m": cores})
		s.History.Metrics["m"] = Past{Series: cores, Query: query}
		reason := Advise(s, DefaultOptions()).Reason
		if strings.Contains(reason, "looks like a "+want) != (want != "") {
			t.Errorf("%s: %s", query, reason)
		}
	}
}
