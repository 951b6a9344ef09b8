package hpa

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// Reasons of the steps of a Request, besides those of decision.AtLeast.
const (
	NoSafetyNet     decision.Reason = "NoSafetyNet"
	PassesTolerance decision.Reason = "PassesTolerance"
	CountKept       decision.Reason = "CountKept"
)

// kedaSuffix ends the name that KEDA gives to a metrics-api trigger which reads a
// list of external metrics. The HPA does not show the trigger's URL.
const kedaSuffix = "-metric-api-items-0-value"

// IsPolicy reports whether the metric is the count that some ScalingPolicy wants.
func (m Metric) IsPolicy() bool {
	return m.Type == autoscalingv2.ExternalMetricSourceType &&
		(metricname.IsPolicy(m.Name) || metricname.IsKEDAs(m.Selector) && strings.HasSuffix(m.Name, kedaSuffix))
}

// IsTotal reports whether the metric is an External one that the controller shares among the pods.
func (m Metric) IsTotal() bool {
	return m.Type == autoscalingv2.ExternalMetricSourceType && m.TargetType == autoscalingv2.AverageValueMetricType
}

// CountsReplicas reports whether the controller takes the metric's value for a replica count.
func (m Metric) CountsReplicas() bool { return m.IsTotal() && m.Target == 1000 }

// MetricFor returns the metric by which an HPA follows a ScalingPolicy.
func MetricFor(policy string) Metric {
	return Metric{Type: autoscalingv2.ExternalMetricSourceType, Name: metricname.PolicyPrefix + policy, TargetType: autoscalingv2.AverageValueMetricType, Target: 1000}
}

// PolicyMetric returns the index of the metric that reads a ScalingPolicy, or -1.
func (p *Policy) PolicyMetric(policy string) int {
	return slices.IndexFunc(p.Metrics, func(m Metric) bool {
		named, direct := metricname.Policy(m.Name)
		return m.IsPolicy() && (named == policy || !direct)
	})
}

// Follows reports whether the HPA has at least the replicas that a ScalingPolicy asks for.
func (p *Policy) Follows(policy string) bool {
	index := p.PolicyMetric(policy)
	return index >= 0 && p.Metrics[index].CountsReplicas()
}

// HasSafetyNet reports whether the HPA has a metric of its own.
func (p *Policy) HasSafetyNet() bool {
	return slices.ContainsFunc(p.Metrics, func(m Metric) bool { return !m.IsPolicy() })
}

// Passing returns the least value that has the controller ask for the wanted count or more, when so
// many pods exist. Within its tolerance it would ask for those pods, and a rise of a tenth would be lost.
func (p *Policy) Passing(wanted, pods int32) int32 {
	if wanted <= pods || pods <= 0 {
		return wanted
	}
	value := max(float64(wanted), math.Floor(float64(pods)*(1+p.Up.Tolerance)))
	if value/float64(pods) <= 1+p.Up.Tolerance {
		value++
	}
	return roundUp(value)
}

// Extension is a ScalingPolicy as it applies to an HPA, with what can be seen for it.
type Extension struct {
	Controls decision.Controls
	// Demand names what is forecast, and Sample is its total. Without a name, nothing can be.
	Demand       string
	Sample       decision.Sample
	TolerateZero bool
	// Loading is true until the forecast has had its chance to read history.
	Loading bool
	// Own has an entry for each of the HPA's metrics, of which only the failure counts. It may be nil.
	Own []decision.Sample
	// Seen is complete but for its Samples.
	Seen decision.Observation
	// Unwatched is true where Seen has only the count in the HPA's status, and not the pods that exist.
	Unwatched bool
}

// Request is what a ScalingPolicy asks of an HPA. Recommended is the count that it wants at least.
type Request struct {
	decision.Decision
	// Value is what to serve for that, unless there is a Refusal, which keeps the HPA from scaling down.
	Value   int32
	Refusal string
}

