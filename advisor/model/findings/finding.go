// Package findings points out what is probably a mistake in an autoscaler, and
// how to mend it. The same rules serve live Recommendations and lint. It has no
// client, clock or logger.
//
// A message starts with the field that it is about, which is how lint finds its line.
package findings

import (
	"fmt"
	"slices"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Finding is a problem with an autoscaler's settings.
type Finding = recommendationv1alpha1.Finding

// Code names a kind of finding. Codes are public: people alert on them.
type Code string

// The codes, which docs/findings.md describes.
const (
	BandTooNarrow           Code = "BandTooNarrow"
	ClockSkew               Code = "ClockSkew"
	CountWithoutRollup      Code = "CountWithoutRollup"
	InvalidMetric           Code = "InvalidMetric"
	InvalidPolicy           Code = "InvalidPolicy"
	InvalidSpec             Code = "InvalidSpec"
	LimitFactorAsMultiplier Code = "LimitFactorAsMultiplier"
	MaxAgeTooShort          Code = "MaxAgeTooShort"
	MetricCannotMove        Code = "MetricCannotMove"
	MisspeltValue           Code = "MisspeltValue"
	NeedsServerFlag         Code = "NeedsServerFlag"
	NoMetrics               Code = "NoMetrics"
	NoSelector              Code = "NoSelector"
	PercentAsRawUnits       Code = "PercentAsRawUnits"
	PinnedAtMax             Code = "PinnedAtMax"
	PredictiveUnsupported   Code = "PredictiveUnsupported"
	RefusedByAPIServer      Code = "RefusedByAPIServer"
	ScaleToZeroUnsupported  Code = "ScaleToZeroUnsupported"
	SeveralSeries           Code = "SeveralSeries"
	SharedTarget            Code = "SharedTarget"
	TargetWithoutAPIVersion Code = "TargetWithoutAPIVersion"
	UnknownField            Code = "UnknownField"
	UnreadableManifest      Code = "UnreadableManifest"
	UnscopedMetric          Code = "UnscopedMetric"
	UnservedAPIVersion      Code = "UnservedAPIVersion"
	UpperCaseTag            Code = "UpperCaseTag"
	WindowShorterThanLag    Code = "WindowShorterThanLag"
)

// Errorf is a finding for what stops an autoscaler, or a part of one, from working.
func (c Code) Errorf(format string, arguments ...any) Finding {
	return Finding{Code: string(c), Severity: recommendationv1alpha1.SeverityError, Message: fmt.Sprintf(format, arguments...)}
}

// Warningf is a finding for what works, but probably not as meant.
func (c Code) Warningf(format string, arguments ...any) Finding {
	return Finding{Code: string(c), Severity: recommendationv1alpha1.SeverityWarning, Message: fmt.Sprintf(format, arguments...)}
}

// list gathers the findings of several rules.
type list []Finding

func (l *list) add(found ...Finding) { *l = append(*l, found...) }

func (l *list) has(code Code) bool {
	return slices.ContainsFunc(*l, func(found Finding) bool { return found.Code == string(code) })
}
