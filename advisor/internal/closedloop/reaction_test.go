package closedloop

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// reaction is the time from a step in load until the first scale up, for steps at every
// second of a bucket. With the wait for its host's flush, a report is 20 s late on average.
func reaction(t *testing.T, kind metricKind, factor float64, quota datadogBehaviour) (median, most time.Duration, hourlyRequests int) {
	const steps = 30
	delays, requests := make([]time.Duration, steps), make([]int, steps)
	t.Run(fmt.Sprintf("%s/x%v/%+v", kind, factor, quota.Unhurried), func(t *testing.T) {
		for i := range steps {
			// Minutes apart as well, so that the steps meet every phase of the refreshes.
			at := 3*minute + time.Duration(i%4)*minute + time.Duration(i)*second
			s := scenario{Length: at + 2*minute, Replicas: 4, Load: steady(380).then(at, 380*factor), Metric: usualMetric(kind), Scaler: scalers["WPA"], Datadog: quota}
			s.Metric.Lag = 20*second - flushPeriod/2
			s.Restart = 30*second + time.Duration(i*11%30)*second
			simulate(t, fmt.Sprint(at), s, func(w *world) {
				if w.wantFirstScaleIn(period{at, w.Length}, true); !w.t.Failed() {
					delays[i], requests[i] = w.scales()[0].At-at, len(w.refreshes())*int(time.Hour/second)/int(w.Length/second)
				}
			})
		}
	})
	slices.Sort(delays)
	return delays[steps/2], delays[steps-1], slices.Max(requests)
}

// Time is simulated, so the figures do not depend on the machine.
func TestTimeFromLoadToScale(t *testing.T) {
	t.Parallel()
	for _, kind := range []metricKind{countedRate, gaugeTotal, podMean} {
		for _, factor := range []float64{2, 5} {
			median, most, requests := reaction(t, kind, factor, datadogBehaviour{HourlyLimit: 1600})
			usual, usualMost, usualRequests := reaction(t, kind, factor, datadogBehaviour{HourlyLimit: 1600, Unhurried: true})
			t.Logf("%s, load times %v: median %s, most %s, %d requests an hour; unhurried %s, %s, %d", kind, factor, median, most, requests, usual, usualMost, usualRequests)
			if median > 45*second || requests > 4*usualRequests {
				t.Errorf("want a median of 45 s within four times the requests")
			}
		}
	}
}
