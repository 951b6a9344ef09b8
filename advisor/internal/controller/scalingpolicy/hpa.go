package scalingpolicy

import (
	"context"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// Request is what a ScalingPolicy asks of its HPA now.
type Request struct {
	hpa.Request
	Policy *autoscalers.Policy
	// Forecast is nil without one.
	Forecast *report.Forecast

	seen    observation
	history decision.History
}

// Findings lists what keeps the HPA from doing as the policy says.
func (r *Request) Findings() []findings.Finding {
	return findings.ExtendedHPA{
		HPA: &r.seen.stock.Policy, Labels: r.seen.stock.Labels, Policy: r.Policy.Name, Controls: &r.Policy.Controls,
		Prediction: r.Prediction, Demand: r.seen.demandMetric,
	}.Findings()
}

// Followed reports whether the HPA reads the count, and takes it for replicas.
func (r *Request) Followed() bool { return r.seen.stock.Policy.Follows(r.Policy.Name) }

// observation is one look at an HPA that has a policy.
type observation struct {
	stock  *autoscalers.HPA
	target hpa.Target
	// known is true without watched where the target's count is that in the HPA's status.
	known, watched bool
	readings       []metrics.Reading
	// demand is nil without a forecast, and demandMetric -1 unless that is of one of the HPA's metrics.
	demand       *input.Demand
	demandMetric int
}

func (c *Controller) observe(stock *autoscalers.HPA, policy *autoscalers.Policy) observation {
	found, target, err := c.config.Inputs.HPATarget(stock)
	seen := observation{stock: stock, target: target, known: err == nil, watched: err == nil, readings: c.config.Inputs.Metrics.ReadHPA(stock), demandMetric: -1}
	if !seen.known && stock.Status.Written && !c.config.Inputs.Watches(stock.Target) {
		seen.target, seen.known = hpa.AllReady(stock.Status.Replicas()), true
	}
	if policy.Controls.Predictive == nil {
		return seen
	}
	demand := &input.Demand{Autoscaler: stock.Ref(), Predictive: policy.Controls.Predictive, Target: found, SkipOwnerCheck: true, TolerateZero: true}
	for i, metric := range stock.Policy.Metrics {
		if metric.IsTotal() && isPolled(metric, seen.readings[i]) {
			demand.Total, demand.OwnTarget = &seen.readings[i], float64(metric.Target)/1000
			seen.demand, seen.demandMetric = demand, i
			return seen
		}
	}
	if decision.ReportsCPU(stock.Target.APIVersion, stock.Target.Kind) {
		seen.demand = demand
	}
	return seen
}

// isPolled reports whether Tidemark keeps a metric of an HPA fresh, as it does only for Datadog's.
func isPolled(metric hpa.Metric, reading metrics.Reading) bool {
	_, liveOnly := reading.Identity()
	return metric.Type == autoscalingv2.ExternalMetricSourceType && !metric.IsPolicy() && !liveOnly &&
		(!metricname.IsKEDAs(metric.Selector) || metricname.IsReference(metric.Name))
}

// Request decides afresh from memory, on any replica, and changes nothing. It returns nil for an HPA that is invalid, or has no policy.
func (c *Controller) Request(stock *autoscalers.HPA) *Request {
	policy := c.view.PolicyFor(stock.Ref())
	if policy.Name == "" || stock.Invalid != nil {
		return nil
	}
	return c.decide(policy, c.observe(stock, policy))
}

func (c *Controller) decide(policy *autoscalers.Policy, seen observation) *Request {
	r := &Request{Policy: policy, seen: seen}
	extension := hpa.Extension{
		Controls: policy.Controls, Own: seen.failures(), Unwatched: !seen.watched,
		Seen: decision.Observation{Replicas: seen.target.Replicas, StatusReplicas: seen.target.StatusReplicas, Pods: decision.Pods{Ready: seen.target.Pods.Serving}},
	}
	if freeze := c.view.Freeze(); freeze.Reason != "" {
		extension.Seen.Holds = []decision.Hold{freeze}
	}
	if seen.demand != nil {
		read := c.config.Inputs.Forecast(seen.demand)
		extension.Sample, _ = read.Reading.Sample()
		extension.Demand, extension.TolerateZero, extension.Seen.Outlook, extension.Seen.Basis = read.Metric, seen.demand.Total != nil, read.Outlook, read.Basis
		// Without a Basis it has yet to be followed, and without a value or a failure, to be fetched.
		extension.Loading = read.Loading || extension.Sample.Failure == "" && (read.Basis == nil || !extension.Sample.HasValue)
		r.Forecast = &report.Forecast{Metric: read.Metric, Seeding: read.Seeding, Overload: read.Overload}
	}
	r.Request, r.history = seen.stock.Policy.Request(extension, c.historyOf(policy), c.config.Clock.Now())
	if !seen.known {
		r.Refusal = "the HPA's target is not found; see `kubectl describe hpa`"
	}
	return r
}

// failures has a sample for each of the HPA's metrics, which says only whether it fails or is awaited.
func (o *observation) failures() []decision.Sample {
	live := hpa.Live{Policy: o.stock.Policy, Status: o.stock.Status, Target: o.target}
	samples := slices.Repeat([]decision.Sample{{HasValue: true}}, len(o.readings))
	for i, metric := range o.stock.Policy.Metrics {
		if isPolled(metric, o.readings[i]) {
			samples[i], _ = o.readings[i].Sample()
		} else if !metric.IsPolicy() {
			samples[i].Failure = live.Failure(i)
		}
	}
	return samples
}

// historyOf goes by the policy's status until this replica has decided, so that a restart does not put a fallback off.
func (c *Controller) historyOf(policy *autoscalers.Policy) decision.History {
	if policy.Autoscaler.Kind != autoscaler.KindHPA {
		return decision.History{}
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	history, decided := c.histories[policy.Autoscaler]
	if stored := policy.Status.FailingSince; stored != nil && !decided && !stored.After(c.config.Clock.Now()) {
		history.FailingSince = stored.Time
	}
	return history
}

func (c *Controller) hpaChanged(ref autoscaler.Ref) {
	if ref.Kind == autoscaler.KindHPA && c.view.PolicyFor(ref).Name != "" {
		c.queue.Add(ref)
	}
}

// followHPA runs on every replica. It teaches the HPA's forecast, and times its failures. It returns when to do so again.
func (c *Controller) followHPA(ctx context.Context, ref autoscaler.Ref) time.Time {
	inputs, policy := c.config.Inputs, c.view.PolicyFor(ref)
	stock, exists := c.view.HPAs.Get(ref.Namespace, ref.Name)
	if !exists || policy.Name == "" {
		inputs.LeaveForecast(ref)
		inputs.Workloads.Leave(ref)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.histories, ref)
		return time.Time{}
	}
	if stock.Invalid != nil {
		return time.Time{}
	}
	seen := c.observe(stock, policy)
	if seen.demand != nil && inputs.Watches(stock.Target) { // no scale is polled for an HPA
		inputs.Workloads.Follow(ctx, ref, stock.Target)
	} else {
		inputs.Workloads.Leave(ref)
	}
	if seen.demand != nil {
		inputs.FollowForecast(seen.demand)
	} else if !policy.Controls.Broken { // what it has learned outlasts a slip in an edit
		inputs.LeaveForecast(ref)
	}
	request := c.decide(policy, seen)
	if seen.known {
		inputs.Forecasts.Note(ref, request.running())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.histories[ref] = request.history
	return request.Recheck
}

// running adds what only the live HPA shows.
func (r *Request) running() forecast.Running {
	stock := r.seen.stock
	running := r.Running(&stock.Policy)
	switch {
	case running.HeldBy != "":
	case stock.Status.Failure.Reason != "":
		running.HeldBy, running.Following = string(hpa.ControllerFailing), false
	case running.Following && !r.Followed():
		running.HeldBy, running.Following = string(findings.PolicyMetricMissing), false
	default:
		running.HeldBy = string(stock.Status.SlowedBy)
	}
	return running
}
