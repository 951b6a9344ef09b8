package hpa

import (
	"testing"
	"time"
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