// Request decides what the HPA is to be asked for, and returns the history for the next time.
func (p *Policy) Request(e Extension, past decision.History, now time.Time) (Request, decision.History) {
	r, next := p.want(e, past, now)
	wanted, pods := r.Recommended, e.Seen.StatusReplicas
	// keeps reports whether a higher count would be asked for too, once the HPA had gone there.
	keeps := func(count int32) bool {
		e.Seen.Replicas = count
		then, _ := p.want(e, past, now)
		return then.Recommended >= count
	}
	// Within its tolerance the controller asks for the pods that exist. A rollout keeps those above or
	// below the count, so a count that is held would follow them, further in every pass.
	switch r.Value = p.Passing(wanted, pods); {
	case wanted != r.Current:
		if r.Value > wanted {
			r.step(PassesTolerance, r.Value, fmt.Sprintf("the HPA would ignore %d, which is within its tolerance of the %d pods that exist", wanted, pods))
			r.Recommended = wanted
		}
	case e.Unwatched && wanted > 0 && keeps(max(p.Max, wanted+1)):
		r.refuse("Tidemark does not watch the target's pods")
	case r.Value > wanted, pods > wanted && float64(wanted)/float64(pods) >= 1-p.Down.Tolerance && keeps(pods):
		r.refuse(fmt.Sprintf("%d pods exist for %d replicas, as in a rollout", pods, wanted))
	}
	return r, next
}

// want is Request without a value.
func (p *Policy) want(e Extension, past decision.History, now time.Time) (Request, decision.History) {
	policy, seen := decision.Policy{Max: p.Max, Average: true, Modulo: 1, TolerateZero: e.TolerateZero, Controls: e.Controls}, e.Seen
	applies := e.Controls.Predictive != nil && e.Controls.Predictive.Apply
	if e.Demand != "" {
		if !applies { // advice must not bring on the fallback
			e.Sample = decision.Sample{HasValue: true}
		}
		policy.Metrics, seen.Samples = []decision.Metric{{Name: e.Demand}}, []decision.Sample{e.Sample}
	}
	for i, sample := range e.Own {
		policy.Metrics, seen.Samples = append(policy.Metrics, decision.Metric{Name: p.Metrics[i].Label(), Source: decision.Resource}), append(seen.Samples, sample)
	}
	var r Request
	r.Decision, past = decision.AtLeast(policy, seen, past, now)

	switch {
	case applies && r.Prediction.InForce || r.Recommended >= r.Current:
	case applies && e.Loading && r.Prediction.State == forecast.Learning:
		r.step(decision.ForecastAwaited, r.Current, "no scale down until the forecast has loaded its history")
	case !p.HasSafetyNet() && (applies || len(e.Controls.Schedules) == 0): // schedules alone may be meant to drive it
		r.step(NoSafetyNet, r.Current, "no scale down while no forecast is in force, as the HPA has no metric of its own")
	}
	return r, past
}

// Running is the state of the workload under an HPA that follows the request, for the forecast's audit.
func (r *Request) Running(p *Policy) forecast.Running {
	running := forecast.Running{Replicas: r.Current, Ready: r.Ready}
	switch {
	case r.Current >= p.Max:
		running.HeldBy = string(decision.TooManyReplicas)
	case r.Recommended < r.Proposed:
		running.HeldBy = string(decision.Paused)
	default:
		running.Following = r.Prediction != nil && r.Prediction.InForce
	}
	return running
}

func (r *Request) step(reason decision.Reason, to int32, message string) {
	if r.Deciding().Reason == decision.NothingWanted {
		r.Steps = nil
	}
	r.Steps, r.Recommended = append(r.Steps, decision.Step{Reason: reason, From: r.Recommended, To: to, Message: message}), to
}

func (r *Request) refuse(cause string) {
	r.Refusal = cause + ", and no value would keep the count; a failing metric does"
	r.step(CountKept, r.Current, r.Refusal)
}
