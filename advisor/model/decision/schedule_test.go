package decision_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func recurring(start, zone string, duration time.Duration) policyv1alpha1.Schedule {
	return policyv1alpha1.Schedule{Start: start, TimeZone: zone, Duration: &metav1.Duration{Duration: duration}}
}

func utc(t *testing.T, text string) time.Time {
	t.Helper()
	moment, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestPeriods(t *testing.T) {
	// Paris goes from 02:00 to 03:00 on 2027-03-28, and from 03:00 to 02:00 on 2027-10-31.
	for _, c := range []struct {
		name  string
		spec  policyv1alpha1.Schedule
		from  string
		turns []string // on, off, on, ..., in UTC
	}{
		{"weekdays keep their local time across a change", recurring("0 8 * * 1-5", "Europe/Paris", 10*time.Hour), "2027-03-26 00:00",
			[]string{"2027-03-26 07:00", "2027-03-26 17:00", "2027-03-29 06:00", "2027-03-29 16:00"}},
		{"a skipped time starts as the clocks change", recurring("30 2 * * *", "Europe/Paris", time.Hour), "2027-03-27 12:00",
			[]string{"2027-03-28 01:00", "2027-03-28 02:00", "2027-03-29 00:30"}},
		{"a repeated time starts once", recurring("30 2 * * *", "Europe/Paris", 10*time.Minute), "2027-10-30 12:00",
			[]string{"2027-10-31 00:30", "2027-10-31 00:40", "2027-11-01 01:30"}},
		{"a duration is elapsed time", recurring("0 22 * * *", "Europe/Paris", 8*time.Hour), "2027-10-30 12:00",
			[]string{"2027-10-30 20:00", "2027-10-31 04:00", "2027-10-31 21:00"}},
		{"a skipped midnight", recurring("0 0 * * 0", "America/Santiago", time.Hour), "2027-09-04 12:00",
			[]string{"2027-09-05 04:00", "2027-09-05 05:00", "2027-09-12 03:00"}},
		{"the weekday is the zone's", recurring("0 6 * * mon", "Pacific/Auckland", time.Hour), "2027-01-01 00:00",
			[]string{"2027-01-03 17:00", "2027-01-03 18:00"}},
		{"periods that overlap are one", recurring("0 8,9 * * *", "", 90*time.Minute), "2027-01-01 00:00",
			[]string{"2027-01-01 08:00", "2027-01-01 10:30", "2027-01-02 08:00"}},
		{"a single period", policyv1alpha1.Schedule{
			From: &metav1.Time{Time: utc(t, "2027-11-26 00:00")}, Until: &metav1.Time{Time: utc(t, "2027-11-27 00:00")},
		}, "2027-11-25 00:00", []string{"2027-11-26 00:00", "2027-11-27 00:00"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			compiled, err := decision.CompileSchedule(c.spec)
			if err != nil {
				t.Fatal(err)
			}
			now := utc(t, c.from)
			for i, text := range c.turns {
				for turn := utc(t, text); now.Before(turn); now = now.Add(time.Minute) {
					active, changes := compiled.At(now.In(time.FixedZone("", -7*3600)))
					if active != (i%2 == 1) || !changes.After(now) || changes.After(turn) {
						t.Fatalf("at %v: active %v until %v; the next turn is at %v", now, active, changes, turn)
					}
				}
			}
			if active, _ := compiled.At(now); active != (len(c.turns)%2 == 1) {
				t.Errorf("did not turn at %v", now)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, spec := range map[string]policyv1alpha1.Schedule{
		"never comes":      recurring("0 0 30 2 *", "", time.Hour),
		"IANA name":        recurring("0 0 * * *", "Paris", time.Hour),
		"five cron fields": recurring("@every 1h", "", time.Hour),
		"beyond end":       recurring("0 0 * * 5-1", "", time.Hour),
		"give either":      {Start: "0 0 * * *"},
	} {
		if _, err := decision.CompileSchedule(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}
