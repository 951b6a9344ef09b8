package datadogmetric

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const (
	// errorReason is the Cluster Agent's for every failure, and alerts match on
	// it. The particular reason is on the Valid condition.
	errorReason = "Unable to fetch data from Datadog"
	// maxReferences keeps the status of a popular metric small.
	maxReferences = 50
)

// State is what a status is rendered from.
type State struct {
	Active bool
	// References are sorted, each as in "hpa:shop/web".
	References []string
	// Pending is set while the first fetch is under way.
	Pending bool
	// Value is being served, unless Timestamp is zero.
	Value     float64
	Timestamp time.Time
	// Reason and Message are those of the failure, if there is one.
	Reason, Message string
}

// Valid reports whether the latest refresh gave a fresh point.
func (s State) Valid() bool { return s.Active && !s.Pending && s.Reason == "" }

func render(state State, stored v1alpha1.DatadogMetricStatus, now time.Time) v1alpha1.DatadogMetricStatus {
	condition := func(kind v1alpha1.ConditionType, holds bool, reason, message string) v1alpha1.Condition {
		c := v1alpha1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message}
		if holds {
			c.Status = metav1.ConditionTrue
		}
		c.LastUpdateTime, c.LastTransitionTime = metav1.NewTime(now), metav1.NewTime(now)
		if before := find(stored, kind); before.Status == c.Status && !before.LastTransitionTime.IsZero() {
			c.LastTransitionTime = before.LastTransitionTime
		}
		return c
	}
	failure := condition(v1alpha1.ConditionError, false, "", "")
	if state.Reason != "" {
		failure = condition(v1alpha1.ConditionError, true, errorReason, state.Message)
	}

	value, updated := cmp.Or(stored.CurrentValue, "0"), condition(v1alpha1.ConditionUpdated, true, "", "")
	updated.LastUpdateTime = find(stored, v1alpha1.ConditionUpdated).LastUpdateTime
	if !state.Timestamp.IsZero() {
		value = strconv.FormatFloat(state.Value, 'f', -1, 64)
		updated.LastUpdateTime = metav1.NewTime(state.Timestamp.Truncate(time.Second))
	}
	return v1alpha1.DatadogMetricStatus{
		Conditions: []v1alpha1.Condition{
			condition(v1alpha1.ConditionActive, state.Active, "", ""),
			condition(v1alpha1.ConditionValid, state.Valid(), state.Reason, ""),
			updated,
			failure,
		},
		CurrentValue:         value,
		AutoscalerReferences: listReferences(state.References),
	}
}

func listReferences(references []string) string {
	if extra := len(references) - maxReferences; extra > 0 {
		return fmt.Sprintf("%s, and %d more", strings.Join(references[:maxReferences], ", "), extra)
	}
	return strings.Join(references, ", ")
}

func find(status v1alpha1.DatadogMetricStatus, kind v1alpha1.ConditionType) v1alpha1.Condition {
	for _, condition := range status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return v1alpha1.Condition{}
}

// difference says how soon a status needs writing.
type difference int

const (
	same difference = iota
	// inValue covers messages too, as they hold figures such as a lag.
	inValue
	inState
)

func compare(stored, wanted v1alpha1.DatadogMetricStatus) difference {
	sameState := func(a, b v1alpha1.Condition) bool {
		return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason
	}
	sameDetail := func(a, b v1alpha1.Condition) bool {
		return a.Message == b.Message && (a.Type != v1alpha1.ConditionUpdated || a.LastUpdateTime.Equal(&b.LastUpdateTime))
	}
	switch {
	case stored.AutoscalerReferences != wanted.AutoscalerReferences || !slices.EqualFunc(stored.Conditions, wanted.Conditions, sameState):
		return inState
	case stored.CurrentValue != wanted.CurrentValue || !slices.EqualFunc(stored.Conditions, wanted.Conditions, sameDetail):
		return inValue
	}
	return same
}
