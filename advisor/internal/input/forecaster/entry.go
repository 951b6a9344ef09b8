package forecaster

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// inheritedLife is how long past its lag a former leader's outlook stands in
// for a model that is still learning. Decisions stop using it before that.
const inheritedLife = 10 * time.Minute

// State is what is known of one forecast. Replicas share it as JSON.
type State struct {
	// Outlook is nil until the metric has had a value. It is never modified.
	Outlook *forecast.Outlook `json:"outlook,omitempty"`
	// Seeding says why the model has not been taught Datadog's history, if it has not.
	Seeding string `json:"seeding,omitempty"`
}

func (s State) equal(other State) bool {
	return s.Seeding == other.Seeding && ptr.Equal(s.Outlook, other.Outlook)
}

// entry is guarded by the lock of Forecasts.
type entry struct {
	subject Subject
	notice  sharedstate.Key
	metric  provider.Metric
	// fresh is set while the metric has a live value.
	fresh bool
	learner
	seeding seeding
	// state is the last that this replica published, or that it inherited.
	state State
}

// wantsHistory waits for a live value, which shows that Datadog is up and takes
// the query, so that neither an outage nor a bad query spends quota on history.
func (e *entry) wantsHistory() bool { return !e.seeded && e.fresh && e.hasBegun() }

func (e *entry) currentState(now time.Time) State {
	state := State{Seeding: e.describeSeeding()}
	own := e.outlook()
	if e.hasBegun() {
		state.Outlook = &own
	}
	if former := e.state.Outlook; former != nil && e.defersTo(*former, own) && now.Before(former.Through.Add(former.Lag+inheritedLife)) {
		state.Outlook = former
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
