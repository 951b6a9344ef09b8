package wpa

import (
	"errors"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// evaluation is one decision, with all that went into it and all that it takes to act on it.
type evaluation struct {
	wpa       *autoscalers.WPA
	now       time.Time
	readings  []metrics.Reading
	authority authority
	memory    memory // as the evaluation leaves it
	// target is zero unless it was found. fault says why there is no decision.
	target workload.Target
	fault  report.Cause

	policy   decision.Policy
	samples  []decision.Sample
	decision decision.Decision
	// forecast is nil without one, and serving is set with it.
	forecast *report.Forecast
	serving  int32
	loads    []workload.Load // under scale-in protection
	room     *input.Room     // where a cap was at stake
	// expires is when the first of the samples does.
	expires time.Time
	// scaled is set once the decision has been applied, or a dry run has counted it.
	scaled bool
}

// evaluate observes and decides. It reads only memory, and changes nothing.
func (c *Controller) evaluate(wpa *autoscalers.WPA, readings []metrics.Reading, past memory) *evaluation {
	now := c.config.Clock.Now()
	e := &evaluation{wpa: wpa, now: now, readings: readings, authority: c.authorityOver(wpa, now), memory: past}
	e.memory.recall(wpa, e.authority.owning, now)

	target, err := c.inputs.Workloads.Get(wpa.Target())
	if err == nil {
		e.target = e.memory.see(target, now)
		e.decision = decision.Decision{Current: e.target.Replicas, Proposed: e.target.Replicas, Recommended: e.target.Replicas}
	}
	switch {
	case wpa.Invalid != nil:
		e.fault = report.Cause{Reason: recommendationv1alpha1.ReasonFailedSpecCheck, Message: wpa.Invalid.Error()}
	case errors.Is(err, workload.ErrAwaited):
		e.fault = report.Cause{Reason: recommendationv1alpha1.ReasonTargetAwaited, Message: err.Error()}
	case err != nil:
		e.fault = report.Cause{Reason: recommendationv1alpha1.ReasonFailedGetScale, Message: err.Error()}
	default:
		c.decide(e, c.observe(e))
	}
	if !e.awaiting() {
		e.memory.watchedSince = decision.Earlier(e.memory.watchedSince, now)
		// Nobody is checking that the metrics stay where they were. A fallback only adds, so its time runs on.
		if history := &e.memory.history; !e.decided() {
			history.AboveSince, history.BelowSince, history.IdleSince = time.Time{}, time.Time{}, time.Time{}
		}
	}
	return e
}

func (e *evaluation) decided() bool { return e.fault.Reason == "" }

// awaiting reports whether something needed for a full decision is still on its way.
func (e *evaluation) awaiting() bool {
	return e.fault.Reason == recommendationv1alpha1.ReasonTargetAwaited || e.decision.Awaiting
}

func (c *Controller) observe(e *evaluation) decision.Observation {
	wpa, extension := e.wpa, c.inputs.Autoscalers.PolicyFor(e.wpa.Ref())
	e.policy = wpa.Policy
	e.policy.Controls = extension.Controls

	pods := c.inputs.Workloads.Pods(e.target, wpa.Settings.SkipOwnerCheck)
	states := make([]decision.PodState, len(pods))
	for i, pod := range pods {
		states[i] = pod.State
	}
	e.samples = make([]decision.Sample, len(e.policy.Metrics))
	for i, metric := range e.policy.Metrics {
		e.samples[i] = c.sample(e, i, pods).Checked(metric.Source)
	}
	seen := decision.Observation{
		Replicas: e.target.Replicas, StatusReplicas: e.target.StatusReplicas,
		Pods:    decision.CountPods(states, spec.Seconds(wpa.Spec.ReadinessDelaySeconds), e.now),
		Samples: e.samples, Holds: c.inputs.Autoscalers.Holds(wpa, e.target.Reference()),
	}
	if demand := c.demandOf(wpa, extension, e.readings); demand != nil {
		read := c.inputs.Forecast(demand)
		seen.Outlook, seen.Basis, e.serving = read.Outlook, read.Basis, seen.Pods.Ready-seen.Pods.Starting
		e.forecast = &report.Forecast{Metric: read.Metric, Seeding: read.Seeding, Overload: read.Overload}
	}
	if query := extension.ProtectionQuery; query != "" {
		seen.Protection, e.loads = c.inputs.Metrics.Protection(provider.GroupedQuery{Namespace: wpa.Namespace, Query: query}, e.target, pods)
	}
	return seen
}

func (c *Controller) sample(e *evaluation, metric int, pods []*workload.Pod) decision.Sample {
	switch e.policy.Metrics[metric].Source {
	case decision.Recommender:
		return c.inputs.Metrics.Advice(e.wpa, e.target, e.now)
	case decision.Resource:
		return c.inputs.Metrics.Resource(e.wpa, metric, pods, e.now)
	default:
		sample, expires := e.readings[metric].Sample()
		e.expires = decision.Earlier(e.expires, expires)
		return sample
	}
}

// decide looks at the nodes only where a cap could change the outcome.
func (c *Controller) decide(e *evaluation, seen decision.Observation) {
	past := e.memory.history
	e.decision, e.memory.history = decision.Decide(e.policy, seen, past, e.now)
	if !e.policy.CapToRoom || e.decision.Recommended <= e.decision.Current {
		return
	}
	if e.room = c.inputs.RoomFor(e.target, e.wpa.Settings.SkipOwnerCheck); e.room.Known {
		seen.Room = &decision.Room{Replicas: e.room.Replicas, Message: e.room.Message}
		e.decision, e.memory.history = decision.Decide(e.policy, seen, past, e.now)
	}
}

// report is the evaluation as it stands, for showing. It holds no pod, so it is cheap to keep.
func (e *evaluation) report() *report.Report {
	r := &report.Report{
		Meta: &e.wpa.ObjectMeta, Spec: &e.wpa.Spec, LifecycleControl: e.wpa.Settings.LifecycleControl, Findings: e.wpa.Findings,
		Now: e.now, Target: e.wpa.Spec.ScaleTargetRef, Fault: e.fault, Unapplied: e.authority.unapplied,
		Policy: e.policy, Samples: e.samples, Origins: make([]report.Origin, len(e.samples)), Decision: e.decision, Forecast: e.forecast,
		History: e.memory.history, Totals: e.memory.totals, ScaleError: e.memory.scaleError, Scaled: e.scaled,
	}
	if e.target.Name != "" {
		r.Target = e.target.Reference().CrossVersionObjectReference
	}
	if e.decided() && e.target.Selector == nil {
		r.Findings = append([]findings.Finding{findings.TargetHasNoSelector(r.Target.Kind)}, r.Findings...)
	}
	for i, sample := range e.samples {
		reason := e.readings[i].FailureReason()
		if sample.Failure == decision.NegativeValue {
			reason = provider.ReasonNegative
		}
		r.Origins[i] = report.Origin{Query: e.readings[i].Query(), FailureReason: string(reason)}
	}
	return r
}
