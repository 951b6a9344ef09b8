package advise

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// daily moves between a quarter of a peak and the peak, with noise.
func daily(days int, peak, noise float64) timeseries.Series {
	random := rand.New(rand.NewPCG(uint64(peak), 2))
	cores := timeseries.Series{Start: monday, Values: make([]float64, days*minutesPerDay)}
	for minute := range cores.Values {
		cores.Values[minute] = peak * (5 - 3*math.Cos(2*math.Pi*float64(minute)/minutesPerDay)) / 8 * math.Exp(noise*random.NormFloat64())
	}
	return cores
}

func constant(value float64, minutes int) timeseries.Series {
	return timeseries.Series{Start: monday, Values: slices.Repeat([]float64{value}, minutes)}
}

// wasteful has a target of 40%, on a calm load.
func wasteful(t testing.TB, days int) *Service {
	return serviceOf(t, hpaOn(utilization("cpu", 40), 2, 60), onCPU(daily(days, 16, 0.02)))
}

func external(name, target string) string {
	return fmt.Sprintf("{type: External, external: {metric: {name: %q}, target: %s}}", name, target)
}

func expect(t *testing.T, item Item, verdict Verdict, words ...string) {
	t.Helper()
	if item.Verdict != verdict || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(item.Reason, word) }) {
		t.Fatalf("got %s (%s) with %v, want %s with %q", item.Verdict, item.Reason, item.Changes, verdict, words)
	}
}

func TestAdviceKeepsItsPromisesOncePatched(t *testing.T) {
	seen := map[Verdict]int{}
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		cores := daily(7, 2+30*random.Float64(), 0.3*math.Pow(random.Float64(), 2))
		s := serviceOf(t, hpaOn(utilization("cpu", 40+random.IntN(45)), 1+random.IntN(12), 12+random.IntN(80)), onCPU(cores))
		s.Fewest = random.Int32N(5)
		item, rules := Advise(s, DefaultOptions()).Item, oneCore
		rules.Warmup = warmup
		before, after := patched(t, s, Item{}, onCPU(cores)), patched(t, s, item, onCPU(cores))
		run := replay.Run(after, cores, rules)
		now, advised := replay.Evaluate(replay.Run(before, cores, rules), cores, rules), replay.Evaluate(run, cores, rules)
		check := func(holds bool, promise string) {
			if !holds {
				t.Errorf("seed %d, %s %v: not so that %s; from %+v to %+v", seed, item.Verdict, item.Changes, promise, now, advised)
			}
		}
		check((item.Verdict == AtRisk) == (now.OverloadedShare() > 0.01), "over 1% is at risk")
		if seen[item.Verdict]++; item.Patch == nil {
			check(item.MonthlySaving == 0, "no patch saves nothing")
			continue
		}
		check(math.Abs(item.Advised.ReplicaHours-advised.ReplicaHours) < 0.1, "the patch does what was reported")
		check(advised.EventsPerDay() <= max(1.5*now.EventsPerDay(), 24), "scales grow by at most half")
		minimum := after.Settings().Min
		check(minimum == before.Settings().Min || minimum >= max(2, s.Fewest), "a new minimum survives an eviction")
		if item.Verdict == AtRisk {
			check(advised.ReplicaHours <= 1.5*now.ReplicaHours && advised.Overloaded < now.Overloaded, "a remedy helps for half as much again")
			continue
		}
		check(replay.Evaluate(run, cores, rules.Weakened(0.1)).OverloadedShare() <= max(now.OverloadedShare(), 0.001), "the budget holds for weaker replicas")
		perMonth := (0.0295 + 0.0053) * 730 * (now.ReplicaHours - advised.ReplicaHours) / (7*24 - 1)
		check(perMonth > 0 && math.Abs(item.MonthlySaving-perMonth) < 0.01, "the saving is the price of the replica-hours")
	}
	if seen[Save] == 0 || seen[AtRisk] == 0 || seen[Keep] == 0 {
		t.Errorf("the verdicts are only %v", seen)
	}
}

