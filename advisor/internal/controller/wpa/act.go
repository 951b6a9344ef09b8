package wpa

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// repeatGap paces a fight with another writer, which rules that ignore the
// forbidden windows would otherwise wage several times a second.
const repeatGap = 15 * time.Second

var (
	errMarksPending = errors.New("waiting to see the pods' deletion costs")
	errUndone       = errors.New("something else undid a recent scale; stop the target's owner or deployment tool from setting its replicas")
)

// act applies a decision. After an error the WPA is decided again, never just retried.
func (c *Controller) act(ctx context.Context, e *evaluation, record *wpaRecord) error {
	e.memory.fight.observe(e, e.memory.written)
	// A scale that succeeds does not end a fight: it has yet to stand.
	lastingError := ""
	if !e.memory.fight.ends(e.now).IsZero() && !e.wpa.Spec.DryRun {
		lastingError = errUndone.Error()
	}

	decided := &e.decision
	if decided.Recommended == decided.Current {
		e.memory.scaleError = lastingError
		return nil
	}
	if e.wpa.Spec.DryRun {
		// The target stays out of bounds for good, so even a rule that ignores windows counts once in each.
		opens := decided.DownOpens
		if decided.Recommended > decided.Current {
			opens = decided.UpOpens
		}
		if e.memory.scaleError = ""; opens.IsZero() {
			e.memory.history.LastScale = e.now
			c.count(ctx, e)
		}
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := c.scale(ctx, e, record)
	switch {
	case err == nil:
		e.memory.scaleError = lastingError
	case !apierrors.IsConflict(err) && !errors.Is(err, errMarksPending):
		e.memory.scaleError = err.Error()
	}
	return err
}

func (c *Controller) scale(ctx context.Context, e *evaluation, record *wpaRecord) error {
	from, to := e.decision.Current, e.decision.Recommended
	if last := e.memory.written; last.UID == e.target.UID && last.Replicas == to && e.now.Sub(e.memory.history.LastScale) < repeatGap {
		return errUndone
	}
	if err := c.markPods(ctx, e); err != nil {
		return err
	}
	if err := c.writeAhead(ctx, e, record); err != nil {
		return err
	}

	written, err := c.inputs.Workloads.Scale(ctx, e.target, to)
	now := c.config.Clock.Now()
	unconfirmed := errors.Is(err, workload.ErrUnconfirmed)
	if unconfirmed {
		e.memory.suspect = &suspectedScale{from: from, at: now}
	}
	if unconfirmed && to == 0 {
		e.memory.zeroClaimedUntil = now.Add(watchLag)
	}
	// After a refusal, the new look would only bring on the next attempt.
	if err == nil || apierrors.IsConflict(err) {
		c.inputs.Workloads.Refresh(e.wpa.Ref())
	}
	if err != nil {
		return err
	}
	e.memory.written, e.memory.suspect, e.memory.zeroClaimedUntil = written, nil, time.Time{}
	e.memory.fight.scaled(from)
	e.memory.history = e.memory.history.Scaled(to, now)
	if to > from {
		e.memory.totals.ReplicasUp += int64(to - from)
	} else {
		e.memory.totals.ReplicasDown += int64(from - to)
	}
	c.count(ctx, e)
	return nil
}

// markPods has idle pods go first. A maximum holds even where that cannot be done.
func (c *Controller) markPods(ctx context.Context, e *evaluation) error {
	if to := e.decision.Recommended; to == 0 || to > e.decision.Current {
		return nil
	}
	switch marked, err := c.inputs.Workloads.Mark(ctx, e.loads); {
	case err != nil && e.decision.Deciding().Reason != decision.TooManyReplicas:
		return err
	case err == nil && !marked:
		return errMarksPending
	}
	return nil
}

func (c *Controller) count(ctx context.Context, e *evaluation) {
	e.scaled = true
	e.memory.totals.Scales++
	applied := e.report()
	scale := applied.Scale()
	c.config.Scales.Record(e.wpa.UID, scale)
	c.emit(ctx, e.wpa, applied.ScalingEvent(), "scale", scale)
}

// writeAhead makes sure that a crash right after the scale loses nothing.
// status.desiredReplicas must record the last count, so that a restart can detect
// a scale that was not recorded, and the ScaledToZero condition must precede a
// zero. Mostly they do already, and the scale waits for no write.
func (c *Controller) writeAhead(ctx context.Context, e *evaluation, record *wpaRecord) error {
	toZero := e.decision.Recommended == 0
	stored, _ := record.stored(e.wpa)
	if baseline, ok := report.Baseline(stored); ok && baseline == e.decision.Current && !toZero {
		return nil
	}
	e.memory.history.ScaledToZero = e.memory.history.ScaledToZero || toZero
	c.render(ctx, e, e.report())
	record.save(e.memory)
	err := c.writeStatus(ctx, e.wpa.Ref().NamespacedName())
	// Capacity matters more than the record of it.
	if err == nil || (e.decision.Recommended > e.decision.Current && !apierrors.IsConflict(err) && !errors.Is(err, errNotOwning)) {
		return nil
	}
	return fmt.Errorf("the status must be stored before this scale: %w", err)
}
