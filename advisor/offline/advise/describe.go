package advise

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

func (a *advisor) describeToday(checked check) {
	m := a.Model
	a.today = replay.Evaluate(a.Before, m.Demand, m.Rules)
	rounded := figure.Rounded(m.Rules.Capacity, 'e', 3)
	if m.CapacityFrom == measure.Request {
		rounded, _ = a.service.Pod.Request(m.Subject.Lead().Resource, m.Subject.Lead().Container)
	}
	capacity := rounded.String()
	if m.Subject.Lead().External { // 199.7 requests read better than 199700m
		capacity = strconv.FormatFloat(figure.Float(rounded), 'f', -1, 64)
	}
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }
	a.Basis = &Basis{
		Demand: m.Subject.Lead().Key(), Capacity: capacity, CapacityFrom: m.CapacityFrom, Startup: seconds(m.Rules.Startup), StartupFrom: m.StartupFrom,
		Lag: seconds(m.Rules.Lag), HistoryDays: round(float64(m.Demand.Known())/minutesPerDay, 1), ReplayErrorPercent: checked.replayError,
	}
	hottest := m.Ran
	if hottest == nil {
		hottest = a.Before
	}
	a.Now, a.MonthlyCost = a.outcome(a.today, hottest), a.monthly(a.today.ReplicaHours)
	if checked.notDemand { // capacity and overload are unknown
		a.Basis.Capacity, a.Basis.CapacityFrom, a.Now.OverloadedPercent, a.Now.BusiestPercent = "", "", 0, 0
	}
}

func (a *advisor) outcome(score replay.Score, run []replay.Minute) *Outcome {
	serving := timeseries.Series{Start: a.Model.Demand.Start, Values: make([]float64, len(run))}
	for minute := int(warmup / time.Minute); minute < len(run); minute++ {
		serving.Values[minute] = float64(run[minute].Serving)
	}
	return &Outcome{
		ReplicaHours: round(score.ReplicaHours, 1), OverloadedPercent: round(100*score.OverloadedShare(), 3), ScalesPerDay: round(score.EventsPerDay(), 1),
		BusiestPercent: round(100*measure.Busiest(a.Model.Demand, serving)/a.Model.Rules.Capacity, 0),
	}
}

func (a *advisor) describeMinimum() {
	today := a.Model.Subject.Settings().Min
	binds := shareOf(a.Before, func(replicas int32) bool { return replicas == today })
	switch {
	case a.Autoscaler == nil:
		return
	case a.Minimum != nil:
		a.sayf("Its minimum of %d binds in %.0f%% of minutes, and lowering it is $%.0f a month of the saving.", today, 100*binds, a.Minimum.MonthlySaving)
	case binds <= 0.5:
		return
	case today > lowestMinimum && a.Target.Kind == statefulSet:
		a.sayf("Its minimum of %d binds in %.0f%% of minutes, and is not lowered, as a StatefulSet may need a quorum or keep data in each pod.", today, 100*binds)
	case today > lowestMinimum && today <= a.service.Fewest:
		a.sayf("Its minimum of %d binds in %.0f%% of minutes, and is not lowered for the sake of PodDisruptionBudgets.", today, 100*binds)
	default:
		a.sayf("Its minimum of %d binds in %.0f%% of minutes.", today, 100*binds)
	}
	if a.Minimum == nil {
		a.Minimum = &Minimum{}
	}
	a.Minimum.Replicas, a.Minimum.BindsPercent = today, round(100*binds, 0)
}

// monthly is the price of some replica-hours in the history, at the pod's requests.
func (a *advisor) monthly(replicaHours float64) float64 {
	cores, _ := a.service.Pod.Request(corev1.ResourceCPU, "")
	bytes, _ := a.service.Pod.Request(corev1.ResourceMemory, "")
	hourly := figure.Float(cores)*a.options.CoreHourPrice + figure.Float(bytes)/(1<<30)*a.options.GiBHourPrice
	return round(hourly*hoursPerMonth*replicaHours/(float64(a.today.Minutes)/60), 2)
}

func shareOf(run []replay.Minute, counts func(replicas int32) bool) float64 {
	count := 0
	for _, minute := range run {
		if counts(minute.Replicas) {
			count++
		}
	}
	return float64(count) / float64(max(len(run), 1))
}
