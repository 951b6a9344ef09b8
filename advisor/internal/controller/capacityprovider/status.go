package capacityprovider

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// A quiet group shows each change of a figure at once, and a busy one four a minute.
const (
	figuresEvery = 15 * time.Second
	figuresBurst = 10
)

// record is what is kept of a CapacityProvider between reviews.
type record struct {
	advice v1alpha1.CapacityProviderStatus
	// atMaxOwed is true while advice.AtMaxReplicas is from an earlier review.
	atMaxOwed  bool
	generation int64
	figures    *rate.Limiter
}

func newRecord(p *provider) record {
	return record{generation: p.Generation, figures: rate.NewLimiter(rate.Every(figuresEvery), figuresBurst)}
}

// isOf is false for the zero record, and for a spec that has changed since.
func (r record) isOf(p *provider) bool { return r.figures != nil && r.generation == p.Generation }

func (c *Controller) recordOf(p *provider) (record, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.records[p.UID]
	return kept, kept.isOf(p)
}

// due returns the status to store, if it is this replica's to write and differs from the stored one.
func (c *Controller) due(p *provider) (status v1alpha1.CapacityProviderStatus, due bool) {
	kept, known := c.recordOf(p)
	// --namespace-selector does not bear on a kind that has no namespace.
	if !known || c.config.Gate.Following() || c.config.Gate.Check(metav1.NamespaceNone) == writegate.DryRun {
		return status, false
	}
	status = kept.advice
	status.Conditions = slices.Clone(p.status.Conditions)
	for _, condition := range kept.advice.Conditions {
		condition.ObservedGeneration, condition.LastTransitionTime = p.Generation, metav1.NewTime(c.config.Clock.Now())
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	return status, !equality.Semantic.DeepEqual(&p.status, &status)
}

// queueWrite asks for a write if one is due. If it must wait, it returns until when.
func (c *Controller) queueWrite(p *provider) (retry time.Time) {
	status, due := c.due(p)
	if !due {
		return time.Time{}
	}
	name, now := types.NamespacedName{Name: p.Name}, c.config.Clock.Now()
	switch kept, known := c.recordOf(p); {
	case !known:
	case !sameAdvice(&p.status, &status):
		c.config.Statuses.Now(c, name)
	case kept.figures.AllowN(now, 1):
		c.config.Statuses.Eventually(c, name)
	default:
		return now.Add(figuresEvery)
	}
	return time.Time{}
}

// sameAdvice is true if only figures differ, and no node that was named for removal is now wanted.
func sameAdvice(stored, next *v1alpha1.CapacityProviderStatus) bool {
	same := slices.EqualFunc(stored.Conditions, next.Conditions, func(a, b metav1.Condition) bool {
		return a.Status == b.Status && a.Reason == b.Reason && a.ObservedGeneration == b.ObservedGeneration
	})
	if !same || stored.ScaleIn == nil || next.ScaleIn == nil {
		return same
	}
	return !slices.ContainsFunc(stored.ScaleIn.RemovableNodes, func(node string) bool { return !slices.Contains(next.ScaleIn.RemovableNodes, node) })
}

// WriteStatus implements statusqueue.Writer.
func (c *Controller) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	p, exists := c.providers.Get("", name.Name)
	if !exists {
		return nil
	}
	status, due := c.due(p)
	if !due {
		return nil
	}
	_, err := statusqueue.ReplaceStatus(ctx, c.config.Dynamic.Resource(v1alpha1.CapacityProviderResource), p.Name, p.ResourceVersion, status)
	return err
}
