// Package findings points out what is probably a mistake in an autoscaler, and
// how to mend it. The same rules serve live Recommendations and lint. It has no
// client, clock or logger.
package findings

import (
	"fmt"
	"slices"
	"strings"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// Finding is a problem with an autoscaler's settings.
type Finding struct {
	recommendationv1alpha1.Finding
	// Field is what the finding is about. Lint reports its line.
	Field fields.Path `json:"-"`
}

// Render returns findings as the Recommendation API shows them.
func Render(found ...Finding) (rendered []recommendationv1alpha1.Finding) {
	for _, finding := range found {
		rendered = append(rendered, finding.Finding)
	}
	return rendered
}

// Code names a kind of finding. Codes are public: people alert on them.
type Code string

// The codes, which docs/findings.md describes.
const (
	AveragedTwice            Code = "AveragedTwice"
	BandTooNarrow            Code = "BandTooNarrow"
	CapacityDoubted          Code = "CapacityDoubted"
	ClockSkew                Code = "ClockSkew"
	CountWithoutRollup       Code = "CountWithoutRollup"
	ImpossibleMetricName     Code = "ImpossibleMetricName"
	InvalidMetric            Code = "InvalidMetric"
	InvalidPolicy            Code = "InvalidPolicy"
	InvalidSpec              Code = "InvalidSpec"
	LimitFactorAsMultiplier  Code = "LimitFactorAsMultiplier"
	MaxAgeTooShort           Code = "MaxAgeTooShort"
	MetricCannotMove         Code = "MetricCannotMove"
	MisspeltReference        Code = "MisspeltReference"
	MisspeltValue            Code = "MisspeltValue"
	NeedsServerFlag          Code = "NeedsServerFlag"
	NoMetrics                Code = "NoMetrics"
	NoResourceRequest        Code = "NoResourceRequest"
	NoSafetyNet              Code = "NoSafetyNet"
	NoSelector               Code = "NoSelector"
	OverBudget               Code = "OverBudget"
	PastedQuery              Code = "PastedQuery"
	PercentAsRawUnits        Code = "PercentAsRawUnits"
	PinnedAtMax              Code = "PinnedAtMax"
	PolicyMetricMissing      Code = "PolicyMetricMissing"
	PolicyWithoutAutoscaler  Code = "PolicyWithoutAutoscaler"
	PredictiveUnsupported    Code = "PredictiveUnsupported"
	RefusedByAPIServer       Code = "RefusedByAPIServer"
	ReplicasBesideAutoscaler Code = "ReplicasBesideAutoscaler"
	ScaleToZeroUnsupported   Code = "ScaleToZeroUnsupported"
	ScheduleInThePast        Code = "ScheduleInThePast"
	SeveralSeries            Code = "SeveralSeries"
	SharedTarget             Code = "SharedTarget"
	TargetTooLow             Code = "TargetTooLow"
	TargetTypeMismatch       Code = "TargetTypeMismatch"
	TargetWithoutAPIVersion  Code = "TargetWithoutAPIVersion"
	UnknownField             Code = "UnknownField"
	UnreadableManifest       Code = "UnreadableManifest"
	UnscopedMetric           Code = "UnscopedMetric"
	UnservedAPIVersion       Code = "UnservedAPIVersion"
	UnsupportedByHPA         Code = "UnsupportedByHPA"
	UpperCaseTag             Code = "UpperCaseTag"
	WindowShorterThanLag     Code = "WindowShorterThanLag"
	ZeroNotTolerated         Code = "ZeroNotTolerated"
)

// Errorf returns a finding for what stops an autoscaler, or a part of one, from
// working. Its message is the field, if there is one, and then the formatted text.
func (c Code) Errorf(field fields.Path, format string, arguments ...any) Finding {
	message := strings.TrimPrefix(fmt.Sprintf("%.200s %s", field, fmt.Sprintf(format, arguments...)), " ")
	return Finding{recommendationv1alpha1.Finding{Code: string(c), Severity: recommendationv1alpha1.SeverityError, Message: message}, field}
}

// Warningf is Errorf for what works, but probably not as meant.
func (c Code) Warningf(field fields.Path, format string, arguments ...any) Finding {
	finding := c.Errorf(field, format, arguments...)
	finding.Severity = recommendationv1alpha1.SeverityWarning
	return finding
}

// From returns an error as a finding, about the field that the error carries.
func (c Code) From(err error) Finding { return c.Errorf("", "%v", err).At(fields.PathOf(err)) }

// At sets the field of a finding whose message does not start with it.
func (f Finding) At(field fields.Path) Finding {
	f.Field = field
	return f
}

// list gathers the findings of several rules.
type list []Finding

func (l *list) add(found ...Finding) { *l = append(*l, found...) }

func (l *list) has(code Code) bool {
	return slices.ContainsFunc(*l, func(found Finding) bool { return found.Code == string(code) })
}
