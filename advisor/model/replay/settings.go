package replay

import (
	"math"
	"slices"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
)

// Settings are the fields that a search chooses. An HPA has only the bounds,
// High for its target, and Down.Window for its stabilization window.
type Settings struct {
	Min, Max             int32
	Low, High, Tolerance float64
	Up, Down             decision.Pace
	Converge             decision.Convergence
}

// ConvergeTowards is Converge as a manifest writes it.
func (s Settings) ConvergeTowards() string {
	return map[decision.Convergence]string{decision.TowardsHigh: "highwatermark", decision.TowardsLow: "lowwatermark"}[s.Converge]
}

// Tunable is an autoscaler whose inputs and settings can be replaced.
type Tunable interface {
	Autoscaler
	// PerReplica reports whether a metric is a total over the serving replicas, and not the total itself.
	PerReplica(metric int) bool
	Reading(Inputs) Tunable
	Settings() Settings
	With(Settings) Tunable

	inputs() Inputs
	// space returns where a search starts, and the axes besides the bounds.
	space() (profile, []axis)
	// at gives a profile a high threshold, as near as a manifest can write it.
	at(p profile, high float64) Settings
	// flaps reports whether a steady load can move the count up and straight back.
	flaps() bool
}

// profile is all of Settings except the height of the thresholds. Its Low is a percentage of High.
type profile Settings

// An axis returns the profiles that differ from a given one in a single setting.
type axis func(profile) []profile

func along[V any](set func(*profile, V), values ...V) axis {
	return func(from profile) (others []profile) {
		for _, value := range values {
			other := from
			if set(&other, value); other != from && other.Min <= other.Max && !slices.Contains(others, other) {
				others = append(others, other)
			}
		}
		return others
	}
}

func setDownWindow(p *profile, minutes int) { p.Down.Window = time.Duration(minutes) * time.Minute }

// Reading implements Tunable.
func (a HPA) Reading(inputs Inputs) Tunable { a.Inputs = inputs; return a }

// Settings implements Tunable.
func (a HPA) Settings() Settings {
	p := a.Policy
	return Settings{Min: p.Min, Max: p.Max, High: float64(p.Metrics[a.Inputs.Lead].Target) / 1000, Tolerance: p.Up.Tolerance, Down: decision.Pace{Window: p.Down.Window}}
}

// With implements Tunable.
func (a HPA) With(s Settings) Tunable {
	p := &a.Policy
	if s.Down.Window != p.Down.Window {
		p.AddBehavior()
	}
	p.Metrics = slices.Clone(p.Metrics)
	p.Min, p.Max, p.Metrics[a.Inputs.Lead].Target, p.Down.Window = s.Min, s.Max, int64(math.Round(1000*s.High)), s.Down.Window
	return a
}

func (a HPA) inputs() Inputs { return a.Inputs }
func (HPA) flaps() bool      { return false }

// No window is under the default: that saves little, and loses the replicas in every short dip.
func (a HPA) space() (profile, []axis) {
	start := profile(a.Settings())
	start.High = 0
	return start, []axis{along(setDownWindow, 5, 10, 15, 20, 30, 45, 60)}
}

func (a HPA) at(p profile, high float64) Settings {
	if p.High = max(math.Round(1000*readable(high)), 1) / 1000; a.Policy.Metrics[a.Inputs.Lead].TargetType == autoscalingv2.UtilizationMetricType {
		p.High = max(math.Floor(p.High), 1)
	}
	return Settings(p)
}

// Reading implements Tunable.
func (a WPA) Reading(inputs Inputs) Tunable { a.Inputs = inputs; return a }

// Settings implements Tunable.
func (a WPA) Settings() Settings {
	p, metric := a.Policy, a.Policy.Metrics[a.Inputs.Lead]
	return Settings{Min: p.Min, Max: p.Max, Low: metric.Low, High: metric.High, Tolerance: p.Tolerance, Up: p.Up, Down: p.Down, Converge: p.Converge}
}

// With implements Tunable.
func (a WPA) With(s Settings) Tunable {
	p := &a.Policy
	p.Metrics = slices.Clone(p.Metrics)
	p.Metrics[a.Inputs.Lead].Low, p.Metrics[a.Inputs.Lead].High = s.Low, s.High
	p.Min, p.Max, p.Tolerance, p.Up, p.Down, p.Converge = s.Min, s.Max, s.Tolerance, s.Up, s.Down, s.Converge
	return a
}

func (a WPA) inputs() Inputs { return a.Inputs }

func (a WPA) flaps() bool {
	a.Policy.Metrics = a.Policy.Metrics[a.Inputs.Lead:][:1]
	return slices.ContainsFunc(findings.WPA{Policy: &a.Policy, Sources: make([]findings.Source, 1)}.Findings(), func(f findings.Finding) bool {
		return f.Code == string(findings.BandTooNarrow)
	})
}

// The start rises at once and falls with care, which suits most demand. A low
// minReplicas needs a wide band, and converging keeps that cheap.
//
// The axes are in the order of their usual effect. No scale-up limit is under the
// default: that saves a little on a calm history, and costs overload in the first surge.
func (a WPA) space() (profile, []axis) {
	start := profile{
		Min: a.Policy.Min, Max: a.Policy.Max, Low: 90, Tolerance: 0.05, Converge: decision.TowardsHigh,
		Up:   decision.Pace{LimitPercent: 300, Window: time.Minute},
		Down: decision.Pace{LimitPercent: 20, Window: 5 * time.Minute, Delay: 5 * time.Minute},
	}
	return start, []axis{
		along(func(p *profile, minutes int) { p.Down.Delay = time.Duration(minutes) * time.Minute }, 0, 2, 5, 10, 20, 45),
		along(func(p *profile, percent float64) { p.Low = percent }, 95, 90, 80, 65, 50, 30),
		along(func(p *profile, percent float64) { p.Down.LimitPercent = percent }, 10, 20, 50, 90),
		along(setDownWindow, 1, 2, 5, 10, 20, 45),
		along(func(p *profile, towards decision.Convergence) { p.Converge = towards }, decision.TowardsHigh, decision.NoConvergence),
		along(func(p *profile, percent float64) { p.Up.LimitPercent = percent }, 50, 100, 300, 1000),
		along(func(p *profile, fraction float64) { p.Tolerance = fraction }, 0.01, 0.05, 0.1, 0.2),
		along(func(p *profile, minutes int) { p.Up.Window = time.Duration(minutes) * time.Minute }, 1, 3),
		along(func(p *profile, minutes int) { p.Up.Delay = time.Duration(minutes) * time.Minute }, 0, 1),
	}
}

// at lowers the low watermark where the band would flap.
func (a WPA) at(p profile, high float64) Settings {
	settings := Settings(p)
	settings.High = readable(high)
	for percent := p.Low; percent > 0; percent-- {
		if settings.Low = readable(settings.High * percent / 100); !a.With(settings).flaps() {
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
