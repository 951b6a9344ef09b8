package decision

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// When no newer minute arrives, a forecast may remove replicas for outlookFresh
// beyond its lag, and is used at all for outlookLife.
const (
	outlookFresh = 3 * time.Minute
	outlookLife  = 10 * time.Minute
)

// CapacityDoubt is how many times the autoscaler's own idea of a full replica a capacity may
// be. Beyond that it is probably in another unit, and would shrink the workload to a fraction.
const CapacityDoubt = 4

// Prediction says whether the forecast or the watermarks make the proposal.
type Prediction struct {
	InForce bool
	State   forecast.State
	// Outlook is nil while there is none.
	Outlook *forecast.Outlook
	// Metric is the policy's DemandMetric.
	Metric int
	// Basis has the stated figures, or else the measured ones.
	forecast.Basis
	// Expected is the high watermark or the CPU request that the capacity was compared with.
	Expected float64
}

// The states that only a decision can tell.
const (
	Outdated        forecast.State = "Outdated"
	Unsupported     forecast.State = "Unsupported"
	CapacityDoubted forecast.State = "CapacityDoubted"
)

// ReportsCPU reports whether Datadog tags the CPU of a kind of workload with its name.
func ReportsCPU(apiVersion, kind string) bool {
	return (apiVersion == "" || strings.HasPrefix(apiVersion, "apps/")) && (strings.EqualFold(kind, "Deployment") || strings.EqualFold(kind, "StatefulSet"))
}

// DemandMetric returns the index of the metric whose watermarks a forecast replaces: the first External
// total, or else the pods' CPU. With -1, the forecast is of CPU, and proposes beside all the metrics.
func (p *Policy) DemandMetric() int {
	if !p.Average {
		return -1
	}
	if total := slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Source == External }); total >= 0 || !p.CPUReported {
		return total
	}
	return slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Source == Resource && m.Name == string(corev1.ResourceCPU) })
}

// CanPredict reports whether there is a demand to forecast.
func (p *Policy) CanPredict() bool {
	return p.CPUReported && len(p.Metrics) > 0 || p.DemandMetric() >= 0
}

// Predicts reports whether a forecast may replace a metric's watermarks.
func (p *Policy) Predicts() bool {
	return p.Predictive != nil && p.Predictive.Apply && p.DemandMetric() >= 0
}

// Predict returns the state of a forecast, whatever its age. It is nil unless the policy is predictive.
func (p *Policy) Predict(outlook *forecast.Outlook, measured *forecast.Basis) *Prediction {
	if p.Predictive == nil {
		return nil
	}
	made := &Prediction{Outlook: outlook, Metric: p.DemandMetric()}
	if measured != nil {
		made.Basis = *measured
	}
	if stated := p.Predictive.Capacity; stated > 0 {
		made.Capacity, made.CapacityFrom = stated, measure.Stated
	}
	if !p.Predictive.MeasuresStartup {
		made.Startup, made.StartupFrom = p.Predictive.Startup, measure.Stated
	}
	if made.Metric >= 0 {
		made.Expected = p.Metrics[made.Metric].High
	}
	if made.OfCPU {
		made.Expected = max(made.Expected, made.CPURequest)
	}
	switch {
	case !p.CanPredict():
		made.State, made.Outlook = Unsupported, nil
	case made.Expected > 0 && made.Capacity > CapacityDoubt*made.Expected:
		made.State = CapacityDoubted
	case outlook == nil || made.Capacity == 0:
		made.State = forecast.Learning
	default:
		made.State = outlook.State
	}
	return made
}

func (d *decider) readOutlook() {
	if d.policy.Predictive == nil {
		return
	}
	made := d.policy.Predict(d.seen.Outlook, d.seen.Basis)
	if made.State == forecast.Ready && d.outlookHasExpired() {
		made.State = Outdated
	}
	d.Prediction, made.InForce = made, d.policy.Predictive.Apply && made.State == forecast.Ready
}

func (d *decider) predicting() bool { return d.Prediction != nil && d.Prediction.InForce }

// Replaces reports whether the forecast stands in for a metric's watermarks. p may be nil.
func (p *Prediction) Replaces(metric int) bool { return p != nil && p.InForce && p.Metric == metric }

// proposeOutlook lets a forecast that replaces no metric raise the proposal.
func (d *decider) proposeOutlook() {
	if !d.Prediction.Replaces(-1) {
		return
	}
	if replicas := d.roundUp(d.seen.Outlook.Replicas); replicas > d.Proposed {
		d.Proposed, d.Above = replicas, d.Above || replicas > d.Current
		d.step(Forecast, replicas, "in cores of CPU, "+d.describeProvision(""))
	}
}

