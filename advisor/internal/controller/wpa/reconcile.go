package wpa

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
)

// Reconcile makes and applies one decision. It returns when to make the next if nothing else changes.
func (c *Controller) Reconcile(ctx context.Context, ref autoscaler.Ref) (recheck time.Time, err error) {
	wpa, exists := c.inputs.Autoscalers.WPAs.Get(ref.Namespace, ref.Name)
	if !exists {
		c.inputs.Leave(ref)
		c.records.drop(ref)
		return time.Time{}, nil
	}
	record := c.records.obtain(wpa)
	e := c.evaluate(wpa, c.follow(ctx, wpa, record), record.load())

	acting := e.authority.owning && wpa.DeletionTimestamp == nil
	switch {
	case acting:
		e.memory.announced = ""
		err = c.act(ctx, e, record)
	case e.authority.owning:
		err = c.removeDatadogFinalizer(ctx, wpa)
	default:
		c.announceNotActing(ctx, e)
	}
	earlier, latest := e.memory.latest, e.report()
	// A status with a value missing would be replaced within moments.
	if acting && (!e.awaiting() || e.scaled) {
		c.render(ctx, e, latest)
	}
	e.memory.latest = latest
	record.save(e.memory)
	c.listener(earlier, latest)
	c.noteRunning(e)
	c.followAdvice(ctx, e, record)
	c.queueStatus(e, record)
	c.awaitRoom(e)

	if !e.expires.IsZero() { // a value is still good at that very moment
		recheck = e.expires.Add(time.Millisecond)
	}
	recheck = decision.Earlier(recheck, e.memory.fight.ends(e.now))
	return decision.Earlier(recheck, decision.Earlier(latest.StatusChanges(), e.authority.changes)), err
}

// render updates the status in memory, and tells of new trouble.
func (c *Controller) render(ctx context.Context, e *evaluation, latest *report.Report) {
	status := latest.Status(e.memory.status)
	for _, event := range report.Warnings(e.memory.status, &status) {
		c.emit(ctx, e.wpa, event)
	}
	e.memory.status = &status
}

func (c *Controller) queueStatus(e *evaluation, record *wpaRecord) {
	switch stored, _ := record.stored(e.wpa); {
	case !e.authority.owning:
	case !report.SameState(stored, e.memory.status):
		c.config.Statuses.Now(c, e.wpa.Ref().NamespacedName())
	case !report.SameWording(stored, e.memory.status) || !equality.Semantic.DeepEqual(stored, e.memory.status):
		c.config.Statuses.Eventually(c, e.wpa.Ref().NamespacedName())
	}
}

func (c *Controller) announceNotActing(ctx context.Context, e *evaluation) {
	cause := e.authority.unapplied
	if e.authority.verdict == writegate.Allowed && e.memory.announced != cause.Reason {
		e.memory.announced = cause.Reason
		c.emit(ctx, e.wpa, report.Event{Type: corev1.EventTypeWarning, Reason: string(cause.Reason), Message: cause.Message})
	}
}

// emit records an event, and logs it with the WPA's own attributes.
func (c *Controller) emit(ctx context.Context, wpa *autoscalers.WPA, event report.Event, logged ...any) {
	klog.FromContext(ctx).WithValues(wpa.Settings.LogAttributes...).
		Info(event.Reason, append([]any{"wpa", klog.KObj(wpa), "detail", event.Message}, logged...)...)
	c.config.Events.Event(&corev1.ObjectReference{
		APIVersion: wpav1alpha1.GroupVersion.String(), Kind: wpav1alpha1.Kind, Namespace: wpa.Namespace, Name: wpa.Name, UID: wpa.UID,
	}, event.Type, event.Reason, event.Message)
}
