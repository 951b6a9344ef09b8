package loop

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
)

// reconcile makes and applies one decision. It returns when to make the next if nothing else changes.
func (l *Loop) reconcile(ctx context.Context, name types.NamespacedName) (recheck time.Time, err error) {
	recheck = l.policies.review(name)
	wpa, exists := l.view.WPAs.Get(name.Namespace, name.Name)
	if !exists {
		l.forget(name)
		return recheck, nil
	}
	record := l.records.obtain(wpa)
	l.subscribe(ctx, wpa, record)
	e := l.evaluate(wpa, record.load())

	switch {
	case !e.standing.owning:
		l.announceStandingBack(ctx, e)
	case wpa.DeletionTimestamp != nil:
		err = l.removeDatadogFinalizer(ctx, wpa)
	default:
		e.memory.announced = ""
		err = l.act(ctx, e, record)
		// A status with a value missing would be replaced within moments.
		if !e.Awaiting() || e.Scaled {
			l.render(ctx, e)
		}
	}
	latest := e.Report // a copy, so that the pods behind e can be collected
	earlier := e.memory.latest
	e.memory.latest = &latest
	record.save(e.memory)
	l.noteDemand(earlier, &latest)
	l.followAdvice(ctx, e, record)
	l.queueStatus(e, record)
	l.awaitRoom(e)

	if !e.expires.IsZero() { // a value is still good at that very moment
		recheck = decision.Earlier(recheck, e.expires.Add(time.Millisecond))
	}
	recheck = decision.Earlier(recheck, e.memory.fight.ends(e.Now))
	return decision.Earlier(recheck, decision.Earlier(e.StatusChanges(), e.standing.changes)), err
}

// render updates the status in memory, and tells of new trouble.
func (l *Loop) render(ctx context.Context, e *evaluation) {
	e.reflectMemory()
	status := e.Status(e.memory.status)
	for _, event := range report.Warnings(e.memory.status, &status) {
		l.emit(ctx, e.wpa, event)
	}
	e.memory.status = &status
}

func (l *Loop) queueStatus(e *evaluation, record *wpaRecord) {
	switch stored, _ := record.stored(e.wpa); {
	case !e.standing.owning:
	case !report.SameState(stored, e.memory.status):
		l.config.Statuses.Now(l, e.wpa.Key())
	case !report.SameWording(stored, e.memory.status) || !equality.Semantic.DeepEqual(stored, e.memory.status):
		l.config.Statuses.Eventually(l, e.wpa.Key())
	}
}

func (l *Loop) announceStandingBack(ctx context.Context, e *evaluation) {
	cause := e.standing.unapplied
	if e.standing.verdict == writegate.Allowed && e.memory.announced != cause.Reason {
		e.memory.announced = cause.Reason
		l.emit(ctx, e.wpa, report.Event{Type: corev1.EventTypeWarning, Reason: string(cause.Reason), Message: cause.Message})
	}
}

// emit records an event, and logs it with the WPA's own attributes.
func (l *Loop) emit(ctx context.Context, wpa *autoscalers.WPA, event report.Event, logged ...any) {
	klog.FromContext(ctx).WithValues(wpa.Settings.LogAttributes...).
		Info(event.Reason, append([]any{"wpa", klog.KObj(wpa), "detail", event.Message}, logged...)...)
	l.config.Events.Event(&corev1.ObjectReference{
		APIVersion: wpav1alpha1.GroupVersion.String(), Kind: wpav1alpha1.Kind, Namespace: wpa.Namespace, Name: wpa.Name, UID: wpa.UID,
	}, event.Type, event.Reason, event.Message)
}
