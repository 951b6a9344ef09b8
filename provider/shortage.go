package provider

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	raiseLimit    = "ask Datadog to raise the limit"
	historyRemedy = "ask for less history"
)

// queryRemedies are what a query's owner can do about each kind of wait.
var queryRemedies = map[store.FaultKind]string{
	store.NoQuota:          "use fewer queries",
	store.NoAllowance:      "remove the namespace's failing and unused queries, give the others one time window",
	store.NoAdHocAllowance: "ask for fewer names, refer to this one from a valid autoscaler or an always-active DatadogMetric",
}

// spentShares begin the cause of a wait that other namespaces need not have.
var spentShares = map[store.FaultKind]string{
	store.NoAllowance:      "the namespace needs more than its fair share of requests, and ",
	store.NoAdHocAllowance: "the namespace has used its part of the requests for ad-hoc queries, and ",
}

// describeShortage gives the cause of a wait for quota, and then the remedies.
// ownRemedy is left out where all requests have stopped, as it would not help.
func (p *Provider) describeShortage(fault store.Fault, ownRemedy string) string {
	cause, remedies := p.describeBound(fault.Shortage)
	if !fault.Shortage.StopsAll() {
		remedies = slices.Insert(remedies, 0, ownRemedy)
	}
	cause = spentShares[fault.Kind] + cause
	last := len(remedies) - 1
	remedies[last] = "or " + remedies[last]
	return cause + "; " + strings.Join(remedies, ", ")
}

// describeSlowdown is empty for a result that does not say why it was slowed.
func (p *Provider) describeSlowdown(result *store.Result) string {
	cause := result.Slowed
	if result.Fault.Shortage.StopsAll() { // which has since taken the place of any other
		cause = result.Fault
	}
	if !cause.Failed() {
		return ""
	}
	return p.describeShortage(cause, queryRemedies[cause.Kind])
}

// describeBound says what bounds all of Tidemark's requests, and what would lift it.
func (p *Provider) describeBound(shortage store.Shortage) (cause string, remedies []string) {
	limit := "the organisation's rate limit"
	if shortage.Limit > 0 {
		limit += fmt.Sprintf(" of %d requests %s", shortage.Limit, per(shortage.Period))
	}
	reset := "it gave no time for the reset, so Tidemark tries again every " + p.settings.RefreshPeriod.String()
	if !shortage.Reset.IsZero() {
		reset = "requests resume when it resets, at " + shortage.Reset.UTC().Format(time.RFC3339)
	}
	ofOthers := []string{"have the organisation's other clients of the query API ask less", raiseLimit}

	switch shortage.Cause {
	case store.Throttled:
		return fmt.Sprintf("Datadog answered 429, as %s is spent; %s", limit, reset), ofOthers
	case store.LimitSpent:
		return fmt.Sprintf("%s is spent, but for what Tidemark leaves to other clients; %s", limit, reset), ofOthers
	case store.OtherClients:
		return "other clients leave Tidemark only part of its share of " + limit, ofOthers
	case store.HourlyCap:
		cause = fmt.Sprintf("--max-requests-per-hour holds Tidemark to %d requests an hour", p.settings.HourlyCap)
		if shortage.Limit > 0 {
			cause += ", under " + limit
		}
		return cause, []string{"raise --max-requests-per-hour"}
	case store.QuotaShare:
		limits := quotaConfig(p.settings, p.dryRun)
		if remedies = []string{raiseLimit}; p.settings.QuotaShare < 1 && limits.Share < 1-limits.Reserve {
			remedies = []string{"raise --quota-share", raiseLimit}
		}
		return fmt.Sprintf("Tidemark keeps to %.3g%% of %s", 100*min(limits.Share, 1-limits.Reserve), limit), remedies
	}
	return "Tidemark has not learnt the rate limit from Datadog, so it keeps to a safe pace of its own", []string{"try again later"}
}

func per(period time.Duration) string {
	switch period {
	case time.Hour:
		return "an hour"
	case time.Minute:
		return "a minute"
	default:
		return fmt.Sprintf("every %.0f s", period.Seconds())
	}
}
