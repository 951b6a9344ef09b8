package forecaster

import (
	"testing"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

func TestCapacityIsMeasuredAgainButNeverRatchets(t *testing.T) {
	f, subject := New(nil, nil, clock.RealClock{}, func(autoscaler.Ref) {}), subjectOf("web")
	subject.Goal.Capacity, subject.MeasuresStartup = 0, true
	pods := func(request float64, startup measure.Startup) {
		f.Follow(subject, Origin{OwnTarget: 70, CPURequest: request, Startup: startup}, nil)
	}
	measured := func(capacity float64, from measure.Source) {
		f.recordCapacity(f.find(subject), measuring{measure.Capacity{PerReplica: capacity, From: from}, f.State(subject).Basis.CPURequest, time.Time{}})
	}
	want := func(when string, capacity float64, from measure.Source) {
		t.Helper()
		if got := f.State(subject).Basis; got.Capacity != capacity || got.CapacityFrom != from || got.Startup != 40*time.Second {
			t.Errorf("%s: got %+v, want %v from %s, and 40s", when, got, capacity, from)
		}
	}
	seen := measure.Startup{Time: 40 * time.Second, From: measure.Pods}
	pods(1, seen)
	want("at first", 70, forecast.OwnTarget)
	measured(90, measure.MostCarried)
	measured(95, measure.MostCarried)
	want("after the budget let replicas carry more", 90, measure.MostCarried)
	pods(2, seen)
	want("with a larger request, which may not help", 90, measure.MostCarried)
	pods(0.5, seen)
	want("with a smaller one", 45, measure.MostCarried)
	measured(60, measure.CPUFit)
	pods(1, seen)
	want("with twice the request of a fit", 120, measure.CPUFit)
	measured(0, "")
	pods(0, measure.StartupOf(0, nil))
	want("with no history and no pods", 120, measure.CPUFit)
}
