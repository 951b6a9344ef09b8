// Package scalewatch adds to the history the scales that Tidemark does not make:
// those of HPAs, of people and of other programs. It sends no request.
package scalewatch

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/scalehistory"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

// Config is what a Watcher works with.
type Config struct {
	Inputs *input.Inputs
	Gate   *writegate.Gate
	Kube   kubernetes.Interface
	// Namespace is the home of Tidemark's own state.
	Namespace string
	Clock     clock.Clock
}

// Watcher runs on every replica, so that a new leader has what the old one did not store.
type Watcher struct {
	History *scalehistory.History
	inputs  *input.Inputs
	gate    *writegate.Gate
	clock   clock.PassiveClock
	elected wake.Signal
}

// New registers with the inputs and the gate, so call it before either runs.
func New(config Config) *Watcher {
	w := &Watcher{inputs: config.Inputs, gate: config.Gate, clock: config.Clock, elected: wake.NewSignal()}
	w.History = scalehistory.New(scalehistory.Config{
		Kube: config.Kube, Namespace: config.Namespace, Clock: config.Clock, Leading: w.gate.Leading, Living: w.living,
	})
	w.inputs.Workloads.OnRescale(w.targetRescaled)
	w.inputs.Autoscalers.HPAs.OnChange(w.hpaChanged)
	w.inputs.Autoscalers.WPAs.OnChange(func(before, after *autoscalers.WPA) {
		if before != nil && (after == nil || after.UID != before.UID) {
			w.History.Forget(before.UID)
		}
	})
	w.gate.OnChange(func(namespace string) {
		if namespace == "" {
			w.elected.Fire()
		}
	})
	return w
}

// Run looks for missed scales whenever this replica becomes the leader. Call it once the inputs and the history have synced.
func (w *Watcher) Run(ctx context.Context) {
	for {
		if w.gate.Leading() {
			w.History.TakeOver()
			w.catchUp(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-w.elected:
		}
	}
}

// owner is an autoscaler of either kind, which owns a history.
type owner struct {
	uid    types.UID
	target workload.Reference
	// manager is the field manager of its own scales. It is empty for one that makes none.
	manager string
}

func owners(wpas []*autoscalers.WPA, hpas []*autoscalers.HPA) (all []owner) {
	for _, wpa := range wpas {
		o := owner{wpa.UID, wpa.Target(), statusqueue.FieldManager}
		if wpa.Spec.DryRun {
			o.manager = ""
		}
		all = append(all, o)
	}
	for _, hpa := range hpas {
		all = append(all, owner{hpa.UID, hpa.Target, controllerOf(hpa)})
	}
	return all
}

// controllerOf goes by who writes the status, since distributions such as k3s rename the program.
func controllerOf(hpa *autoscalers.HPA) string {
	return cmp.Or(hpa.StatusManager, "kube-controller-manager")
}

func (w *Watcher) allOwners() []owner {
	return owners(w.inputs.Autoscalers.WPAs.List(""), w.inputs.Autoscalers.HPAs.List(""))
}

func (w *Watcher) living() map[types.UID]string {
	namespaces := map[types.UID]string{}
	for _, o := range w.allOwners() {
		namespaces[o.uid] = o.target.Namespace
	}
	return namespaces
}

// change leaves out what only an earlier look at the target can tell.
func (o owner) change(target workload.Target) scalehistory.Change {
	change := scalehistory.Change{To: target.Replicas, Manager: target.ReplicasManager, ByOther: o.manager == "" || target.ReplicasManager != o.manager}
	if target.Generation > 0 {
		change.Target, change.GenerationBefore, change.Generation = target.UID, target.Generation-1, target.Generation
	}
	return change
}

// storesSome is false under --dry-run, where no replica ever leads.
func (w *Watcher) storesSome() bool { return w.gate.Leading() || w.gate.Following() }

func (w *Watcher) targetRescaled(before, after workload.Target) {
	wpas, hpas := w.inputs.Autoscalers.WPAsOn(after.Reference()), w.inputs.Autoscalers.HPAsOn(after.Reference())
	if polled := after.Generation == 0; !w.storesSome() || polled && !w.gate.Leading() {
		return // a poll names no writer, so a follower would take the leader's scales for somebody else's
	} else if polled {
		hpas = nil // their status tells
	}
	for _, o := range owners(wpas, hpas) {
		change := o.change(after)
		change.From, change.Ready, change.GenerationBefore = before.Replicas, before.ReadyReplicas, before.Generation
		w.History.Observe(o.uid, change)
	}
}

func (w *Watcher) hpaChanged(before, after *autoscalers.HPA) {
	if before != nil && (after == nil || after.UID != before.UID) {
		w.History.Forget(before.UID)
		before = nil
	}
	if after == nil || after.Invalid != nil || !w.storesSome() {
		return
	}
	if before == nil {
		before = &autoscalers.HPA{}
	}
	scaled := after.Status.ScaledSince(before.Status)
	if from, to, changed := after.Status.ScaledByOtherSince(before.Status); changed && before.Target == after.Target && !w.inputs.Watches(after.Target) {
		// The status dates it alike on every replica, and ahead of the HPA's answer to it.
		seen := after.StatusTime
		if scaled {
			seen = after.Status.LastScale
		}
		w.History.Observe(after.UID, scalehistory.Change{Time: seen, From: from, To: to, ByOther: true})
	}
	// A status from before the HPA's creation was restored from a backup.
	if scaled && !after.Status.LastScale.Before(after.CreationTimestamp.Time) {
		scale := report.Shortened(after.Status.Scale(after.Policy))
		scale.Manager = controllerOf(after)
		w.History.Record(after.UID, scale)
	}
}

// catchUp notes every count first. Reading a fleet's histories takes seconds, in which the new leader already scales.
func (w *Watcher) catchUp(ctx context.Context) {
	present := map[types.UID]scalehistory.Change{}
	for _, o := range w.allOwners() {
		if target, err := w.inputs.Workloads.Get(o.target); err == nil && target.Generation > 0 {
			change := o.change(target)
			change.Time = w.clock.Now()
			present[o.uid] = change
		}
	}
	for uid, change := range present {
		if ctx.Err() == nil {
			w.History.CatchUp(uid, change)
		}
	}
}
