// Package forecaster keeps a forecast for each predictive autoscaler. Every replica
// learns from live values, but only the one that polls seeds its models from
// Datadog's history, and all answer with what that one publishes.
package forecaster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

const topic = "forecast/1"

// Source supplies history.
type Source interface {
	History(context.Context, provider.HistoryRequest) (provider.History, error)
}

// Subject is all that a model depends on. If it changes, the model starts again.
type Subject struct {
	Autoscaler autoscaler.Ref
	// Goal is as stated, so what is measured may change freely.
	Goal            forecast.Goal
	MeasuresStartup bool
	// Query is Datadog's with its variables unexpanded, or else whatever tells apart the
	// metrics that are LiveOnly, and have no history, or the workloads for a demand OfCPU.
	Query           string
	LiveOnly, OfCPU bool
}

// SharedKey names a forecast in tidemark-state. What the first release did not know is left out while it is zero.
func (s Subject) SharedKey() sharedstate.Key {
	return sharedstate.KeyOf(topic, struct {
		WPA                    types.NamespacedName
		Goal                   forecast.Goal
		Query                  string
		Delegated              bool
		IsHPA, MeasuresStartup bool `json:",omitempty"`
	}{s.Autoscaler.NamespacedName(), s.Goal, s.Query, s.LiveOnly, s.Autoscaler.Kind == autoscaler.KindHPA, s.MeasuresStartup})
}

// Origin says where a subject's history is, and what its pods show now.
type Origin struct {
	// Metric is unused for a demand OfCPU.
	Metric   provider.Metric
	Workload history.Workload
	Startup  measure.Startup
	// CPURequest and OwnTarget, the autoscaler's own for each replica, are 0 where there is none.
	CPURequest, OwnTarget float64
}

// Forecasts is safe for concurrent use.
type Forecasts struct {
	source Source
	board  *sharedstate.Board
	clock  clock.Clock
	notify func(ref autoscaler.Ref)
	// seedsWanted wakes Run.
	seedsWanted wake.Signal

	mu      sync.RWMutex // never held across I/O, or while history is learned
	entries map[autoscaler.Ref]*entry
}

// New returns forecasts that are not seeded until Run. It calls notify, which
// must not block, when an autoscaler's State changes other than in Follow.
func New(source Source, board *sharedstate.Board, clock clock.Clock, notify func(ref autoscaler.Ref)) *Forecasts {
	f := &Forecasts{
		source: source, board: board, clock: clock, notify: notify,
		seedsWanted: wake.NewSignal(), entries: map[autoscaler.Ref]*entry{},
	}
	board.OnRoleChange(f.changeRole)
	return f
}

// Follow keeps a forecast of a subject until Leave, and teaches it the metric's
// present value, which is nil unless the latest refresh succeeded. Calls for one
// autoscaler must not overlap.
func (f *Forecasts) Follow(subject Subject, origin Origin, sample *Sample) {
	e := f.obtain(subject)
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted := e.wantsHistory() || e.wantsMeasuring(f.clock.Now())
	e.origin, e.fresh = origin, sample != nil
	if e.updateBasis(); e.fresh && e.goal.Capacity > 0 {
		e.carryOn(e.observe(*sample, f.clock.Now()))
	}
	if e.seeded {
		e.seeding = seeding{}
	}
	if !wanted && (e.wantsHistory() || e.wantsMeasuring(f.clock.Now())) {
		f.seedsWanted.Fire()
	}
	f.refresh(e)
}

// Note tells a forecast what really runs, from now on.
func (f *Forecasts) Note(ref autoscaler.Ref, running forecast.Running) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[ref]; e != nil {
		e.audit.Note(f.clock.Now(), running)
	}
}

// Follows reports whether a subject has a forecast.
func (f *Forecasts) Follows(subject Subject) bool { return f.find(subject) != nil }

func (f *Forecasts) obtain(subject Subject) *entry {
	if e := f.find(subject); e != nil {
		return e
	}
	f.Leave(subject.Autoscaler)
	e := &entry{subject: subject, notice: subject.SharedKey(), learner: learner{goal: subject.Goal, seeded: subject.LiveOnly}}
	e.seeding.due = f.clock.Now()
	// The entry is listed only afterwards, so that nothing is posted over what there is to inherit.
	sharedstate.Follow(f.board, e.notice, func(state State) { f.inherit(e, state) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.entries[subject.Autoscaler] = e
	return e
}

func (f *Forecasts) find(subject Subject) *entry {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if e := f.entries[subject.Autoscaler]; e != nil && e.subject == subject {
		return e
	}
	return nil
}

// Leave forgets an autoscaler's forecast, and reports whether it had one.
func (f *Forecasts) Leave(ref autoscaler.Ref) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.entries[ref]
	if e != nil {
		f.board.Leave(e.notice)
		delete(f.entries, ref)
	}
	return e != nil
}

// State reads from memory. It is empty for a subject that is not followed.
func (f *Forecasts) State(subject Subject) State {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if e := f.entries[subject.Autoscaler]; e != nil && e.subject == subject {
		return e.state
	}
	return State{}
}

func (f *Forecasts) inherit(e *entry, state State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.inherit(state)
	f.notify(e.subject.Autoscaler)
}

// refresh brings the polling replica's state in line with its model, and
// publishes it. It is called under the lock.
func (f *Forecasts) refresh(e *entry) (changed bool) {
	if !f.board.Polling() {
		return false
	}
	state := e.currentState()
	if changed = !state.equal(e.state); changed {
		e.state = state
		f.board.Post(e.notice, state)
	}
	return changed
}

func (f *Forecasts) changeRole() {
	f.seedsWanted.Fire()
	f.mu.Lock()
	defer f.mu.Unlock()
	for ref, e := range f.entries {
		if f.refresh(e) {
			f.notify(ref)
		}
	}
}