// Running is the state of the workload after this decision, for the forecast's audit.
// applied is false for a decision that is only advice.
func (d *Decision) Running(ready int32, applied bool) forecast.Running {
	running := forecast.Running{Replicas: d.Current, Ready: ready, Following: applied && d.Prediction != nil && d.Prediction.InForce}
	if applied {
		running.Replicas = d.Recommended
	}
	if reason := d.Deciding().Reason; d.Recommended < d.Proposed || d.Unusable != nil {
		running.HeldBy = string(reason)
		running.Following = running.Following && (reason == ScaleUpLimit || reason == BackoffUpscale || reason == UpscaleDelay)
	} else if running.Replicas < d.Recommended {
		running.HeldBy = NotApplied
	}
	return running
}

// NotApplied is the cause of an overload for which a scale was decided, but not made.
const NotApplied = "NotApplied"

// fromOutlook never asks for less than the newest value needs, which the
// forecast may be a minute from seeing. Until it has, it removes no replicas:
// what a value needs has no headroom in it.
func (d *decider) fromOutlook(sample Sample) Proposal {
	proposal := Proposal{Reason: Forecast, Position: Within, Usage: d.perPod(sample.Value), HasUsage: true}
	proposal.Replicas = d.roundUp(max(1, d.seen.Outlook.Replicas, d.neededFor(sample.Value)))
	switch {
	case proposal.Replicas > d.Current:
		proposal.Position = Above
	case sample.Value == 0 && !d.policy.TolerateZero:
		proposal.Replicas, proposal.Reason, proposal.Position = d.Current, ZeroDistrusted, Unknown
	case proposal.Replicas < d.Current && (d.outlookIsLate() || d.outlookIsPassedBy(sample)):
		proposal.Replicas, proposal.Position = d.Current, Unknown
	case proposal.Replicas < d.Current:
		proposal.Position = Below
		if proposal.Replicas = min(d.roundUp(d.atPeak(proposal.Replicas, sample)), d.Current); proposal.Replicas == d.Current {
			proposal.Reason = ValueUnsettled
		}
	}
	return proposal
}

// atPeak is what a forecast would be, had it not learned a fall that may yet prove to be late data.
func (d *decider) atPeak(replicas int32, sample Sample) int32 {
	if sample.Peak <= sample.Value {
		return replicas
	}
	return max(quotient{sample.Peak, replicas, 1, sample.Value}.floor(), d.neededFor(sample.Peak))
}

func (d *decider) outlookHasExpired() bool {
	return d.reached(d.seen.Outlook.Through.Add(d.seen.Outlook.Lag + outlookLife))
}

func (d *decider) outlookIsLate() bool {
	return d.reached(d.seen.Outlook.Through.Add(d.seen.Outlook.Lag + outlookFresh))
}

func (d *decider) outlookIsPassedBy(sample Sample) bool {
	return d.neededFor(sample.Value) > d.seen.Outlook.Replicas
}

func (d *decider) neededFor(demand float64) int32 {
	return quotient{demand, 1, 1, d.Prediction.Capacity}.ceil()
}

func (d *decider) describeOutlook(metric Metric, sample Sample, proposal Proposal) string {
	reading := metric.Name + " is " + metric.Suffix.Format(sample.Value) + " in total"
	switch {
	case d.outlookIsPassedBy(sample):
		return reading + ", more than was forecast, and a replica carries " + metric.Suffix.Format(d.Prediction.Capacity)
	case proposal.Position == Unknown:
		return reading + "; no scale down while the forecast has had no value since " + clock(d.seen.Outlook.Through)
	}
	return reading + "; " + d.describeProvision(metric.Suffix)
}

func (d *decider) describeProvision(suffix figure.Suffix) string {
	outlook := d.seen.Outlook
	message := fmt.Sprintf("the forecast plans for a demand of %s within %s, at %s a replica and a %s%% overload budget",
		suffix.Format(outlook.Demand), d.Prediction.Startup+outlook.Lag, suffix.Format(d.Prediction.Capacity), figure.Format(100*d.policy.Predictive.Budget))
	if outlook.Replicas > max(1, d.neededFor(outlook.Demand)) {
		message += fmt.Sprintf(", and keeps %d replicas until the dip has lasted", outlook.Replicas)
	}
	return message
}
