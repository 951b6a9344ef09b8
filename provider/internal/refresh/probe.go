package refresh

import (
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// probeEvery is in periods, so probes add at most a tenth to the refreshes.
const probeEvery = 10

// explainEmpty handles a window without values. Whether the metric is absent or
// only late decides whether KEDA may put a number in its place, so nothing is
// published until a wider window has been seen.
func (s *Scheduler) explainEmpty(e *entry, r round, empty store.Fault) {
	e.probeResult.OnlyNulls = empty.OnlyNulls
	if r.asked.Before(e.nextProbe) {
		s.fail(e, e.probeResult, r.next())
		return
	}
	e.probing, s.stale = true, s.stale || !e.oneOff
	s.enqueue(e, s.gathered(r.answered))
}

// finishProbe never yields a value: a wider window has wider buckets.
func (s *Scheduler) finishProbe(e *entry, r round, reply datadog.Reply, index int, blamed bool) {
	e.probing = false
	e.probeResult = store.Fault{Kind: store.Empty, OnlyNulls: e.probeResult.OnlyNulls}
	if !reply.Fault.Failed() || blamed {
		e.probesAlone, e.probeOutages = blamed, 0
		e.nextProbe = r.asked.Add(probeEvery * r.period)
	}
	if !reply.Fault.Failed() && !reply.Answers[index].Unreadable {
		e.probeResult.Kind = store.Absent
		for _, series := range reply.Answers[index].Series {
			if point, found := choose(series, e, r); found {
				e.probeResult.Kind, e.probeResult.Lag = store.Late, max(e.probeResult.Lag, r.asked.Sub(point.Start))
			}
		}
	}
	if e.probeResult.Kind == store.Late && e.probeResult.Lag < e.key.Window {
		// The metric began between the two requests, so the next refresh has it.
		e.probeResult.Kind, e.probeResult.Lag, e.nextProbe = store.Empty, 0, r.asked
	}
	s.fail(e, e.probeResult, r.next())
}
