package query

import (
	"strings"
	"testing"
	"time"
)

func TestResolutionOf(t *testing.T) {
	for text, want := range map[string]Resolution{
		"avg:a{*}":                       {Open: true},
		"sum:a{*}.as_rate()":             {Open: true},
		"avg:a{*} by {host}.rollup(30)":  {Finest: 30 * time.Second, Coarsest: 30 * time.Second},
		"avg:a{b:c}.rollup(1)":           {Finest: time.Second, Coarsest: time.Second, Averaged: true},
		"avg:a{b:c}.rollup(max, 1)":      {Finest: time.Second, Coarsest: time.Second},
		"diff(avg:a{*}.rollup(max, 60))": {Finest: time.Minute, Coarsest: time.Minute},
		"sum:a{*}.as_count().rollup(sum, 300) / avg:b{*}.rollup(60) + avg:c{*}": {Finest: time.Minute, Coarsest: 5 * time.Minute, Open: true},
		"100 * default_zero(sum:a{*}.as_count()) / sum:b.c{*}.as_count()":       {Open: true},
	} {
		if got, err := ResolutionOf(text); err != nil || got != want {
			t.Errorf("ResolutionOf(%s) = %+v, %v; want %+v", text, got, err, want)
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
		if _, err := ResolutionOf(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ResolutionOf(%s) gave %v, want an error with %q", text, err, want)
		}
	}
}
