package provider

import (
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// People alert on these words of the Cluster Agent's, spelling and all.
const (
	noSeries       = "no serie was found"
	onlyNulls      = "only null values found"
	multipleSeries = "multiple series found"
	outdatedResult = "outdated result"
	staleObject    = "DatadogMetric is stale"
)

// explain words a fault for one reader, who sees only their own form of the query.
func (p *Provider) explain(from source, fault store.Fault) *Failure {
	nothing := noSeries
	if fault.OnlyNulls {
		nothing = onlyNulls
	}
	switch fault.Kind {
	case store.Absent:
		return failf(ReasonNoData, "no data for %s: %s in the last %s; %s", from, nothing, from.key.Window+refresh.ProbeReach, from.spellingAdvice())
	case store.Empty:
		return failf(ReasonNoRecentData, "no recent data for %s: %s in the last %s, and the metric may only be late; %s", from, nothing, from.key.Window, from.spellingAdvice())
	case store.Late:
		return from.stale(fmt.Sprintf("%s in the last %s, and ", nothing, from.key.Window), fault.Lag, 0)
	case store.SeveralSeries:
		return failf(ReasonSeveralSeries, "%s: %s returns %d series; remove its by clause, or narrow its filter to one group", multipleSeries, from, fault.Series)
	case store.Rejected:
		words := p.settings.Variables.Conceal(fault.Detail, from.shown)
		return failf(ReasonBadQuery, "Datadog rejects %s, saying \"%s\"; correct the query", from, words)
	case store.TooLarge:
		return failf(ReasonBadQuery, "the reply to %s is over the limit of %d MiB; narrow its filter, or widen its rollup", from, datadog.MaxReplyBytes>>20)
	case store.Unusable:
		return failf(ReasonUnusableReply, "Datadog's reply to %s is unusable: %s; if this lasts, try the query in Datadog's metrics explorer", from, fault.Detail)
	case store.BadKeys:
		return failf(ReasonBadKeys, "Datadog refuses the keys (%s); check the API key, the application key and its timeseries_query scope, and that they belong to the site in DD_SITE or --datadog-url", fault.Detail)
	case store.NoQuota, store.NoAllowance, store.NoAdHocAllowance:
		return failf(ReasonNoQuota, "no quota is left for %s: %s", from, p.describeShortage(fault, queryRemedies[fault.Kind]))
	case store.Outage:
	}
	return failf(ReasonOutage, "Datadog is unavailable for %s: %s; Tidemark keeps trying, so check Datadog's status page, the network and the proxy settings", from, fault.Detail)
}

func (s source) spellingAdvice() string {
	tree := query.Parse(s.shown)
	if doubt := tree.Doubt(); doubt != "" {
		return "it " + doubt
	}
	if name, spelt := tree.ImpossibleName(); spelt != "" {
		return fmt.Sprintf("Datadog would store %.200q as %.200s, so write that", name, spelt)
	}
	if tree.HasUpperCaseTag() {
		return "write its tag values in lower case, as Datadog normally stores them"
	}
	return "check the metric's name and tags"
}

// String is the query as messages show it. It keeps fmt away from the key.
func (s source) String() string {
	const longest = 300
	if runes := []rune(s.shown); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return s.shown
}
