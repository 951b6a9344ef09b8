package loop

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// evaluation is a decision, with what it takes to act on it.
type evaluation struct {
	report.Report
	wpa      *autoscalers.WPA
	standing standing
	memory   memory // as the evaluation leaves it
	target   workload.Target
	loads    []workload.Load // under scale-in protection
	sizing   *sizing         // where a cap was at stake
	// expires is when the first of the values does.
	expires time.Time
}

// evaluate observes and decides. It reads only memory and changes nothing, so
// the Recommendation API calls it too.
func (l *Loop) evaluate(wpa *autoscalers.WPA, past memory) *evaluation {
	now := l.config.Clock.Now()
	e := &evaluation{wpa: wpa, standing: l.standingOn(wpa, now), memory: past}
	e.memory.recall(wpa, e.standing.owning, now)
	e.Report = report.Report{
		Meta: &wpa.ObjectMeta, Spec: &wpa.Spec, LifecycleControl: wpa.Settings.LifecycleControl, Findings: wpa.Findings,
		Now: now, Target: wpa.Spec.ScaleTargetRef, Unapplied: e.standing.unapplied,
	}

	target, err := l.workloads.Get(wpa.Target())
	if err == nil {
		e.target, e.Target = e.memory.see(target, now), target.Reference().CrossVersionObjectReference
		e.Decision = decision.Decision{Current: e.target.Replicas, Proposed: e.target.Replicas, Recommended: e.target.Replicas}
	}
	switch {
	case wpa.Invalid != nil:
		e.Fault = report.Cause{Reason: report.FailedSpecCheck, Message: wpa.Invalid.Error()}
	case errors.Is(err, workload.ErrAwaited):
		e.Fault = report.Cause{Reason: report.TargetAwaited, Message: err.Error()}
	case err != nil:
		e.Fault = report.Cause{Reason: report.FailedGetScale, Message: err.Error()}
	default:
		l.decide(e)
	}
	if !e.Awaiting() {
		e.memory.watchedSince = decision.Earlier(e.memory.watchedSince, now)
		// Nobody is checking that the metrics stay where they were. A fallback only adds, so its time runs on.
		if history := &e.memory.history; e.Fault.Reason != "" {
			history.AboveSince, history.BelowSince, history.IdleSince = time.Time{}, time.Time{}, time.Time{}
		}
	}
	e.reflectMemory()
	return e
}

func (e *evaluation) reflectMemory() {
	e.History, e.Totals, e.ScaleError = e.memory.history, e.memory.totals, e.memory.scaleError
}

func (l *Loop) decide(e *evaluation) {
	wpa, extension := e.wpa, l.view.PolicyFor(e.wpa.Key())
	e.Policy = wpa.Policy
	e.Policy.Controls = extension.Controls

	pods := l.workloads.Pods(e.target, wpa.Settings.SkipOwnerCheck)
	states := make([]decision.PodState, len(pods))
	for i, pod := range pods {
		states[i] = pod.State
	}
	l.readSamples(e, pods)
	seen := decision.Observation{
		Replicas: e.target.Replicas, StatusReplicas: e.target.StatusReplicas,
		Pods:    decision.CountPods(states, spec.Seconds(wpa.Spec.ReadinessDelaySeconds), e.Now),
		Samples: e.Samples, Holds: l.view.Holds(wpa, e.target.Reference()),
	}
	l.readForecast(e, &seen)
	if extension.ProtectionQuery != "" {
		seen.Protection = l.readProtection(e, extension.ProtectionQuery, pods)
	}
	if e.target.Selector == nil {
		e.Findings = append([]findings.Finding{findings.TargetHasNoSelector(e.Target.Kind)}, e.Findings...)
	}
	e.Decision, e.memory.history = l.decideWithinRoom(e, seen)
}

func (l *Loop) readProtection(e *evaluation, query string, pods []*workload.Pod) *decision.Protection {
	reading := l.config.Provider.ReadGrouped(provider.GroupedQuery{Namespace: e.wpa.Namespace, Query: query})
	missing := 0
	e.loads = workload.Loads(pods, func(pod string) (float64, bool) {
		sample, known := reading.Samples[pod]
		if !known || sample.Doubt != 0 && sample.Peak().Value == 0 || sample.Value < 0 {
			missing++
			return 0, false
		}
		return sample.Peak().Value, true
	})
	busy, floor := e.target.Protect(e.loads)
	message := fmt.Sprintf("%d of %d pods are busy", busy, len(e.loads))
	switch {
	case reading.Failure != nil:
		message = "every pod counts as busy while the scaleInProtection query fails: " + reading.Failure.Error()
	case missing > 0:
		message += fmt.Sprintf(", counting %d that the scaleInProtection query gives no settled value for", missing)
	}
	if floor > busy {
		message += ", and a StatefulSet removes its highest ordinals first"
	}
	return &decision.Protection{Floor: floor, Message: message}
}
