package query

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func TestWidenChangesOnlyAMean(t *testing.T) {
	for text, want := range map[string]string{
		"avg:a{b:c}.rollup(30)":      "avg:a{b:c}.rollup(60)",
		"avg:a{b:c}.rollup(avg, 1)":  "avg:a{b:c}.rollup(avg, 60)",
		"sum:a{b:c}.rollup(2)":       "sum:a{b:c}.rollup(10)",
		"sum:a{b:c}.rollup(30)":      "",
		"avg:a{b:c}.rollup(300)":     "",
		"avg:a{b:c}.rollup(max, 30)": "",

		"avg:a{*}.as_count().rollup(30)": "",
		"diff(avg:a{*}.rollup(30))":      "",
	} {
		if got, want := Parse(text).Widened().Text, cmp.Or(want, text); got != want {
			t.Errorf("Widen(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestResolution(t *testing.T) {
	for text, want := range map[string]Resolution{
		"avg:a{*}":                       {Open: true},
		"sum:a{*}.as_rate()":             {Open: true},
		"avg:a{*} by {host}.rollup(30)":  {Finest: 30 * time.Second, Coarsest: 30 * time.Second},
		"avg:a{b:c}.rollup(1)":           {Finest: time.Second, Coarsest: time.Second},
		"avg:a{b:c}.rollup(max, 1)":      {Finest: time.Second, Coarsest: time.Second},
		"diff(avg:a{*}.rollup(max, 60))": {Finest: time.Minute, Coarsest: time.Minute},
		"sum:a{*}.as_count().rollup(sum, 300) / avg:b{*}.rollup(60) + avg:c{*}": {Finest: time.Minute, Coarsest: 5 * time.Minute, Open: true},
		"100 * default_zero(sum:a{*}.as_count()) / sum:b.c{*}.as_count()":       {Open: true},
	} {
		if got, err := Parse(text).Resolution(); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"sum:a{*}.as_count()":                            "other units",
		"sum:a{*}.rollup(sum)":                           "other units",
		"sum:a{*}.as_count() / avg:b{*}.rollup(60)":      "other units",
		"sum:a{*}.as_count() + sum:b{*}.as_count()":      "other units",
		"sum:a{*}.as_count() / 60 - sum:b{*}.as_count()": "other units",
		"monotonic_diff(avg:a{*})":                       "other units",
		"cumsum(avg:a{*}.rollup(60))":                    "start again",
	} {
		if _, err := Parse(text).Resolution(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want an error with %q", text, err, want)
		}
	}
}
