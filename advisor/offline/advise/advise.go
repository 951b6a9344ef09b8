package advise

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

const (
	// atRisk and leastBudget are shares of minutes that are overloaded.
	atRisk, leastBudget = 0.01, 0.001
	// Scales a day, and the cost of a service at risk, may grow by this factor.
	mostGrowth = 1.5
	// fewScales a day are always allowed.
	fewScales = 24
	// leastSaving, as a share of the cost, is worth a change. So is a remedy that takes leastRelief off the overload.
	leastSaving, leastRelief = 0.02, 0.1
	// lowestMinimum survives the loss of one pod.
	lowestMinimum = 2

	// warmup lets the count that a replay starts with fade.
	warmup        = time.Hour
	fewestMinutes = 4 * 60
	hoursPerMonth = 730
)

// Advice is an Item with the runs behind it, which are too large to keep for a fleet.
type Advice struct {
	Item
	// Model is nil where nothing was replayed, and After where nothing is to change.
	Model         *Model
	Before, After []replay.Minute
}

// Advise never fails: a service that it cannot judge gets NoAdvice, with the cause.
func Advise(s *Service, o Options) Advice {
	a := advisor{service: s, options: o}
	a.Item = Item{Namespace: s.Namespace, Target: Reference{s.Target.Kind, s.Target.Name}, Autoscaler: s.Autoscaler, ManagedBy: s.ManagedBy}
	err := s.Problem
	if err == nil {
		err = a.advise()
	}
	if err != nil {
		text := err.Error()
		a.Verdict, a.reasons = NoAdvice, []string{strings.ToUpper(text[:1]) + text[1:] + "."}
		a.After, a.Advised, a.Changes, a.Patch, a.MonthlySaving = nil, nil, nil, nil, 0
	}
	a.Reason = printable.Text(strings.Join(a.reasons, " "))
	return a.Advice
}

// advisor holds the inputs and the result of one call of Advise.
type advisor struct {
	Advice
	service *Service
	options Options
	// today is the score of Before.
	today   replay.Score
	reasons []string
}

func (a *advisor) sayf(format string, args ...any) {
	a.reasons = append(a.reasons, fmt.Sprintf(format, args...))
}

func (a *advisor) advise() error {
	m, err := a.service.Model(a.options)
	if err != nil {
		return err
	}
	if known := m.Demand.Known(); known < fewestMinutes {
		return fmt.Errorf("the history is short: %d minutes, and a saving needs a week", known)
	}
	a.Model, m.Rules.Warmup = m, warmup
	a.Before = replay.Run(m.Subject, m.Demand, m.Rules)
	checked := a.service.check(m, a.Before)
	untrusted := checked.notDemand || checked.unlike
	if untrusted && m.Ran != nil {
		a.Before = m.Ran
	}
	a.describeToday(checked)

	// A stated budget takes the place of both the risk that is tolerated and today's.
	tolerated, budget := atRisk, leastBudget
	if stated := a.options.Budget; stated != nil {
		tolerated, budget = *stated, *stated
	}
	overloaded := a.today.OverloadedShare()
	if a.Verdict = NoAdvice; overloaded > tolerated && !checked.notDemand {
		a.Verdict = AtRisk
		a.sayf("It is overloaded in %.2f%% of minutes.", a.Now.OverloadedPercent)
	}
	switch {
	case m.Subject.Predicts:
		a.sayf("Its forecast decides, within the budget of its ScalingPolicy.")
	case m.OwnMemory && a.Verdict == AtRisk:
		a.sayf("More replicas may not lower a pod's memory; request more, and scale on CPU.")
	case m.OwnMemory && len(checked.doubts) == 0:
		err = a.lowerMinimum(budget)
	case m.OwnMemory:
	case untrusted:
		err = a.liftMaximum()
	case a.Verdict == AtRisk:
		err = a.remedy(budget)
	case len(checked.doubts) > 0:
	case a.options.Budget == nil:
		err = a.save(max(budget, overloaded))
	default:
		err = a.save(budget)
	}
	a.reasons = slices.Concat(a.reasons, checked.doubts, checked.notes)
	a.SettingsChanged = checked.changed
	a.describeMinimum()
	return err
}

