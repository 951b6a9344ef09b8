package advise

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// mostBudget is the largest that a ScalingPolicy takes. The least is leastBudget.
const mostBudget = 0.25

// Forecast is what an HPA saves beyond its advice by following a forecast, within the same limits.
type Forecast struct {
	// MonthlySaving comes on top of the item's.
	MonthlySaving float64 `json:"monthlySaving"`
	// These are of the second half of the history, as the forecast learns from the first.
	FewerReplicaHoursPercent float64 `json:"fewerReplicaHoursPercent"`
	OverloadedPercent        float64 `json:"overloadedPercent"`
	ScalesPerDay             float64 `json:"scalesPerDay"`
	// Policy is a whole ScalingPolicy. Patch is a JSON merge patch for the HPA, in place of the item's.
	Policy load.Object `json:"policy"`
	Patch  load.Object `json:"patch"`
}

// tryForecast sets Forecast where one keeps the limits, and saves more than the advised settings.
func (a *advisor) tryForecast(advised replay.Settings, limits replay.Limits) error {
	m := a.Model
	if a.Autoscaler == nil || a.Autoscaler.Kind != hpa.Kind {
		return nil
	}
	// The policy states the capacity less the headroom, so that it has the same margin as the advice.
	rules := m.Rules.Weakened(a.options.Headroom)
	capacity := figure.Rounded(rules.Capacity, 'e', 3)
	rules.Warmup = time.Duration(len(m.Demand.Values)/2) * time.Minute
	without := a.After
	if without == nil {
		without = a.Before
	}
	before := replay.Evaluate(without, m.Demand, rules)
	// A replay with a forecast costs as much as dozens without, so none is made where replicas seldom leave their minimum.
	if limits.ReplicaHours = (1 - leastSaving) * before.ReplicaHours; limits.ReplicaHours < float64(advised.Min)*float64(before.Minutes)/60 {
		return nil
	}

	budget := figure.Format(math.Floor(1000*min(max(limits.Budget, leastBudget), mostBudget)+1e-9) / 10)
	changed, err := m.Subject.WithForecast(a.safetyNet(advised, rules.Capacity), load.Object{
		"mode": "Apply", "capacityPerReplica": capacity.String(), "overloadBudgetPercent": budget,
	})
	if err != nil || changed.Forecast().Key() != m.Subject.Lead().Key() { // the capacity would be another metric's
		return err
	}
	run := replay.Run(changed.Subject, m.Demand, m.Rules)
	after := replay.Evaluate(run, m.Demand, rules)
	if !limits.Allow(after) || after.ReplicaHours > limits.ReplicaHours {
		return nil
	}
	rules.Capacity = m.Rules.Capacity
	a.Forecast = &Forecast{
		MonthlySaving:            a.monthly((before.ReplicaHours - after.ReplicaHours) * float64(a.today.Minutes) / float64(after.Minutes)),
		FewerReplicaHoursPercent: round(100*(1-after.ReplicaHours/before.ReplicaHours), 0),
		OverloadedPercent:        round(100*replay.Evaluate(run, m.Demand, rules).OverloadedShare(), 3), ScalesPerDay: round(after.EventsPerDay(), 1),
		Policy: changed.Policy, Patch: changed.Patch,
	}
	return nil
}

// safetyNet keeps the advised bounds and today's window, and raises the target so that the forecast decides.
func (a *advisor) safetyNet(advised replay.Settings, capacity float64) replay.Settings {
	subject := &a.Model.Subject
	unit, _ := subject.Lead().Unit(a.service.Pod) // Feed has checked it
	target := figure.Float(figure.Rounded(findings.SafetyNet*capacity/unit, 'e', 2))
	if subject.Lead().Utilization {
		target = math.Floor(target)
	}
	advised.High, advised.Down = max(advised.High, target), subject.Settings().Down
	return advised
}