func TestHeadroomAndBudgetMoveTheSaving(t *testing.T) {
	s := serviceOf(t, hpaOn(utilization("cpu", 30), 2, 90), onCPU(daily(7, 16, 0.1)))
	saving := func(headroom, budget float64) float64 {
		o := DefaultOptions()
		o.Headroom, o.Budget = headroom, &budget
		return Advise(s, o).MonthlySaving
	}
	if cautious, usual, bold := saving(0.3, 0.001), saving(0.1, 0.001), saving(0.1, 0.05); !(0 < cautious && cautious < usual && usual < bold) {
		t.Errorf("got savings of %v, %v and %v", cautious, usual, bold)
	}
}

func TestAMinimumThatBindsHasItsOwnShare(t *testing.T) {
	s := serviceOf(t, hpaOn(utilization("cpu", 60), 12, 30), onCPU(daily(7, 1, 0.02)))
	for fewest, want := range map[int32]string{0: "2", 5: "5"} {
		s.Fewest = fewest
		item := Advise(s, DefaultOptions()).Item
		expect(t, item, Save, "minimum of 12 binds in 100%")
		if !slices.Equal(item.Changes, []Change{{"minReplicas", "12", want}}) || item.Minimum.MonthlySaving != item.MonthlySaving {
			t.Errorf("got %v with %+v of %v", item.Changes, item.Minimum, item.MonthlySaving)
		}
	}
	s.Fewest = 12
	expect(t, Advise(s, DefaultOptions()).Item, Keep, "PodDisruptionBudgets")
}

func TestASpikyServiceGetsABoundedRemedy(t *testing.T) {
	cores := daily(7, 6, 0.02)
	for minute := 0; minute < len(cores.Values); minute += 37 {
		cores.Values[minute] *= 1 + float64(minute%23)/4
	}
	item := Advise(serviceOf(t, hpaOn(utilization("cpu", 70), 2, 1000), onCPU(cores)), DefaultOptions()).Item
	expect(t, item, AtRisk, "The remedy")
	if item.Advised.ReplicaHours > 1.5*item.Now.ReplicaHours || item.MonthlySaving >= 0 {
		t.Errorf("from %+v to %+v", item.Now, item.Advised)
	}
}

func TestDoubtsCountNoSaving(t *testing.T) {
	const week = 7 * minutesPerDay
	onMetric := func(name, query string) func(*Service) {
		return func(s *Service) {
			cores := s.History.Metrics[cpu].Series
			*s = *serviceOf(t, hpaOn(external(name, `{type: AverageValue, averageValue: 400m}`), 2, 60), map[string]timeseries.Series{cpu: cores, name: cores})
			s.History.Metrics[name] = Past{Series: cores, Query: query}
		}
	}
	for words, edit := range map[string]func(*Service){
		"history is short: 3.0 days":  func(s *Service) { *s = *wasteful(t, 3) },
		"CPU was throttled":           func(s *Service) { s.History.Periods, s.History.Throttled = constant(10, week), constant(3, 300) },
		"changed: the maximum":        func(s *Service) { s.History.Max = constant(20, 3000) },
		"changed: the CPU request":    func(s *Service) { s.History.CPURequests = s.History.CPURequests.Scaled(0.5) },
		"off the replicas that":       func(s *Service) { s.History.Replicas, s.History.CPURequests = constant(40, week), constant(40, week) },
		"no history of its replicas":  func(s *Service) { s.History = History{Metrics: s.History.Metrics} },
		"a queue's length":            onMetric("datadogmetric@shop:work", "max:aws.sqs.approximate_number_of_messages_visible{*}"),
		"a latency":                   onMetric("datadogmetric@shop:web", "p95:trace.http.request{*}"),
		"No value of \"cpu\"":         func(s *Service) { s.History.Metrics[cpu] = Past{Series: constant(math.NaN(), week)} },
		"no history of \"cpu\": busy": func(s *Service) { s.History.Metrics[cpu] = Past{Err: errors.New("busy")} },
		"could not be fetched: busy":  func(s *Service) { s.History.Err = errors.New("busy") },
		"is negative":                 func(s *Service) { s.History.Metrics[cpu].Values[9] = -1 },
		"none is known for every":     func(s *Service) { s.Pod = load.Pod{} },
	} {
		t.Run(words, func(t *testing.T) {
			s := wasteful(t, 7)
			edit(s)
			item := Advise(s, DefaultOptions()).Item
			if expect(t, item, NoAdvice, words); item.MonthlySaving != 0 || item.Patch != nil {
				t.Errorf("got %v and %v", item.MonthlySaving, item.Patch)
			}
		})
	}
	for name, edit := range map[string]func(*Service){
		"arrivals at a queue":    onMetric("datadogmetric@shop:queue", "sum:queue.enqueued{*}.as_rate()"),
		"a namespace's name":     onMetric("datadogmetric@queues:web", "sum:hits{queue:mail}"),
		"a change over 7 d back": func(s *Service) { *s = *wasteful(t, 9); s.History.Max = constant(20, 1000) },
	} {
		t.Run(name, func(t *testing.T) {
			s := wasteful(t, 7)
			edit(s)
			expect(t, Advise(s, DefaultOptions()).Item, Save)
		})
	}
}

