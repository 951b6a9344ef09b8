package wpa

import (
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
)

// handoverQuiet is how long Datadog's controller must have left a status alone
// before Tidemark takes the WPA over: eight of its 15 s cycles.
const handoverQuiet = 2 * time.Minute

// authority says whether this replica may write to a WPA and its target.
type authority struct {
	verdict writegate.Verdict
	// owning is true when it may.
	owning bool
	// unapplied says why decisions are only advice. It is the same on every replica.
	unapplied report.Cause
	// changes is when this changes by the clock alone, or zero.
	changes time.Time
}

func (c *Controller) authorityOver(wpa *autoscalers.WPA, now time.Time) authority {
	a := authority{verdict: c.config.Gate.Check(wpa.Namespace)}
	switch quiet := wpa.DatadogWrote.Add(handoverQuiet); {
	case a.verdict == writegate.DryRun:
		a.unapplied = report.Cause{Reason: recommendationv1alpha1.ReasonDryRun, Message: "not applied: Tidemark runs with --dry-run"}
	case a.verdict == writegate.NamespaceNotSelected:
		a.unapplied = report.Cause{Reason: recommendationv1alpha1.ReasonNamespaceNotSelected,
			Message: "not applied: the namespace's labels do not match Tidemark's --namespace-selector"}
	case now.Before(quiet):
		a.changes = quiet
		a.unapplied = report.Cause{Reason: recommendationv1alpha1.ReasonOtherController, Message: "not applied: the field manager " + autoscalers.DatadogManager +
			" wrote this WPA's status in the last two minutes; Tidemark takes over once Datadog's controller leaves it alone"}
	default:
		a.owning = a.verdict == writegate.Allowed
		if wpa.DeletionTimestamp != nil {
			a.unapplied = report.Cause{Reason: recommendationv1alpha1.ReasonBeingDeleted, Message: "not applied: the WPA is being deleted"}
		} else if wpa.Spec.DryRun {
			a.unapplied = report.Cause{Reason: recommendationv1alpha1.ReasonDryRun, Message: "not applied: spec.dryRun is set"}
		}
	}
	return a
}
