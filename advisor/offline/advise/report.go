package advise

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// Verdict sums up the advice for one service.
type Verdict string

// The verdicts, in the order of a report.
const (
	AtRisk   Verdict = "AtRisk"
	Save     Verdict = "Save"
	Keep     Verdict = "Keep"
	NoAdvice Verdict = "NoAdvice"
)

// Verdicts lists them in that order.
var Verdicts = []Verdict{AtRisk, Save, Keep, NoAdvice}

// Item is the advice for one service.
type Item struct {
	Namespace  string     `json:"namespace"`
	Target     Reference  `json:"target"`
	Autoscaler *Reference `json:"autoscaler,omitempty"`
	ManagedBy  string     `json:"managedBy,omitempty"`
	Verdict    Verdict    `json:"verdict"`
	Reason     string     `json:"reason"`

	// SettingsChanged is true if today's are younger than the history.
	SettingsChanged bool `json:"settingsChanged,omitempty"`

	Basis   *Basis   `json:"basis,omitempty"`
	Now     *Outcome `json:"now,omitempty"`
	Advised *Outcome `json:"advised,omitempty"`

	MonthlyCost float64 `json:"monthlyCost"`
	// MonthlySaving is negative for a remedy.
	MonthlySaving float64 `json:"monthlySaving"`
	// Minimum is set where today's binds most of the time, or is lowered.
	Minimum *Minimum `json:"minimum,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Patch is a JSON merge patch for the autoscaler or, where there is none, a whole HPA.
	Patch load.Object `json:"patch,omitempty"`
	// Forecast is set where following one saves more.
	Forecast *Forecast `json:"forecast,omitempty"`
}

// Reference names an object in the item's namespace.
type Reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Basis is what the advice rests on.
type Basis struct {
	Demand string `json:"demand"`
	// Capacity is empty for a queue's length or a latency.
	Capacity     string         `json:"capacity,omitempty"`
	CapacityFrom measure.Source `json:"capacityFrom,omitempty"`
	Startup      string         `json:"startup"`
	StartupFrom  measure.Source `json:"startupFrom"`
	Lag          string         `json:"lag"`
	HistoryDays  float64        `json:"historyDays"`
	// ReplayErrorPercent is the mean distance between today's settings, replayed, and the replicas that really ran.
	ReplayErrorPercent *float64 `json:"replayErrorPercent,omitempty"`
}

// Outcome is how some settings do over the history.
type Outcome struct {
	ReplicaHours      float64 `json:"replicaHours"`
	OverloadedPercent float64 `json:"overloadedPercent"`
	ScalesPerDay      float64 `json:"scalesPerDay"`
	// BusiestPercent is the most of their capacity that replicas carry, but for one minute in a thousand.
	BusiestPercent float64 `json:"busiestPercent"`
}

// Minimum is what today's minReplicas does.
type Minimum struct {
	Replicas     int32   `json:"replicas"`
	BindsPercent float64 `json:"bindsPercent"`
	// MonthlySaving is the part of the item's that comes from lowering it.
	MonthlySaving float64 `json:"monthlySaving"`
}

// Change is one field's. From is empty in a new HPA.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to"`
}

// Total adds up a fleet. MonthlySaving is what is left after MonthlyRemedyCost.
type Total struct {
	MonthlyCost       float64 `json:"monthlyCost"`
	MonthlySaving     float64 `json:"monthlySaving"`
	MonthlyRemedyCost float64 `json:"monthlyRemedyCost"`
}

// Add counts one more service.
func (t *Total) Add(item Item) {
	*t = Total{round(t.MonthlyCost+item.MonthlyCost, 2), round(t.MonthlySaving+item.MonthlySaving, 2), round(t.MonthlyRemedyCost+max(-item.MonthlySaving, 0), 2)}
}

// Compare ranks by verdict, and then by money.
func Compare(a, b Item) int {
	return cmp.Or(slices.Index(Verdicts, a.Verdict)-slices.Index(Verdicts, b.Verdict),
		cmp.Compare(math.Abs(b.MonthlySaving), math.Abs(a.MonthlySaving)), cmp.Compare(b.MonthlyCost, a.MonthlyCost),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Target.Name, b.Target.Name))
}

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale)/scale + 0 // which turns -0 into 0
}
