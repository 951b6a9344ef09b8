package forecaster

import (
	"maps"
	"time"

	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
)

// longestRelayGap is how long past its lag a former leader's outlook may have had no value, and still be carried on.
const longestRelayGap = time.Hour

// State is what is known of one forecast. Replicas share it as JSON.
type State struct {
	// Outlook is nil until the metric has had a value. Neither it nor Basis is ever modified.
	Outlook *forecast.Outlook `json:"outlook,omitempty"`
	Basis   *forecast.Basis   `json:"basis,omitempty"`
	// Overload is that of the pods that really ran.
	Overload forecast.Overload `json:"overload,omitzero"`
	// Seeding says why the model has not been taught Datadog's history, if it has not.
	Seeding string `json:"seeding,omitempty"`
	// Loading is true while nothing has kept it from that.
	Loading bool `json:"loading,omitempty"`
}

func (s State) equal(other State) bool {
	return s.Seeding == other.Seeding && s.Loading == other.Loading && ptr.Equal(s.Outlook, other.Outlook) && ptr.Equal(s.Basis, other.Basis) &&
		s.Overload.Minutes == other.Overload.Minutes && maps.Equal(s.Overload.Causes, other.Overload.Causes)
}

// entry is guarded by the lock of Forecasts.
type entry struct {
	subject Subject
	notice  sharedstate.Key
	origin  Origin
	// fresh is set while the metric has a live value.
	fresh bool
	learner
	basis     forecast.Basis
	measuring measuring
	seeding   seeding
	// relay carries on a former leader's outlook, for as long as that knows better.
	relay *forecast.Relay
	// state is the last that this replica published, or that it inherited.
	state State
}

// wantsHistory waits for a live value, which shows that Datadog is up and takes
// the query, so that neither an outage nor a bad query spends quota on history.
func (e *entry) wantsHistory() bool { return !e.seeded && e.fresh && e.hasBegun() }

func (e *entry) inherit(state State) {
	e.state, e.audit.Overload, e.relay = state, state.Overload, nil
	if state.Outlook != nil {
		e.relay = &forecast.Relay{Outlook: *state.Outlook}
	}
	if state.Basis != nil {
		if e.inheritBasis(*state.Basis); e.relay != nil {
			e.relay.Capacity = state.Basis.Capacity
		}
	}
}

func (e *entry) carryOn(minutes []minute) {
	for _, m := range minutes {
		if e.relay != nil && m.start.Sub(e.relay.Through) > e.relay.Lag+longestRelayGap {
			e.relay = nil
		}
		if e.relay != nil {
			e.relay.Observe(m.start, m.demand, e.goal)
		}
	}
}

func (e *entry) currentState() State {
	if e.basis.StartupFrom == "" { // it has yet to be followed
		return e.state
	}
	state := State{Basis: new(e.basis), Overload: e.audit.Overload, Seeding: e.describeSeeding(), Loading: e.wantsHistory() && e.seeding.failures == 0}
	switch own := e.outlook(); {
	case e.relay != nil && e.defersTo(e.relay.Outlook, own):
		state.Outlook = new(e.relay.Outlook)
	case e.hasBegun():
		state.Outlook, e.relay = &own, nil
	}
	return state
}

// defersTo reports whether a former leader's outlook knows better than this replica's own.
func (e *entry) defersTo(former, own forecast.Outlook) bool {
	switch {
	case e.seeded && !e.subject.LiveOnly: // it has read the same history
		return false
	case former.State == forecast.MissingBudget: // that takes days to see, and Ready only one
		return own.State != forecast.MissingBudget && own.Learned < former.Learned
	}
	return former.State == forecast.Ready && own.State == forecast.Learning
}

func (e *entry) describeSeeding() string {
	switch {
	case e.basis.Capacity == 0 && e.fresh:
		return "what a replica carries is not known yet; give every container a CPU request, or set capacityPerReplica"
	case e.subject.LiveOnly:
		return "a delegate's metric has no history, so it learns from live values"
	case e.seeded:
		return ""
	case e.seeding.failure != "":
		return "it learns from live values while Datadog's history cannot be loaded: " + e.seeding.failure
	case !e.fresh:
		return "Datadog's history is loaded once the metric has a value"
	}
	return "Datadog's history is being loaded, as quota allows"
}
