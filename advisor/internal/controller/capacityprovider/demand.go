package capacityprovider

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// Demand is what all autoscalers together want of the cluster. It reads only memory.
type Demand struct {
	Inputs *input.Inputs
	Clock  clock.PassiveClock
	// HasSynced reports whether every autoscaler is known.
	HasSynced func() bool
	WPAs      WPADecisions
	HPAs      HPADecisions
}

// WPADecisions are those of the WPA controller.
type WPADecisions interface {
	Latest(*autoscalers.WPA) *report.Report
	OnDecision(func(before, after *report.Report))
}

// HPADecisions say what an HPA's own controller would do now.
type HPADecisions interface {
	ForHPA(*autoscalers.HPA) recommendationv1alpha1.Recommendation
}

// OnChange registers a listener for whatever may alter Observe's answer. It must
// not block. Call it before the inputs run.
func (d *Demand) OnChange(listener func()) {
	view := d.Inputs.Autoscalers
	d.Inputs.Nodes.OnChange(listener)
	d.Inputs.OnTargetChange(listener)
	view.HPAs.OnChange(func(_, _ *autoscalers.HPA) { listener() })
	view.Policies.OnChange(func(_, _ *autoscalers.Policy) { listener() })
	view.OnWPASpecChange(func(autoscaler.Ref) { listener() })
	d.Inputs.OnChange(func(ref autoscaler.Ref) {
		if ref.Kind == autoscaler.KindHPA { // a WPA's new values show in its decisions
			listener()
		}
	})
	d.WPAs.OnDecision(func(before, after *report.Report) {
		if before == nil || asked(before) != asked(after) || before.Decision.Max != after.Decision.Max || before.Unapplied != after.Unapplied {
			listener()
		}
	})
}

// asked leaves out a cap at what fits, which would hide the very lack of nodes.
func asked(r *report.Report) int32 {
	// A dry run waits out a window after each scale that it does not make, so its recommendation comes and goes.
	if r.Unapplied.Reason != "" {
		return max(r.Decision.Recommended, min(r.Decision.Proposed, r.Decision.Max))
	}
	for _, step := range r.Decision.Steps {
		if step.Reason == decision.PlacementCap {
			return max(step.From, r.Decision.Recommended)
		}
	}
	return r.Decision.Recommended
}

// Observe returns the cluster, and what autoscalers want of it.
func (d *Demand) Observe() (nodecount.Observation, error) {
	if !d.HasSynced() {
		return nodecount.Observation{}, ErrAwaited
	}
	snapshot, err := d.Inputs.Nodes.Snapshot()
	if err != nil {
		return nodecount.Observation{}, err
	}
	all, now := wishes{}, d.Clock.Now()
	for _, wpa := range d.Inputs.Autoscalers.WPAs.List("") {
		if target, err := d.Inputs.Workloads.Get(wpa.Target()); err == nil && wpa.Invalid == nil {
			all.add(target.Reference(), d.wpaWish(wpa, target, now))
		}
	}
	for _, stock := range d.Inputs.Autoscalers.HPAs.List("") {
		if stock.Invalid == nil {
			all.add(stock.Target, d.hpaWish(stock))
		}
	}
	sorted := slices.SortedFunc(maps.Values(all), func(a, b nodecount.Wish) int { return cmp.Compare(a.Source, b.Source) })
	return nodecount.Observation{Cluster: snapshot.Cluster, Wishes: sorted}, nil
}

func (d *Demand) wpaWish(wpa *autoscalers.WPA, target workload.Target, now time.Time) nodecount.Wish {
	wish := nodecount.Wish{
		Source: wpav1alpha1.Kind + " " + wpa.Ref().NamespacedName().String(), Workload: d.Inputs.Workloads.Workload(target, wpa.Settings.SkipOwnerCheck),
		Recommended: target.Replicas,
	}
	switch latest := d.WPAs.Latest(wpa); {
	case latest == nil:
	case latest.Unapplied.Reason != "":
		wish.DryRun = asked(latest)
	default:
		wish.Recommended = max(wish.Recommended, asked(latest))
	}
	// Where only Tidemark does not act, another controller may take the WPA to its maximum.
	if wpa.Spec.DryRun {
		return wish
	}
	wish.Max = wpa.Policy.Max
	for _, schedule := range d.Inputs.Autoscalers.PolicyFor(wpa.Ref()).Controls.Schedules {
		if active, turns := schedule.At(now); active || !turns.IsZero() { // a big day is often a schedule yet to come
			wish.Max = max(wish.Max, schedule.Ceiling())
		}
	}
	return wish
}

func (d *Demand) hpaWish(stock *autoscalers.HPA) nodecount.Wish {
	wish := nodecount.Wish{Source: hpa.Kind + " " + stock.Namespace + "/" + stock.Name}
	replicas := d.HPAs.ForHPA(stock).Replicas
	if target, err := d.Inputs.Workloads.Get(stock.Target); err == nil {
		// A canary's or a Job's pods may match the selector, but are none of the replicas.
		wish.Workload, wish.Recommended, wish.Max = d.Inputs.Workloads.Workload(target, false), max(target.Replicas, replicas.Recommended), stock.Policy.Max
	} else if replicas.Current > 0 { // it exists, but its pods are not known, so they cannot be taken off later
		wish.Max = stock.Policy.Max - replicas.Current
	}
	return wish
}

// wishes are by target, so that the replicas of one with several autoscalers count once.
type wishes map[string]nodecount.Wish

func (w wishes) add(target workload.Reference, wish nodecount.Wish) {
	if other, shared := w[target.Key()]; shared {
		// The one that asks for most is named, whichever came first.
		if cmp.Or(cmp.Compare(max(other.Recommended, other.DryRun), max(wish.Recommended, wish.DryRun)), cmp.Compare(other.Source, wish.Source)) > 0 {
			wish, other = other, wish
		}
		wish.Recommended, wish.DryRun, wish.Max = max(wish.Recommended, other.Recommended), max(wish.DryRun, other.DryRun), max(wish.Max, other.Max)
	}
	w[target.Key()] = wish
}
