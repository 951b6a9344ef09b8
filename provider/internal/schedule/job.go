package schedule

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// ProbeReach is how much further back a probe looks than its query's window.
// The slowest metrics, AWS's, reach Datadog 25 minutes late.
const ProbeReach = time.Hour

// Job is one request. Each that Step returns must be given to Complete.
type Job struct {
	Request datadog.Request

	entries []*entry
	purpose purpose
	// probes is set for a probe, and for the halves of one.
	probes bool
	// full is set when there was no room for another query.
	full bool
	due  time.Time
	// obstacle is what last held it back, for wait if that is known.
	obstacle        store.Fault
	wait            time.Duration
	heldByNamespace bool

	// How it started decides which slot it holds, whatever becomes of its entries.
	started, startedAdHoc, startedRisky bool
	startedFor                          string
	// refundTo gets the request back if it succeeds.
	refundTo *quota.Allowance
}

// isProven reports whether Datadog has accepted these queries, over this window, before.
func (j *Job) isProven() bool { return j.entries[0].proven && !j.probes }

func (j *Job) isAdHoc() bool {
	return !slices.ContainsFunc(j.entries, func(e *entry) bool { return !e.isAdHoc() })
}

// isRisky is false for a canary, and for queries that worked when last sent.
func (j *Job) isRisky() bool {
	return j.purpose != canary && (j.purpose != refresh || j.entries[0].outages > 0)
}

func (j *Job) start(now time.Time) {
	window := j.entries[0].key.Window
	if j.probes {
		window += ProbeReach
	}
	j.Request = datadog.Request{From: now.Add(-window), To: now, Queries: make([]string, len(j.entries))}
	j.started, j.startedAdHoc, j.startedRisky, j.startedFor = true, j.isAdHoc(), j.isRisky(), j.entries[0].namespace()
	for i, e := range j.entries {
		j.Request.Queries[i] = e.key.Query
		if j.purpose != canary {
			e.job, e.tried = j, true
		}
	}
}
