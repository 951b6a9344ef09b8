package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

const (
	// shownByDefault is how many scales --history shows with no time given.
	shownByDefault = 20
	// around is how far --at looks each way.
	around = 15 * time.Minute
)

// period is what --at and --since ask for. Either may be zero.
type period struct{ at, since time.Time }

func parsePeriod(at, since string, now time.Time) (p period, err error) {
	end := now
	if at != "" {
		if p.at, err = parseMoment(at, now); err != nil {
			return p, fmt.Errorf("--at: %w", err)
		}
		if end = p.at; end.After(now) {
			return p, fmt.Errorf("--at %s is in the future; a time with no zone is in UTC, where it is now %s", at, now.UTC().Format(time.DateTime))
		}
	}
	if since != "" {
		if p.since, err = parseMoment(since, end); err != nil {
			return p, fmt.Errorf("--since: %w", err)
		}
		if p.since.After(end) {
			return p, fmt.Errorf("--since %s is after %s UTC; give an earlier time", since, end.UTC().Format(time.DateTime))
		}
	}
	return p, nil
}

// pick returns the scales of the period. With --at, they include the one that set the count of that moment.
func (p period) pick(history []v1alpha1.Scale) (picked []v1alpha1.Scale) {
	since, inForce := p.since, -1
	if !p.at.IsZero() {
		if inForce = lastMade(history, p.at); since.IsZero() {
			since = p.at.Add(-around)
		}
	}
	for i, scale := range history {
		if i == inForce || !scale.Time.Time.Before(since) && (p.at.IsZero() || !scale.Time.After(p.at.Add(around))) {
			picked = append(picked, scale)
		}
	}
	return picked
}

// lastMade returns the index of the newest scale up to a moment that was no dry run, or -1.
func lastMade(history []v1alpha1.Scale, moment time.Time) int {
	return slices.IndexFunc(history, func(scale v1alpha1.Scale) bool { return !scale.DryRun && !scale.Time.After(moment) })
}

func (s *screen) writeHistory(p period) {
	s.page.wrap("", s.title())
	if len(s.History) == 0 {
		s.page.wrap("", "Tidemark has not recorded any scale of this target.")
		return
	}
	shown, oldest := p.pick(s.History), s.History[len(s.History)-1].Time.Time
	present, footer := fmt.Sprintf("It has %s now.", plural(int(s.Replicas.Current), "replica")), ""
	if p.since.Before(oldest) && !p.since.IsZero() {
		footer = "The oldest scale on record is from " + s.clock(oldest) + "."
	}
	switch {
	case !p.at.IsZero() && len(shown) == 0:
		s.page.wrap("", s.describeCountAt(p.at))
	case !p.at.IsZero():
		s.page.wrap("", s.describeCountAt(p.at)+" The scales around then, newest first:")
	case len(shown) == 0:
		s.page.wrap("", fmt.Sprintf("%s No scale is recorded since %s; the last was at %s.", present, s.clock(p.since), s.clock(s.History[0].Time.Time)))
	case !p.since.IsZero():
		s.page.wrap("", fmt.Sprintf("%s %s since %s, newest first:", present, plural(len(shown), "scale"), s.clock(p.since)))
	default:
		if older := len(shown) - shownByDefault; older > 0 {
			shown, footer = shown[:shownByDefault], fmt.Sprintf("--since or --at shows the %s before, back to %s.", plural(older, "scale"), s.clock(oldest))
		}
		s.page.wrap("", fmt.Sprintf("%s The last %s, newest first:", present, plural(len(shown), "scale")))
	}
	for _, scale := range shown {
		s.writeScale(scale)
	}
	if footer != "" {
		s.page.section("")
		s.page.wrap("", footer)
	}
}

// describeCountAt gives a count only where the scales on both sides of the moment agree on it.
func (s *screen) describeCountAt(moment time.Time) string {
	at, last := s.clock(moment), lastMade(s.History, moment)
	next := v1alpha1.Scale{From: s.Replicas.Current}
	for _, scale := range s.History {
		if !scale.DryRun && scale.Time.After(moment) {
			next = scale
		}
	}
	switch {
	case last < 0 && next.Time.IsZero():
		return "Only dry runs are on record, so the count at " + at + " is unknown."
	case last < 0:
		return fmt.Sprintf("No scale up to %s is on record. The first, at %s, was from %s.", at, s.clock(next.Time.Time), plural(int(next.From), "replica"))
	case next.NoticedLate || next.From != s.History[last].To:
		return fmt.Sprintf("The count at %s is uncertain: it was set to %d at %s, and Tidemark did not see when it next changed.",
			at, s.History[last].To, s.clock(s.History[last].Time.Time))
	}
	return fmt.Sprintf("At %s it had %s.", at, plural(int(next.From), "replica"))
}

func (s *screen) writeScale(scale v1alpha1.Scale) {
	if scale.To < scale.From {
		s.page.section("Down")
	} else {
		s.page.section("Up")
	}
	text := fmt.Sprintf("from %d to %d", scale.From, scale.To)
	switch {
	case scale.DryRun:
		text += ", as a dry run"
	case scale.ByOther && scale.Manager == "":
		text += ", by an unknown writer"
	case scale.ByOther:
		text += ", by " + scale.Manager
	}
	if text += ", "; scale.NoticedLate {
		text += "noticed "
	}
	text += fmt.Sprintf("%s ago (%s)", span(s.now.Sub(scale.Time.Time)), s.clock(scale.Time.Time))
	if scale.Ready > 0 || !s.isHPA() && len(scale.Steps) > 0 {
		text += fmt.Sprintf(", with %d ready", scale.Ready)
	}
	s.page.line("", text)

	switch {
	case scale.NoticedLate:
		s.page.line("", "Tidemark did not see it happen. It happened some time after the previous scale, perhaps in several steps.")
	case !scale.ByOther && len(scale.Steps) == 0:
		s.page.line("", "The autoscaler made it, but its reasons are not on record.")
	}
	for _, metric := range scale.Metrics {
		s.page.line("", metric.Name+": "+describeMetric(metric, "asked", scale.Time.Time))
		s.writeFailure(metric)
	}
	s.writeSteps(scale.Steps)
}
