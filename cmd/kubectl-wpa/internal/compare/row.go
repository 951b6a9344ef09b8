package compare

import "math"

type result string

const (
	agrees      result = "Agrees"
	differs     result = "Differs"
	notCompared result = "NotCompared"
)

// row is one figure of one object, as the two sides have it.
type row struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	// Figure is "replicas", "value", a metric's name, or empty for the whole object.
	Figure string `json:"figure,omitempty"`
	// Datadog and Tidemark are nil where that side has no figure, or was not asked.
	Datadog  *float64 `json:"datadog,omitempty"`
	Tidemark *float64 `json:"tidemark,omitempty"`
	Result   result   `json:"result"`
	// Why is the query, or what kept a side from having a figure.
	Why string `json:"why,omitempty"`
	// DecidingStep is the rule that settled Tidemark's decision for a WPA.
	DecidingStep string `json:"decidingStep,omitempty"`
}

func (r row) skipped(why string) row {
	r.Result, r.Why = notCompared, why
	return r
}

// judged sets the result. Two failures count as not compared, since their causes may have nothing in common.
func (r row) judged(equal func(a, b float64) bool) row {
	switch {
	case r.Datadog == nil && r.Tidemark == nil:
		return r.skipped(join("neither side has one", r.Why))
	case r.Datadog != nil && r.Tidemark != nil && equal(*r.Datadog, *r.Tidemark):
		r.Result = agrees
	default:
		r.Result = differs
	}
	return r
}

func exactly(a, b float64) bool { return a == b }

// tolerance is a share of the larger of two values.
type tolerance float64

func (t tolerance) allows(a, b float64) bool {
	return math.Abs(a-b)/max(math.Abs(a), math.Abs(b), math.SmallestNonzeroFloat64) <= float64(t)
}

// allowsInThousandths is for an autoscaler's status, which keeps no more than that.
func (t tolerance) allowsInThousandths(a, b float64) bool {
	return t.allows(a, b) || math.Abs(a-b) < 0.001
}
