package closedloop

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

const (
	second = time.Second
	minute = time.Minute

	// Every autoscaler has these bounds. A WPA keeps each pod's load between
	// the watermarks, and an HPA steers it to the high one.
	minReplicas, maxReplicas = 2, 40
	lowWatermark             = 50.0
	highWatermark            = 100.0
	tolerance                = 0.1

	// usualLag makes a report 30 to 45 s late, with the wait for its host's flush.
	usualLag = 30 * second
)

// scenario is plain data, so that a failure can print it. Its times count from
// the start of the run, before which the load and the pods had long been steady.
type scenario struct {
	Length   time.Duration
	Replicas int32
	Load     load
	Metric   metric
	Scaler   scaler
	Pods     podBehaviour
	Datadog  datadogBehaviour
	// Restart, if set, is when Tidemark restarts.
	Restart time.Duration
	// Shares has it publish its state, which so outlasts that.
	Shares bool
}

type period struct{ From, Until time.Duration }

func (p period) holds(at time.Duration) bool { return p.From <= at && at < p.Until }

// load is the requests a second that the workload is sent, as steps in order.
type load []level

type level struct {
	From  time.Duration
	Total float64
}

func steady(total float64) load { return load{{Total: total}} }

func (l load) then(from time.Duration, total float64) load {
	return append(slices.Clone(l), level{from, total})
}

func (l load) at(moment time.Duration) float64 {
	return l[sort.Search(len(l)-1, func(i int) bool { return l[i+1].From > moment })].Total
}

// during returns the least and the most load in a period.
func (l load) during(p period) (least, most float64) {
	least, most = l.at(p.From), l.at(p.From)
	for _, step := range l {
		if p.holds(step.From) {
			least, most = min(least, step.Total), max(most, step.Total)
		}
	}
	return least, most
}

// need is the fewest replicas that carry a load.
func need(total float64) int32 {
	return int32(min(max(math.Ceil(total/highWatermark), minReplicas), maxReplicas))
}

type metricKind string

const (
	// These are totals, of which each of ten hosts in front of the pods reports a tenth.
	countedRate metricKind = "rate"
	bucketCount metricKind = "count"
	gaugeTotal  metricKind = "gauge"
	// podMean is a gauge that each pod reports while it is ready.
	podMean metricKind = "podMean"
)

// metric is how the load gets into Datadog, and how it is queried.
type metric struct {
	Kind metricKind
	// Rollup is 0 for a query that states none.
	Rollup time.Duration
	// DefaultZero wraps the query, and Fill is the argument of its .fill().
	DefaultZero bool
	Fill        string
	MaxAge      time.Duration

	Lag  time.Duration
	Late []lateness
	// Gap is a period for which nothing is ever reported.
	Gap period
}

// lateness delays the reports of some hosts, beyond the metric's lag.
type lateness struct {
	// Hosts is how many of every ten.
	Hosts int
	By    time.Duration
	// During is zero for always. With only From, it never ends.
	During period
}

func usualMetric(kind metricKind) metric {
	return metric{Kind: kind, Rollup: 30 * second, Lag: usualLag}
}

const metricName = "web.load"

func (m metric) query() string {
	query, method := "sum:"+metricName+"{*}", "avg"
	switch m.Kind {
	case countedRate:
		query, method = query+".as_rate()", "sum"
	case bucketCount:
		query, method = query+".as_count()", "sum"
	case podMean:
		query = "avg:" + metricName + "{*}"
	case gaugeTotal:
	}
	if m.Rollup > 0 {
		query += fmt.Sprintf(".rollup(%s, %.0f)", method, m.Rollup.Seconds())
	}
	if m.Fill != "" {
		query += ".fill(" + m.Fill + ")"
	}
	if m.DefaultZero {
		query = "default_zero(" + query + ")"
	}
	return query
}

// width is that of a bucket. Without a rollup, each holds one report.
func (m metric) width() time.Duration { return cmp.Or(m.Rollup, reportInterval) }

// unit is the query's value for a load of 1.
func (m metric) unit() float64 {
	if m.Kind == bucketCount {
		return m.width().Seconds()
	}
	return 1
}

type scalerKind string

const (
	wpa      scalerKind = "WPA"
	stockHPA scalerKind = "HPA"
	// keda asks for the metric itself, on behalf of an HPA that adds KEDA's selector.
	keda scalerKind = "KEDA"
	// stranger scales as an HPA does, but no HPA in the cluster names the metric.
	stranger scalerKind = "stranger"
)

// scaler is the autoscaler. On a podMean, a WPA has the absolute algorithm and
// an HPA a Value target; on a total, they have average and AverageValue.
type scaler struct {
	Kind scalerKind
	// Open lifts a WPA's step limits and shortens its windows, as the example
	// of predictive scaling does. It takes away an HPA's stabilization window.
	Open bool
	// Spec has more fields of a WPA's, and Policy those of its ScalingPolicy, in YAML's
	// flow style. An HPA with a policy reads that too.
	Spec, Policy string
	// OnCPU scales on the pods' CPU, in place of the load. AlsoCPU gives a WPA both.
	OnCPU, AlsoCPU bool
}

type podBehaviour struct {
	// Pending is how long a new pod is, 30 s by default, and Unready how long it then runs before it is ready.
	Pending, Unready time.Duration
	// Blips make each pod unready for 4 to 8 s every minute or two.
	Blips bool
	// CrashLooping is how many of the first pods are ready for only 20 s in every 80.
	CrashLooping int
	// FailAbove, if set, is the load for each running pod at which all fail readiness.
	FailAbove float64
	// Rollout, if set, is when every pod starts to be replaced, with a surge of a
	// quarter. Unavailable lets a quarter go before their replacements are ready.
	Rollout     time.Duration
	Unavailable bool
	// Busy is how many of the first pods work on jobs, which they count in jobsMetric.
	Busy int
	// Request, if set, is each pod's CPU in cores, and RolledOutRequest that of the pods after a rollout.
	// A load of highWatermark takes one core.
	Request, RolledOutRequest float64
}

func (p podBehaviour) pending() time.Duration { return cmp.Or(p.Pending, 30*second) }

type datadogBehaviour struct {
	Skew time.Duration
	// Stall holds back all reports, and Outage fails all queries.
	Stall, Outage period
	// HourlyLimit is that of v1. With one, v2 is refused, or it would end every shortage.
	HourlyLimit int
	// Unhurried keeps refreshes to the usual period, as in a large fleet.
	Unhurried bool
}
