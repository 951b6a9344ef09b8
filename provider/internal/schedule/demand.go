package schedule

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// ownWindows is how many windows a namespace may have to itself. Each costs a
	// request in every round, however few queries it holds.
	ownWindows = 4
	// A bulky query takes the room of more than so many in a batch.
	bulkyFactor = 4
)

// demand counts the requests that one round of refreshes takes.
type demand struct {
	// ordinary is for autoscalers, and leaves out surplus.
	ordinary, adHoc int
	// surplus is by namespace: its bulky queries, and its windows beyond ownWindows.
	surplus    map[string]float64
	allSurplus float64
}

func (d *demand) tracked() float64 { return float64(d.ordinary) + d.allSurplus }

func (s *Scheduler) currentDemand() *demand {
	if s.demand == nil {
		s.demand = s.countDemand()
	}
	return s.demand
}

// countDemand also marks the entries that are surplus.
func (s *Scheduler) countDemand() *demand {
	tracked, adHoc := map[time.Duration][]*entry{}, map[time.Duration][]*entry{}
	for _, e := range s.entries {
		e.surplus = false
		switch {
		case e.isSuspect() || e.oneOff: // an allowance pays, and nobody is slowed for it
		case e.isAdHoc():
			adHoc[e.key.Window] = append(adHoc[e.key.Window], e)
		default:
			tracked[e.key.Window] = append(tracked[e.key.Window], e)
		}
	}

	d := &demand{surplus: map[string]float64{}}
	owned := map[string]int{}
	for _, window := range slices.Sorted(maps.Keys(tracked)) {
		entries := tracked[window]
		namespace := entries[0].namespace()
		shared := slices.ContainsFunc(entries, func(e *entry) bool { return e.namespace() != namespace })
		if !shared && s.requestsFor(entries) == 1 {
			if owned[namespace]++; owned[namespace] > ownWindows {
				d.addSurplus(1, entries...)
			}
		} else {
			for _, e := range entries {
				if room := s.roomOf(e); room > bulkyFactor/float64(s.config.BatchSize) {
					d.addSurplus(room, e)
				}
			}
		}
		// A backlog of new queries slows nobody before Datadog has accepted them.
		d.ordinary += s.requestsFor(slices.DeleteFunc(entries, func(e *entry) bool { return e.surplus || !e.proven && !s.isFromStart(e.added) }))
	}
	for _, entries := range adHoc {
		d.adHoc += s.requestsFor(entries)
	}
	return d
}

func (d *demand) addSurplus(requests float64, entries ...*entry) {
	d.surplus[entries[0].namespace()] += requests
	d.allSurplus += requests
	for _, e := range entries {
		e.surplus = true
	}
}

// roomOf is the part of a request that a query fills.
func (s *Scheduler) roomOf(e *entry) float64 {
	return 1 / float64(max(min(s.config.BatchSize, query.MaxSize/e.size, maxSeries/max(e.series, 1)), 1))
}

// requestsFor counts the batches of one window.
func (s *Scheduler) requestsFor(entries []*entry) int {
	var requests float64
	for _, e := range entries {
		requests += s.roomOf(e)
	}
	return int(math.Ceil(requests - 1e-6)) // forgives the rounding in 35 additions of 1/35
}
