package loop

import (
	"cmp"
	"maps"
	"slices"
	"time"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/capacityprovider"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// OnDemandChange sets the listener for whatever may alter Demand. It must not block. Call it before Run.
func (l *Loop) OnDemandChange(listener func()) {
	l.demandChanged = listener
	l.inventory.OnChange(listener)
	l.view.HPAs.OnChange(func(_, _ *autoscalers.HPA) { listener() })
	l.view.Policies.OnChange(func(_, _ *autoscalers.Policy) { listener() })
	l.view.WPAs.OnChange(func(before, after *autoscalers.WPA) {
		if before == nil || after == nil || before.Generation != after.Generation {
			listener()
		}
	})
	l.config.Provider.OnChange(func(consumer provider.Consumer) {
		if consumer.Kind != consumerWPA {
			listener()
		}
	})
}

// noteDemand tells of a decision that asks for something else than the one before.
func (l *Loop) noteDemand(before, after *report.Report) {
	if before == nil || asked(before) != asked(after) || before.Decision.Max != after.Decision.Max || before.Unapplied != after.Unapplied {
		l.demandChanged()
	}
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

// Demand returns the cluster, and what autoscalers want of it. It reads only memory.
func (l *Loop) Demand() (nodecount.Observation, error) {
	if !l.HasSynced() {
		return nodecount.Observation{}, capacityprovider.ErrAwaited
	}
	snapshot, err := l.inventory.Snapshot()
	if err != nil {
		return nodecount.Observation{}, err
	}
	all, now := wishes{}, l.config.Clock.Now()
	for _, wpa := range l.view.WPAs.List("") {
		if target, err := l.workloads.Get(wpa.Target()); err == nil && wpa.Invalid == nil {
			all.add(target.Reference(), l.wpaWish(wpa, target, now))
		}
	}
	for _, autoscaler := range l.view.HPAs.List("") {
		if autoscaler.Invalid == nil {
			all.add(autoscaler.Target, l.hpaWish(autoscaler))
		}
	}
	sorted := slices.SortedFunc(maps.Values(all), func(a, b nodecount.Wish) int { return cmp.Compare(a.Source, b.Source) })
	return nodecount.Observation{Cluster: snapshot.Cluster, Wishes: sorted}, nil
}

func (l *Loop) wpaWish(wpa *autoscalers.WPA, target workload.Target, now time.Time) nodecount.Wish {
	wish := nodecount.Wish{
		Source: wpav1alpha1.Kind + " " + wpa.Key().String(), Workload: l.workloads.Workload(target, wpa.Settings.SkipOwnerCheck),
		Recommended: target.Replicas,
	}
	switch latest := l.records.find(wpa).load().latest; {
	case latest == nil:
	case latest.Unapplied.Reason != "":
		wish.DryRun = asked(latest)
	default:
		wish.Recommended = max(wish.Recommended, asked(latest))
	}
	// Where only Tidemark stands back, another controller may take the WPA to its maximum.
	if wpa.Spec.DryRun {
		return wish
	}
	wish.Max = wpa.Policy.Max
	for _, schedule := range l.view.PolicyFor(wpa.Key()).Controls.Schedules {
		if active, turns := schedule.At(now); active || !turns.IsZero() { // a big day is often a schedule yet to come
			wish.Max = max(wish.Max, schedule.Min, schedule.Max)
		}
	}
	return wish
}

func (l *Loop) hpaWish(autoscaler *autoscalers.HPA) nodecount.Wish {
	wish := nodecount.Wish{Source: hpa.Kind + " " + autoscaler.Namespace + "/" + autoscaler.Name}
	replicas := l.recommendHPA(autoscaler).Replicas
	if target, err := l.workloads.Get(autoscaler.Target); err == nil {
		// A canary's or a Job's pods may match the selector, but are none of the replicas.
		wish.Workload, wish.Recommended, wish.Max = l.workloads.Workload(target, false), max(target.Replicas, replicas.Recommended), autoscaler.Policy.Max
	} else if replicas.Current > 0 { // it exists, but its pods are not known, so they cannot be taken off later
		wish.Max = autoscaler.Policy.Max - replicas.Current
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
