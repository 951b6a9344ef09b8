package replay

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
)

// Settings are the fields of a WPA that Tune chooses.
type Settings struct {
	Low, High, Tolerance float64
	Up, Down             decision.Pace
	Converge             decision.Convergence
}

// ConvergeTowards is Converge as a manifest writes it.
func (s Settings) ConvergeTowards() string {
	return map[decision.Convergence]string{decision.TowardsHigh: "highwatermark", decision.TowardsLow: "lowwatermark"}[s.Converge]
}

// Settings returns the WPA's current settings.
func (a WPA) Settings() Settings {
	p := a.Policy
	return Settings{Low: p.Metrics[0].Low, High: p.Metrics[0].High, Tolerance: p.Tolerance, Up: p.Up, Down: p.Down, Converge: p.Converge}
}

func (a WPA) with(s Settings) WPA {
	p := &a.Policy
	p.Metrics = slices.Clone(p.Metrics)
	p.Metrics[0].Low, p.Metrics[0].High, p.Tolerance, p.Up, p.Down, p.Converge = s.Low, s.High, s.Tolerance, s.Up, s.Down, s.Converge
	return a
}

// flaps asks lint whether a steady load can cross the band and come straight back.
func (a WPA) flaps() bool {
	return slices.ContainsFunc(findings.WPA{Policy: &a.Policy, Sources: make([]findings.Source, 1)}.Findings(), func(f findings.Finding) bool {
		return f.Code == string(findings.BandTooNarrow)
	})
}

// profile is all of Settings except the height of the watermarks.
type profile struct {
	// lowPercent is the low watermark as a percentage of the high one. It is lowered where the band would flap.
	lowPercent int
	tolerance  float64
	up, down   decision.Pace
	converge   decision.Convergence
}

// startingProfile rises at once and falls with care, which suits most demand.
// A low minReplicas needs a wide band, and converging keeps that cheap.
var startingProfile = profile{
	lowPercent: 90, tolerance: 0.05, converge: decision.TowardsHigh,
	up:   decision.Pace{LimitPercent: 300, Window: time.Minute},
	down: decision.Pace{LimitPercent: 20, Window: 5 * time.Minute, Delay: 5 * time.Minute},
}

// An axis returns the profiles that differ from a given one in a single setting.
type axis func(profile) []profile

// axes are in the order of their usual effect. No scale-up limit is under the
// default: that saves a little on a calm history, and costs overload in the first surge.
var axes = []axis{
	along(func(s *profile, minutes int) { s.down.Delay = time.Duration(minutes) * time.Minute }, 0, 2, 5, 10, 20, 45),
	along(func(s *profile, percent int) { s.lowPercent = percent }, 95, 90, 80, 65, 50, 30),
	along(func(s *profile, percent float64) { s.down.LimitPercent = percent }, 10, 20, 50, 90),
	along(func(s *profile, minutes int) { s.down.Window = time.Duration(minutes) * time.Minute }, 1, 2, 5, 10, 20, 45),
	along(func(s *profile, towards decision.Convergence) { s.converge = towards }, decision.TowardsHigh, decision.NoConvergence),
	along(func(s *profile, percent float64) { s.up.LimitPercent = percent }, 50, 100, 300, 1000),
	along(func(s *profile, fraction float64) { s.tolerance = fraction }, 0.01, 0.05, 0.1, 0.2),
	along(func(s *profile, minutes int) { s.up.Window = time.Duration(minutes) * time.Minute }, 1, 3),
	along(func(s *profile, minutes int) { s.up.Delay = time.Duration(minutes) * time.Minute }, 0, 1),
}

func along[V any](set func(*profile, V), values ...V) axis {
	return func(from profile) (others []profile) {
		for _, value := range values {
			other := from
			if set(&other, value); other != from {
				others = append(others, other)
			}
		}
		return others
	}
}

// A level places the high watermark on a ladder from about 1% to 150% of capacity.
const (
	levels     = 340
	levelRatio = 1.015
	topShare   = 1.5
)

func (s profile) at(level int, capacity float64, wpa WPA) Settings {
	high := readable(capacity * topShare * math.Pow(levelRatio, float64(level-levels+1)))
	settings := Settings{High: high, Tolerance: s.tolerance, Up: s.up, Down: s.down, Converge: s.converge}
	for percent := s.lowPercent; percent > 0; percent-- {
		if settings.Low = readable(high * float64(percent) / 100); !wpa.with(settings).flaps() {
			break
		}
	}
	return settings
}

// readable keeps three digits, so that what is tried is exactly what is printed.
// A quantity has at most nine decimals.
func readable(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'f', 9, 64), 64)
	return max(x, 1e-9)
}
