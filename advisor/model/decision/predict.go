package decision

import (
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// When no newer minute arrives, a forecast may remove replicas for outlookFresh
// beyond its lag, and is used at all for outlookLife.
const (
	outlookFresh = 3 * time.Minute
	outlookLife  = 10 * time.Minute
)

// Prediction says whether the forecast or the watermarks make the proposal.
type Prediction struct {
	InForce bool
	State   forecast.State
	// Outlook is nil while there is none.
	Outlook *forecast.Outlook
}

// The states that only a decision can tell.
const (
	Outdated    forecast.State = "Outdated"
	Unsupported forecast.State = "Unsupported"
)

// CanPredict reports whether the policy has one metric, of total demand.
func (p *Policy) CanPredict() bool {
	return p.Average && len(p.Metrics) == 1 && p.Metrics[0].Source == External
}

// Predicts reports whether a forecast may make the proposal.
func (p *Policy) Predicts() bool { return p.Predictive != nil && p.Predictive.Apply && p.CanPredict() }

// ForecastGoal returns the goal of a predictive policy's model. A zero that may
// not remove replicas must not teach it that demand has gone.
func (p *Policy) ForecastGoal(stated forecast.Goal) forecast.Goal {
	stated.DistrustZero = !p.TolerateZero
	return stated
}

func (d *decider) readOutlook() {
	if d.policy.Predictive == nil {
		return
	}
	outlook := d.seen.Outlook
	d.Prediction = &Prediction{Outlook: outlook}
	switch {
	case !d.policy.CanPredict():
		d.Prediction.State, d.Prediction.Outlook = Unsupported, nil
	case outlook == nil:
		d.Prediction.State = forecast.Learning
	case outlook.State == forecast.Ready && d.reached(outlook.Through.Add(outlook.Lag+outlookLife)):
		d.Prediction.State = Outdated
	default:
		d.Prediction.State = outlook.State
	}
	d.Prediction.InForce = d.policy.Predictive.Apply && d.Prediction.State == forecast.Ready
}

func (d *decider) predicting() bool { return d.Prediction != nil && d.Prediction.InForce }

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

func (d *decider) outlookIsLate() bool {
	return d.reached(d.seen.Outlook.Through.Add(d.seen.Outlook.Lag + outlookFresh))
}

func (d *decider) outlookIsPassedBy(sample Sample) bool {
	return d.neededFor(sample.Value) > d.seen.Outlook.Replicas
}

func (d *decider) neededFor(demand float64) int32 {
	return quotient{demand, 1, 1, d.policy.Predictive.Capacity}.ceil()
}

func (d *decider) describeOutlook(metric Metric, sample Sample) string {
	goal, outlook := d.policy.Predictive, d.seen.Outlook
	reading := metric.Name + " is " + figure.Format(sample.Value) + " in all"
	switch {
	case d.outlookIsPassedBy(sample):
		return reading + ", more than was forecast, and a replica carries " + figure.Format(goal.Capacity)
	case d.Proposals[0].Position == Unknown:
		return reading + "; no scale down while the forecast has had no value since " + clock(outlook.Through)
	}
	message := fmt.Sprintf("%s; the forecast provides for %s within %s, at %s a replica and a %s%% overload budget",
		reading, figure.Format(outlook.Demand), goal.Startup+outlook.Lag, figure.Format(goal.Capacity), figure.Format(100*goal.Budget))
	if outlook.Replicas > max(1, d.neededFor(outlook.Demand)) {
		message += fmt.Sprintf(", and keeps %d replicas until the dip has lasted", outlook.Replicas)
	}
	return message
}