func TestOnlyTheMaximumIsAdvisedForAQueueThatReachesIt(t *testing.T) {
	cores := daily(7, 16, 0.02)
	s := serviceOf(t, hpaOn(external("jobs.pending", "{type: AverageValue, averageValue: 1}"), 2, 10), map[string]timeseries.Series{cpu: cores, "jobs.pending": cores})
	item := Advise(s, DefaultOptions()).Item
	if expect(t, item, AtRisk, "stood at its maximum"); !slices.Equal(item.Changes, []Change{{"maxReplicas", "10", "15"}}) || item.Advised != nil {
		t.Errorf("got %v and %+v", item.Changes, item.Advised)
	}
}

// A replica of each reaches its request at 200 requests a second, which only the history tells.
func TestEveryKindOfAutoscalerSaves(t *testing.T) {
	const scaledObject = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, minReplicaCount: 2, triggers: [%s]}}`
	cores := daily(7, 16, 0.02)
	totals := map[string]timeseries.Series{cpu: cores, "cpu of app": cores, "hits": cores.Scaled(200), "sum:hits{*}": cores.Scaled(200), "memory": cores.Scaled(1 << 28)}
	for name, c := range map[string]struct {
		manifest, field string
		from            measure.Source
	}{
		"no stated metric": {hpaOn("", 30, 60), "minReplicas", measure.Request},
		"CPU in cores":     {hpaOn("{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 400m}}}", 2, 60), "averageValue", measure.Request},
		"a container": {hpaOn("{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 40}}}", 2, 60),
			"averageUtilization", measure.Request},
		"memory":         {hpaOn(utilization("memory", 10), 2, 60), "averageUtilization", measure.Request},
		"memory and CPU": {hpaOn(utilization("memory", 80)+", "+utilization("cpu", 40), 2, 60), "averageUtilization", measure.Request},
		"CPU and hits":   {hpaOn(utilization("cpu", 90)+", "+external("hits", "{type: AverageValue, averageValue: 80}"), 2, 60), "averageValue", measure.CPUFit},
		"KEDA on CPU":    {fmt.Sprintf(scaledObject, `{type: cpu, metricType: Utilization, metadata: {value: "40"}}`), "value", measure.Request},
		"KEDA on hits":   {fmt.Sprintf(scaledObject, `{type: datadog, metadata: {query: "sum:hits{*}", queryValue: "80"}}`), "queryValue", measure.CPUFit},
		"a WPA": {`{apiVersion: datadoghq.com/v1alpha1, kind: WatermarkPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {kind: Deployment, name: web},
			minReplicas: 2, maxReplicas: 60, algorithm: average, metrics: [{type: External, external: {metricName: hits, lowWatermark: 60, highWatermark: 90}}]}}`, "highWatermark", measure.CPUFit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serviceOf(t, c.manifest, totals)
			item := Advise(s, DefaultOptions()).Item
			expect(t, item, Save)
			score := replay.Evaluate(replay.Run(patched(t, s, item, totals), cores, oneCore), cores, oneCore)
			if item.Basis.CapacityFrom != c.from || !slices.ContainsFunc(item.Changes, func(change Change) bool { return change.Field == c.field }) ||
				score.OverloadedShare() > 0.001 || score.ReplicaHours > 0.75*item.Now.ReplicaHours {
				t.Errorf("%v on %+v scores %+v, from %+v", item.Changes, item.Basis, score, item.Now)
			}
		})
	}
}

// Each simulated service has a true capacity, idle CPU, and other work that Advise is not told of.
func TestLearntCapacityOverloadsNoSimulatedService(t *testing.T) {
	from := map[measure.Source]int{}
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 1))
		capacity, idle, other := 50+500*random.Float64(), 0.2*random.Float64(), float64(seed%2)*20
		needed := daily(7, 5+20*random.Float64(), 0.06*random.Float64())
		totals := map[string]timeseries.Series{cpu: needed.Scaled(1), "hits": needed.Scaled(capacity)}
		s := serviceOf(t, hpaOn(external("hits", fmt.Sprintf("{type: AverageValue, averageValue: %.0f}", capacity*(0.3+0.3*random.Float64()))), 2, 200), totals)
		for minute, ready := range s.History.Ready.Values {
			totals[cpu].Values[minute] = (idle*ready+(1-idle)*needed.Values[minute])*(1+0.03*random.NormFloat64()) + other*random.Float64()
		}
		advice := Advise(s, DefaultOptions())
		from[advice.Basis.CapacityFrom]++
		learnt, score := advice.Model.Rules.Capacity/capacity, replay.Evaluate(replay.Run(patched(t, s, advice.Item, totals), needed, oneCore), needed, oneCore)
		if learnt > 1.02 || advice.Basis.CapacityFrom == measure.CPUFit && learnt < 0.65 || score.OverloadedShare() > 0.001 {
			t.Errorf("seed %d: %s gives %.2f of the true capacity, and %v overload %d minutes", seed, advice.Basis.CapacityFrom, learnt, advice.Changes, score.Overloaded)
		}
	}
	if from[measure.CPUFit] != 8 || from[measure.MostCarried] != 8 {
		t.Errorf("capacities came from %v", from)
	}
}

func TestADeploymentAloneIsOfferedAnHPA(t *testing.T) {
	cores := daily(7, 8, 0.02)
	s := serviceOf(t, hpaOn("", 12, 12), onCPU(cores))
	s.Autoscaler, s.Target = nil, autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
	var err error
	s.Subject, err = load.NewHPA("shop", s.Target, replay.Settings{Min: 12, Max: 12, High: 80, Down: decision.Pace{Window: hpa.DefaultDownWindow}})
	must(t, err)
	item := Advise(s, DefaultOptions()).Item
	expect(t, item, Save, "no autoscaler")
	offered := patched(t, s, item, onCPU(cores))
	if score := replay.Evaluate(replay.Run(offered, cores, oneCore), cores, oneCore); item.Patch["kind"] != hpa.Kind || offered.Settings().Max < 12 ||
		score.Overloaded > 10 || score.ReplicaHours > 0.7*item.Now.ReplicaHours || score.EventsPerDay() > 24 {
		t.Errorf("%v scores %+v", item.Patch, score)
	}
}

func TestStatedFiguresComeFirst(t *testing.T) {
	o := DefaultOptions()
	o.Capacity, o.Startup = 0.7, 95*time.Second
	if b := Advise(wasteful(t, 1), o).Basis; b.Capacity != "700m" || b.CapacityFrom != measure.Stated || b.Startup != "95s" || b.StartupFrom != measure.Stated {
		t.Errorf("got %+v", b)
	}
	o.Capacity = 100
	expect(t, Advise(wasteful(t, 7), o).Item, NoAdvice, "is for another metric")
}

// An item that JSON cannot hold, as with a NaN, would cost a fleet its whole report.
func TestExtremeHistoriesGiveAnItemThatCanBePrinted(t *testing.T) {
	const week = 7 * minutesPerDay
	spike := constant(0, week)
	spike.Values[5000] = 1e15
	for _, manifest := range []string{
		hpaOn(utilization("cpu", 1), 1, math.MaxInt32), hpaOn(utilization("cpu", 5000), 3, 3),
		hpaOn(external("hits", "{type: AverageValue, averageValue: 1m}"), 0, math.MaxInt32), hpaOn(external("hits", "{type: Value, value: 1E}"), 1, 9),
	} {
		for i, cores := range []timeseries.Series{constant(0, week), constant(1e-300, week), constant(1e15, week), constant(math.MaxFloat64, week), spike} {
			item := Advise(serviceOf(t, manifest, map[string]timeseries.Series{cpu: cores, "hits": cores}), DefaultOptions()).Item
			if _, err := json.Marshal(item); err != nil || item.Reason == "" {
				t.Errorf("history %d under %s gives %+v: %v", i, manifest, item, err)
			}
		}
	}
}
