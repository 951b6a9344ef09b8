package hpa

import (
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"
)

func TestWhatTwoStatusesTellOfScales(t *testing.T) {
	at := time.Date(2027, 3, 1, 3, 10, 0, 0, time.UTC)
	steady := func(count int32, last time.Time) Status {
		return Status{Written: true, Measured: count, Desired: count, LastScale: last}
	}
	scaled := func(from, to int32) Status {
		return Status{Written: true, Measured: from, Desired: to, LastScale: at, rescaled: true}
	}
	failing := steady(2, at)
	failing.Failure.Reason = "FailedGetScale"
	for name, c := range map[string]struct {
		before, after Status
		own, other    bool
	}{
		"its own scale":             {steady(2, time.Time{}), scaled(2, 4), true, false},
		"the same status again":     {scaled(2, 4), scaled(2, 4), false, false},
		"the pass after it":         {scaled(2, 4), steady(4, at), false, false},
		"another in that second":    {scaled(2, 4), scaled(4, 8), true, false},
		"somebody else's":           {steady(4, at), steady(7, at), false, true},
		"that, and its answer":      {steady(4, time.Time{}), scaled(7, 4), true, true},
		"a first look":              {Status{}, steady(4, at), false, false},
		"a status that was missed":  {steady(2, time.Time{}), steady(4, at), false, false},
		"a failure with old counts": {scaled(2, 4), failing, false, false},
		"the recovery from it":      {failing, steady(4, at), false, false},
	} {
		if _, _, other := c.after.ScaledByOtherSince(c.before); other != c.other || c.after.ScaledSince(c.before) != c.own {
			t.Errorf("%s: own is %t, and other %t", name, c.after.ScaledSince(c.before), other)
		}
	}
}

func TestAScaleEndsAtTheCountThatTheControllerChose(t *testing.T) {
	var spec autoscalingv2.HorizontalPodAutoscalerSpec
	if err := yaml.Unmarshal([]byte("{scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 20}"), &spec); err != nil {
		t.Fatal(err)
	}
	policy, err := Compile(&spec)
	if err != nil {
		t.Fatal(err)
	}
	// Half of the default target, of 80% of CPU requests, asks for 5. Stabilization may make that more.
	for chosen, want := range map[int32]string{5: "BelowTarget 10>5 ", 8: "BelowTarget 10>5 AsReported 5>8 "} {
		got := ""
		for _, step := range (Status{Measured: 10, Desired: chosen, LastScale: time.Unix(1e9, 0), rescaled: true, figures: []float64{40}}).Scale(policy).Steps {
			got += fmt.Sprintf("%s %d>%d ", step.Reason, step.From, step.To)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
