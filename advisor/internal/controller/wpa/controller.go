// Package wpa decides for each WatermarkPodAutoscaler, and acts. A new value, a
// changed object or an expiring window triggers a decision; nothing runs on a period.
package wpa

import (
	"context"
	"time"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/scalehistory"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

const (
	// Workers wait only on the API server, so this is how many scales can be in flight.
	workers      = 16
	writeTimeout = 10 * time.Second
)

// Config is what a Controller works with.
type Config struct {
	Inputs   *input.Inputs
	Metadata metadata.Interface
	Events   record.EventRecorder
	Scales   *scalehistory.History
	Gate     *writegate.Gate
	Statuses *statusqueue.Queue
	Clock    clock.WithTicker
}

// Controller runs on every replica, so that each can explain; the Gate says which may act.
type Controller struct {
	config   Config
	inputs   *input.Inputs
	queue    *controller.Queue
	records  records
	capped   cappedWPAs
	listener func(before, after *report.Report)
}

// New registers with the inputs and the gate, so call it before either runs.
func New(config Config) *Controller {
	c := &Controller{config: config, inputs: config.Inputs, queue: controller.NewQueue("advisor", config.Clock), listener: func(_, _ *report.Report) {}}
	c.inputs.OnChange(func(ref autoscaler.Ref) {
		if ref.Kind == autoscaler.KindWPA {
			c.queue.Add(ref)
		}
	})
	c.inputs.Nodes.OnChange(c.wakeCapped)
	config.Gate.OnChange(func(namespace string) {
		for _, wpa := range c.inputs.Autoscalers.WPAs.List(namespace) {
			c.queue.Add(wpa.Ref())
		}
	})
	return c
}

// OnDecision sets the listener for each decision, which also gets the one before
// it, or nil. It must not block. Call it before Run.
func (c *Controller) OnDecision(listener func(before, after *report.Report)) { c.listener = listener }

// Run works until ctx ends. Call it once the inputs and the gate have synced.
func (c *Controller) Run(ctx context.Context) { c.queue.Run(ctx, workers, c.Reconcile) }

// Explanation is a decision that was made only to be shown.
type Explanation struct {
	*report.Report
	// Readings are by metric.
	Readings []metrics.Reading
	// Workload is zero unless the target was found, and Room nil unless the decision looked at the nodes.
	Workload workload.Target
	Room     *input.Room
}

// Explain decides afresh, by the same function as the controller, and changes nothing.
func (c *Controller) Explain(wpa *autoscalers.WPA) Explanation {
	e := c.evaluate(wpa, c.inputs.Metrics.ReadWPA(wpa), c.records.find(wpa).load())
	return Explanation{e.report(), e.readings, e.target, e.room}
}

// Latest returns the last decision that the controller made for a WPA, or nil.
func (c *Controller) Latest(wpa *autoscalers.WPA) *report.Report {
	return c.records.find(wpa).load().latest
}

// Reports yields each WPA's latest report. A follower yields none, so that
// sums over replicas stay right.
func (c *Controller) Reports(yield func(*report.Report) bool) {
	if c.config.Gate.Following() {
		return
	}
	for _, record := range c.records.all() {
		if latest := record.load().latest; latest != nil && !yield(latest) {
			return
		}
	}
}
