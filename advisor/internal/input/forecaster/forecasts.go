// Package forecaster keeps a forecast for each predictive WPA. Every replica
// learns from live values, but only the one that polls seeds its models from
// Datadog's history, and all answer with what that one publishes.
package forecaster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const topic = "forecast/1"

// Source supplies history.
type Source interface {
	History(context.Context, provider.HistoryRequest) (provider.History, error)
}

// Subject is all that a model depends on. If it changes, the model starts again.
type Subject struct {
	Autoscaler autoscaler.Ref
	Goal       forecast.Goal
	// Query is Datadog's with its variables unexpanded, or else whatever tells apart
	// the metrics that are LiveOnly, and have no history.
	Query    string
	LiveOnly bool
}

// SharedKey names a forecast in tidemark-state. Version 1 of that knows only WPAs.
func (s Subject) SharedKey() sharedstate.Key {
	return sharedstate.KeyOf(topic, struct {
		WPA       types.NamespacedName
		Goal      forecast.Goal
		Query     string
		Delegated bool
	}{s.Autoscaler.NamespacedName(), s.Goal, s.Query, s.LiveOnly})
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
// must not block, when a WPA's State changes other than in Follow.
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
// WPA must not overlap.
func (f *Forecasts) Follow(subject Subject, metric provider.Metric, sample *Sample) {
	e := f.obtain(subject)
	f.mu.Lock()
	defer f.mu.Unlock()
	wasFresh := e.fresh
	if e.metric, e.fresh = metric, sample != nil; e.fresh {
		e.observe(*sample, f.clock.Now())
	}
	if e.seeded {
		e.seeding = seeding{}
	}
	if !wasFresh && e.wantsHistory() {
		f.seedsWanted.Fire()
	}
	f.refresh(e)
}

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

// Leave forgets a WPA's forecast, if it has one.
func (f *Forecasts) Leave(ref autoscaler.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.entries[ref]; e != nil {
		f.board.Leave(e.notice)
		delete(f.entries, ref)
	}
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
	e.state = state
	f.notify(e.subject.Autoscaler)
}

// refresh brings the polling replica's state in line with its model, and
// publishes it. It is called under the lock.
func (f *Forecasts) refresh(e *entry) (changed bool) {
	if !f.board.Polling() {
		return false
	}
	state := e.currentState(f.clock.Now())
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
