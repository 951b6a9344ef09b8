package tune

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

type report struct {
	Name string `json:"name"`
	scenario.Conditions
	// UnseenFrom starts the history that the search did not see.
	UnseenFrom      time.Time `json:"unseenFrom"`
	BudgetPercent   float64   `json:"budgetPercent"`
	HeadroomPercent float64   `json:"headroomPercent"`
	SettingsTried   int       `json:"settingsTried"`

	Current candidate   `json:"current"`
	Tuned   candidate   `json:"tuned"`
	Curve   []candidate `json:"curve"`
	// BudgetHeld is true if the tuned settings kept the budget on the unseen history.
	BudgetHeld bool   `json:"budgetHeld"`
	Verdict    string `json:"verdict,omitempty"`
	// Patch is nil where no settings keep within the limits.
	Patch load.Object `json:"patch,omitempty"`
	Notes []string    `json:"notes,omitempty"`

	limits replay.Limits
	causes map[string]int
	// closing says how to apply the patch, if that is advisable.
	closing string
}

type candidate struct {
	BudgetPercent float64        `json:"budgetPercent"`
	Settings      load.Object    `json:"settings"`
	Fitted        scenario.Score `json:"fitted"`
	Unseen        scenario.Score `json:"unseen"`
	// WeakenedPercent is the overload on the unseen history, were replicas to lack the headroom.
	WeakenedPercent float64 `json:"unseenOverloadedPercentWithoutHeadroom"`

	fields []load.Field
}

func newReport(s *scenario.Scenario, limits replay.Limits, headroom float64, tuning replay.Tuning) (*report, error) {
	subject := s.Subjects[0]
	describe := func(c replay.Candidate) candidate {
		described := candidate{
			math.Round(c.Budget*1e10) / 1e8, load.Object{}, scenario.NewScore(c.Fitted, tuning.FittedIdeal), scenario.NewScore(c.Unseen, tuning.UnseenIdeal),
			scenario.NewScore(c.Weakened, 0).OverloadedPercent, subject.Fields(c.Settings)[2:], // the bounds stay
		}
		for _, field := range described.fields {
			described.Settings[field.Name] = field.Value
		}
		return described
	}
	r := &report{
		Name: subject.Label, HeadroomPercent: headroom, Conditions: s.Conditions(), UnseenFrom: s.Demand.Time(tuning.Split), SettingsTried: tuning.Tried,
		Current: describe(tuning.Current), Tuned: describe(tuning.Chosen), Curve: []candidate{}, BudgetHeld: tuning.Chosen.Unseen.OverloadedShare() <= limits.Budget,
		Notes: slices.Clone(s.Notes), limits: limits, causes: tuning.Causes,
	}
	r.BudgetPercent = r.Tuned.BudgetPercent
	for _, point := range tuning.Curve {
		r.Curve = append(r.Curve, describe(point))
	}
	if subject.Predicts {
		r.Notes = append(r.Notes, "The forecast is left out of every row. These settings decide only while it is not in force, but their windows and limits also hold it back: check them with backtest.")
	}
	if r.UnseenFrom.Sub(r.From) < 7*24*time.Hour {
		r.Notes = append(r.Notes, "The search saw less than a week, so a busier weekday may be missing from it.")
	}
	if !limits.Allow(tuning.Chosen.Fitted) {
		return r, nil
	}
	if tuning.Doubtful {
		r.Notes = append(r.Notes, fmt.Sprintf("No settings leave the headroom and room for chance, so these are the safest found, and may be far from the cheapest. Raise --budget, or remove what overloads them (%s).", scenario.Causes(r.causes)))
	}
	if limits.Allow(tuning.Current.Fitted) && r.Current.Fitted.ReplicaHours < r.Tuned.Fitted.ReplicaHours {
		r.Notes = append(r.Notes, "The current settings kept the budget on the fitted history for less, but with too little headroom or room for chance, or with more scale events or a band that can flap.")
	}
	if limits.EventsPerDay == 0 && r.Tuned.Fitted.ScaleEvents > 2*r.Current.Fitted.ScaleEvents {
		r.Notes = append(r.Notes, "These settings scale over twice as often as the current ones. --max-events trades cost for calm.")
	}
	r.Verdict = r.verdict()
	var err error
	switch r.Patch, err = subject.Patch(tuning.Chosen.Settings); {
	case err != nil:
	case !r.BudgetHeld:
		r.closing = "These settings are not advised.\n"
	case tuning.Chosen.Settings == tuning.Current.Settings:
		r.closing = "The current settings are the best that were found.\n"
	default:
		r.closing, err = s.HowToApply(subject, r.Patch)
	}
	return r, err
}

// verdict uses only the unseen history, since scores on the fitted history are optimistic.
func (r *report) verdict() string {
	tuned, current := r.Tuned.Unseen, r.Current.Unseen
	outcome, advice := "held", ""
	if !r.BudgetHeld {
		outcome, advice = "was MISSED", "\nTune with more --headroom or a lower --budget, or on a longer history."
	}
	cost := "the same replica-hours as"
	switch change := 100 * (tuned.ReplicaHours - current.ReplicaHours) / current.ReplicaHours; {
	case math.IsInf(change, 1): // the current settings stayed at zero replicas
		cost = "more replica-hours than"
	case change <= -0.5:
		cost = fmt.Sprintf("%.0f%% fewer replica-hours than", -change)
	case change >= 0.5:
		cost = fmt.Sprintf("%.0f%% more replica-hours than", change)
	}
	if r.HeadroomPercent > 0 {
		advice = fmt.Sprintf("\nWith replicas that carry %v%% less, it would have overloaded %s.", r.HeadroomPercent, scenario.Percent(r.Tuned.WeakenedPercent/100)) + advice
	}
	if most := r.limits.EventsPerDay; most > 0 && tuned.ScaleEventsPerDay > most {
		advice += fmt.Sprintf("\nIt also scaled %.1f times a day there, over --max-events.", tuned.ScaleEventsPerDay)
	}
	return fmt.Sprintf("On the unseen history the %v%% budget %s, with %s of minutes overloaded.\nThat took %s the current settings, which overloaded %s.%s",
		r.BudgetPercent, outcome, scenario.Percent(tuned.OverloadedPercent/100), cost, scenario.Percent(current.OverloadedPercent/100), advice)
}

// isHarmful reports whether the unseen history shows the tuned settings to be over the budget, and riskier than the current ones.
func (r *report) isHarmful() bool {
	return !r.BudgetHeld && r.Tuned.Unseen.OverloadedPercent > r.Current.Unseen.OverloadedPercent
}

func (r *report) failure() error {
	nearest := r.Tuned.Fitted
	if nearest.OverloadedPercent <= r.BudgetPercent {
		return fmt.Errorf("no settings within the budget scale at most %v times a day, and the nearest take %.1f; raise --max-events or minReplicas", r.limits.EventsPerDay, nearest.ScaleEventsPerDay)
	}
	return fmt.Errorf("no settings keep within the %v%% budget, and the nearest overload %s of minutes (%s); raise --budget, or minReplicas against sudden rises and maxReplicas against TooManyReplicas",
		r.BudgetPercent, scenario.Percent(nearest.OverloadedPercent/100), scenario.Causes(r.causes))
}
