package forecast_test

import (
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

func TestAuditCountsReadyPodsAndNamesTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		running     forecast.Running
		cause       string
		preventable int
	}{
		"enough":               {forecast.Running{Replicas: 10, Ready: 10, Following: true}, "", 0},
		"pods that never come": {forecast.Running{Replicas: 10, Ready: 9, Following: true}, forecast.PodsNotReady, 8},
		"too few asked for":    {forecast.Running{Replicas: 9, Ready: 9, Following: true}, forecast.TooLittleHeadroom, 8},
		"a maximum":            {forecast.Running{Replicas: 9, Ready: 9, HeldBy: "TooManyReplicas"}, "TooManyReplicas", 0},
	} {
		var audit forecast.Audit
		audit.Note(monday, c.running)
		preventable := 0
		for minute := -5; minute < 100; minute++ { // the first five came before any pod was seen
			if start := monday.Add(time.Duration(minute) * time.Minute); audit.Judge(start, 1000, usual, start.Add(3*time.Minute)).Preventable {
				preventable++
			}
		}
		if audit.Cause() != c.cause || preventable != c.preventable || audit.Exceeds(usual.Budget) != (c.cause != "") || audit.Minutes < 98 || audit.Minutes > 100 {
			t.Errorf("%s: got %+v, of which %d could have been prevented", name, audit.Overload, preventable)
		}
	}
}

func TestAuditWeighsPodsByTheirTime(t *testing.T) {
	for demand, want := range map[float64]float64{940: 0, 960: 1} {
		var audit forecast.Audit
		audit.Note(monday, forecast.Running{Replicas: 10, Ready: 10})
		audit.Note(monday.Add(30*time.Second), forecast.Running{Replicas: 10, Ready: 9})
		if audit.Judge(monday, demand, usual, monday.Add(time.Minute)); audit.Share() != want {
			t.Errorf("9.5 pods leave %v of a minute at %v overloaded, want %v", audit.Share(), demand, want)
		}
	}
}

func TestOnlyPodsNearItsOwnCountSpareItHeadroom(t *testing.T) {
	demand := daily.over(5)
	// The real pods are always some factor above what it asked for.
	asked := func(surplus float64) (sum float64) {
		model, pods := forecast.New(usual, time.Minute), 0.0
		for minute, value := range demand.Values {
			var verdict forecast.Verdict
			if value <= pods*usual.Capacity {
				verdict.CarriedBy = pods
			}
			model.ObserveAudited(demand.Time(minute), value, verdict)
			pods, sum = surplus*float64(model.Outlook().Replicas), sum+float64(model.Outlook().Replicas)
		}
		return sum
	}
	if alone, near, far := asked(0), asked(1.1), asked(2); near > 0.98*alone || far != alone {
		t.Errorf("it asks for %v replica-minutes alone, %v beside a tenth more, and %v beside twice as many", alone, near, far)
	}
}
