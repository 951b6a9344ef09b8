package refresh

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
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
	// obstacle is what last held back a half.
	obstacle obstacle
	// ticket is what it started with. It decides which slot the job holds,
	// whatever becomes of its entries.
	ticket  ticket
	started bool
}

// isProven reports whether Datadog has accepted these queries, over this window, before.
func (j *Job) isProven() bool { return j.entries[0].proven && !j.probes }

func (j *Job) isAdHoc() bool {
	return !slices.ContainsFunc(j.entries, func(e *entry) bool { return !e.isAdHoc() })
}

func (j *Job) start(now time.Time, t ticket) {
	window := j.entries[0].key.Window
	if j.probes {
		window += ProbeReach
	}
	j.Request = datadog.Request{API: t.api, From: now.Add(-window), To: now, Queries: make([]string, len(j.entries))}
	j.started, j.ticket = true, t
	for i, e := range j.entries {
		j.Request.Queries[i] = e.key.Query
		if j.purpose != canary {
			e.job, e.tried = j, true
		}
	}
}
