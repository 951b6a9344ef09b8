package advisor

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// It is Monday noon, the WPA allows 1 to 50, and the one node holds 30 pods.
func TestTheNextScheduleIsShownAndCheckedADayAhead(t *testing.T) {
	const daily = `name: office, start: "0 8 * * *", duration: 10h, `
	for schedules, want := range map[string]string{
		`{` + daily + `minReplicas: 10}`:                  `^office in 20h0m0s: 10 to 50$`,
		`{` + daily + `minReplicas: 31}`:                  `^office .*; ScheduleDoesNotFit from 2027-03-02T08:00:00Z, schedule "office" asks for at least 31 replicas, but only 30 fit [^;]*; add nodes[^;]*$`,
		`{` + daily + `minReplicas: 30}`:                  `^office [^;]*; ScheduleLeavesNoRoom .* only 30 fit`,
		`{` + daily + `minReplicas: 10, maxReplicas: 10}`: `^office [^;]*; ScheduleLeavesNoRoom .* the maximum is then 10, so load can add none`,
		`{` + daily + `minReplicas: 60}`:                  `: 60 to 60; ScheduleLeavesNoRoom .*; ScheduleDoesNotFit `,
		`{` + daily + `maxReplicas: 1}`:                   `^office in 20h0m0s: 1 to 1$`,

		`{name: sale, start: "0 13 * * 2", duration: 1h, minReplicas: 40}`:                                 `^sale in 25h0m0s: 40 to 50$`,
		`{name: sale, start: "0 13 * * 2", timeZone: Europe/Paris, duration: 1h, minReplicas: 40}`:         `^sale in 24h0m0s: 40 to 50; ScheduleDoesNotFit`,
		`{name: over, from: "2027-03-01T00:00:00Z", until: "2027-03-01T13:00:00Z", minReplicas: 2}`:        `^$`,
		`{` + daily + `minReplicas: 40}, {name: night, start: "0 22 * * *", duration: 2h, maxReplicas: 5}`: `^night in 10h0m0s: 1 to 5; ScheduleDoesNotFit .*"office"`,
	} {
		r, addNode := newPlacingRig(t, "schedules: ["+schedules+"]")
		addNode(30)
		advice, _ := r.Recommendation(web.Namespace, web.Name)
		var told []string
		if next := advice.NextSchedule; next != nil {
			told = append(told, fmt.Sprintf("%s in %s: %d to %d", next.Name, next.From.Sub(r.clock.Now()).Round(time.Second), next.MinReplicas, next.MaxReplicas))
		}
		for _, finding := range advice.Findings {
			if strings.HasPrefix(finding.Code, "Schedule") {
				told = append(told, finding.Code+" "+finding.Message)
			}
		}
		if got := strings.Join(told, "; "); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %s, want %s", schedules, got, want)
		}
	}
}
