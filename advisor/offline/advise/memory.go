package advise

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
)

// checkMemory finds a second metric, memory, that holds the count and stays in each pod. A replay shares
// every total among its replicas, so it cannot tell what other settings would do to that.
func (c *check) checkMemory(s *Service, m *Model) {
	if m.OwnMemory {
		return
	}
	_, ready := s.replicas()
	ready = m.within(ready)
	for _, metric := range s.Subject.Metrics {
		total, alone := m.Totals[metric.Key()], s.Subject
		if metric.Resource != corev1.ResourceMemory || measure.Spreads(total, ready) || alone.Feed(m.Totals, metric.Key(), s.Pod) != nil {
			continue
		}
		unit, _ := metric.Unit(s.Pod) // Feed has checked it
		settings, held := alone.Settings(), 0
		for minute, value := range total.Values {
			if replicas, _ := ready.At(minute); value >= replicas*unit*cmp.Or(settings.Low, settings.High)*(1-settings.Tolerance) {
				held++
			}
		}
		if 2*held > total.Known() {
			c.doubtf("Its pods' memory is mostly near its target or over it, whatever their number, which keeps every replica that is added; remove that metric, or request more memory.")
			return
		}
	}
}

// lowerMinimum is the saving that needs no model of memory: a minimum that would carry the peak
// of CPU and of all the pods' memory, were no replica ever added to it.
func (a *advisor) lowerMinimum(budget float64) error {
	m := a.Model
	settings := m.Subject.Settings()
	needed := m.Rules.Weakened(a.options.Headroom).Need(quantiles(m.Demand, 1-budget)[0])
	settings.Min = min(settings.Min, max(needed, a.fewest()))
	after := replay.Evaluate(replay.Run(m.Subject.With(settings), m.Demand, m.Rules), m.Demand, m.Rules)
	a.Verdict = Keep
	a.sayf("Nothing shows that its memory spreads over the replicas, so its target stays; a CPU metric would follow the load.")
	if after.ReplicaHours > (1-leastSaving)*a.today.ReplicaHours || after.EventsPerDay() > a.limits(budget).EventsPerDay {
		return nil
	}
	a.Verdict, a.Minimum = Save, &Minimum{MonthlySaving: a.monthly(a.today.ReplicaHours - after.ReplicaHours)}
	return a.propose(settings)
}