func (a *advisor) save(budget float64) error {
	limits := a.limits(budget)
	limits.ReplicaHours = (1 - leastSaving) * a.today.ReplicaHours
	// A higher minimum saves only while the load keeps its level, and costs more once that falls.
	today := a.Model.Subject.Settings()
	limits.Minimums = slices.DeleteFunc(limits.Minimums, func(minimum int32) bool { return minimum > today.Min })
	search, err := a.search(limits, a.fewest())
	if err != nil {
		return err
	}
	best := a.keepFewest(search, search.Best(limits))
	saved := 1 - best.ReplicaHours/a.today.ReplicaHours
	if !limits.Hold(best) {
		a.Verdict = Keep
		a.sayf("No settings save %.0f%% and keep overload within %.2g%% of minutes, should a replica carry %.3g%% less than thought.", 100*leastSaving, 100*budget, 100*a.options.Headroom)
		return a.tryForecast(today, limits)
	}
	a.Verdict = Save
	if a.Autoscaler == nil {
		a.sayf("It has no autoscaler. An HPA on CPU takes %.0f%% fewer replica-hours; check that memory and anything else allow as few as %d replicas.", 100*saved, best.Min)
	} else {
		a.sayf("It takes %.0f%% fewer replica-hours, and keeps overload within %.2g%% of minutes even if a replica carries %.3g%% less.", 100*saved, 100*budget, 100*a.options.Headroom)
	}
	if kept := best.Settings; a.Autoscaler != nil && best.Min < today.Min {
		kept.Min = today.Min
		share := a.monthly(min(search.Try(kept).ReplicaHours, a.today.ReplicaHours) - best.ReplicaHours)
		a.Minimum = &Minimum{MonthlySaving: max(share, 0)}
	}
	if err := a.propose(best.Settings); err != nil {
		return err
	}
	return a.tryForecast(best.Settings, limits)
}

func (a *advisor) remedy(budget float64) error {
	limits := a.limits(budget)
	limits.ReplicaHours, limits.Remedy = mostGrowth*a.today.ReplicaHours, true
	search, err := a.search(limits, max(a.fewest(), a.Model.Subject.Settings().Min))
	if err != nil {
		return err
	}
	best := search.Best(limits)
	if best.ReplicaHours > limits.ReplicaHours || best.EventsPerDay() > limits.EventsPerDay || float64(best.Overloaded) > (1-leastRelief)*float64(a.today.Overloaded) {
		a.sayf("No settings help much for half as much again; it needs pods that start sooner, or that request more.")
		return nil
	}
	if a.Autoscaler == nil {
		a.sayf("It has no autoscaler; check that it can run with more replicas.")
	}
	a.sayf("The remedy brings that to %.2f%%, with %+.0f%% replica-hours.", round(100*best.OverloadedShare(), 3), 100*(best.ReplicaHours/a.today.ReplicaHours-1))
	return a.propose(best.Settings)
}

// liftMaximum is the advice that needs no replay: real replicas that often stood at the maximum were held back.
func (a *advisor) liftMaximum() error {
	settings := a.Model.Subject.Settings()
	share := shareOf(a.Model.Ran, func(replicas int32) bool { return replicas == settings.Max })
	if share <= atRisk || settings.Min == settings.Max {
		return nil
	}
	a.Verdict = AtRisk
	a.sayf("It stood at its maximum of %d in %.0f%% of minutes. What a higher one costs is unknown.", settings.Max, 100*share)
	settings.Max = int32(min(math.Ceil(mostGrowth*float64(settings.Max)), math.MaxInt32))
	return a.write(settings)
}

// propose gives some settings with their outcome.
func (a *advisor) propose(settings replay.Settings) error {
	m := a.Model
	a.After = replay.Run(m.Subject.With(settings), m.Demand, m.Rules)
	score := replay.Evaluate(a.After, m.Demand, m.Rules)
	a.Advised, a.MonthlySaving = a.outcome(score, a.After), a.monthly(a.today.ReplicaHours-score.ReplicaHours)
	if a.Verdict == AtRisk { // which may have doubts, and so counts no saving
		a.MonthlySaving = min(a.MonthlySaving, 0)
	}
	if a.MonthlyCost == 0 && a.options.CoreHourPrice > 0 {
		a.sayf("Its pods request nothing, so it has no price.")
	}
	return a.write(settings)
}

// write sets the changes and the patch.
func (a *advisor) write(settings replay.Settings) (err error) {
	subject := a.Model.Subject
	before := subject.Fields(subject.Settings())
	for i, field := range subject.Fields(settings) {
		switch change := (Change{field.Name, before[i].String(), field.String()}); {
		case a.Autoscaler == nil:
			a.Changes = append(a.Changes, Change{Field: change.Field, To: change.To})
		case change.From != change.To:
			a.Changes = append(a.Changes, change)
		}
	}
	if a.Autoscaler != nil {
		a.Patch, err = subject.Patch(settings)
	} else if subject, err = load.NewHPA(a.Namespace, a.service.Target, settings); err == nil {
		a.Patch = subject.Object.Object
	}
	return err
}
