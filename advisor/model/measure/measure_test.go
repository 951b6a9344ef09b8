package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

var epoch = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

func pod(wait, start time.Duration, restarts int32) PodStart {
	return StartOf(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(epoch)}, Status: corev1.PodStatus{
		ContainerStatuses: []corev1.ContainerStatus{{RestartCount: restarts}},
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(epoch.Add(wait))},
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(epoch.Add(wait + start))},
		},
	}})
}

func TestStartup(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		stated time.Duration
		pods   []PodStart
		want   Startup
	}{
		"stated":                  {time.Minute, []PodStart{pod(0, 20*s, 0)}, Startup{time.Minute, Stated}},
		"the slowest usual pod":   {0, []PodStart{pod(0, 40*s, 0), pod(0, 95*s, 0), pod(0, 45*s, 0)}, Startup{95 * s, Pods}},
		"the usual wait is added": {0, []PodStart{pod(70*s, 30*s, 0), pod(80*s, 30*s, 0), pod(0, 30*s, 0)}, Startup{100 * s, Pods}},
		"a long wait is not":      {0, []PodStart{pod(5*time.Hour, 30*s, 0)}, Startup{30 * s, Pods}},
		"one of two flapped":      {0, []PodStart{pod(0, 30*s, 0), pod(0, 20*time.Minute, 0)}, Startup{30 * s, Pods}},
		"most flapped days later": {0, []PodStart{pod(0, 30*s, 0), pod(0, 48*time.Hour, 0), pod(0, 49*time.Hour, 0)}, Startup{30 * s, Pods}},
		"restarted or not ready":  {0, []PodStart{pod(0, 30*s, 1), {Created: epoch}}, Startup{DefaultStartup, Default}},
	} {
		if got := StartupOf(c.stated, c.pods); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// simulate runs a service for three days. A pod reaches its request of half a core at
// 200 requests a second, idles at a tenth of it, and is scaled to 120 every 5 minutes.
func simulate(otherWork float64) Evidence {
	random := rand.New(rand.NewPCG(1, 2))
	e := Evidence{CPURequest: 0.5, Demand: timeseries.Series{Start: epoch}, CPU: timeseries.Series{Start: epoch}, Ready: timeseries.Series{Start: epoch}}
	var replicas float64
	for minute := range 3 * 24 * 60 {
		demand := (1500 + 1000*math.Sin(2*math.Pi*float64(minute)/1440)) * (1 + 0.05*random.NormFloat64())
		if minute%5 == 0 {
			replicas = math.Ceil(demand / 120)
		}
		cpu := (0.05*replicas+0.45*demand/200)*(1+0.03*random.NormFloat64()) + otherWork*random.Float64()
		e.Demand.Values, e.CPU.Values, e.Ready.Values = append(e.Demand.Values, demand), append(e.CPU.Values, cpu), append(e.Ready.Values, replicas)
	}
	return e
}

func TestCapacity(t *testing.T) {
	edited := func(edit func(*Evidence)) Evidence {
		e := simulate(0)
		edit(&e)
		return e
	}
	for name, c := range map[string]struct {
		Evidence
		from        Source
		least, most float64
	}{
		"stated":               {edited(func(e *Evidence) { e.Stated, e.Request = 7, 2 }), Stated, 7, 7},
		"the request":          {edited(func(e *Evidence) { e.Request = 2 }), Request, 2, 2},
		"CPU tracks demand":    {simulate(0), CPUFit, 180, 200},
		"CPU does other work":  {simulate(8), MostCarried, 125, 160},
		"no CPU request":       {edited(func(e *Evidence) { e.CPURequest = 0 }), MostCarried, 125, 160},
		"a glitch":             {edited(func(e *Evidence) { e.CPU.Values, e.Demand.Values[9] = nil, 1e9 }), MostCarried, 125, 160},
		"CPU is of other days": {edited(func(e *Evidence) { e.CPU.Start = epoch.AddDate(0, 0, 9) }), MostCarried, 125, 160},
		"an hour of history":   {edited(func(e *Evidence) { e.Demand.Values = e.Demand.Values[:60] }), "", 0, 0},
	} {
		if got := CapacityOf(c.Evidence); got.From != c.from || got.PerReplica < c.least || got.PerReplica > c.most {
			t.Errorf("%s: got %v, want %v to %v from %q", name, got, c.least, c.most, c.from)
		}
	}
}
