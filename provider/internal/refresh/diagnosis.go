package refresh

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

const (
	// suspiciousOutages in a row start the diagnosis of a batch.
	suspiciousOutages = 3
	// So many canaries in a row must succeed before a batch is blamed, and then
	// before each of its halves is. When half of all requests fail, one diagnosis in
	// 16 splits a batch, and one half in four is split again, so it dies out.
	canariesForBatch = 4
	canariesForHalf  = 1
)

// diagnosis tells a query that is too heavy from trouble at Datadog, which give the
// same timeouts and 5xx. A job that keeps failing waits while canaries are sent:
// single queries that are likely to work. It is blamed only if they all do. One
// that fails clears every suspect, so an outage costs one more request a period.
type diagnosis struct {
	suspects []*suspect
	// canaryOut is set while one is in flight.
	canaryOut   bool
	pausedUntil time.Time
}

type suspect struct {
	job   *Job
	reply datadog.Reply
	since time.Time
	// canaries is how many more must succeed.
	canaries int
}

// startDiagnosis reports whether a job that met an outage now waits for canaries.
func (s *Scheduler) startDiagnosis(now time.Time, job *Job, reply datadog.Reply) bool {
	t := s.diagnoses[job.ticket.adHoc]
	keepsFailing := slices.ContainsFunc(job.entries, func(e *entry) bool { return *e.outagesOf(job) >= suspiciousOutages })
	if !keepsFailing || now.Before(t.pausedUntil) {
		return false
	}
	canaries := canariesForBatch
	if job.purpose == bisection {
		canaries = canariesForHalf
	}
	t.suspects = append(t.suspects, &suspect{job: job, reply: reply, since: now, canaries: canaries})
	return true
}

func (s *Scheduler) sendCanary(st *step, adHoc bool) {
	t := s.diagnoses[adHoc]
	if len(t.suspects) == 0 || t.canaryOut {
		return
	}
	e := s.likeliestToWork(adHoc)
	if e == nil {
		s.clearSuspects(st.now, t)
		return
	}
	pass := ticket{account: account{e.payer, adHoc, canary}, api: min(t.suspects[0].job.Request.API, s.apiOf(e))}
	if t.canaryOut = !s.try(st, pass, e).fault.Failed(); t.canaryOut {
		s.start(st, &Job{entries: []*entry{e}, purpose: canary}, pass)
	}
}

// likeliestToWork breaks ties by a hash, as heavy queries tend to have like names.
func (s *Scheduler) likeliestToWork(adHoc bool) *entry {
	hash := func(e *entry) uint32 { return crc32.ChecksumIEEE([]byte(e.key.Query)) }
	var best *entry
	for _, e := range s.entries {
		if e.isAdHoc() != adHoc || !e.tried || e.refusals > 0 || s.standsBy(e) {
			continue
		}
		if best == nil || cmp.Or(e.failedCanaries-best.failedCanaries, e.outages-best.outages, cmp.Compare(hash(e), hash(best))) < 0 {
			best = e
		}
	}
	return best
}

// completeCanary uses the reply only as evidence: its query is refreshed with its own batch.
func (s *Scheduler) completeCanary(now time.Time, job *Job, reply datadog.Reply) {
	t, e := s.diagnoses[job.ticket.adHoc], job.entries[0]
	t.canaryOut = false
	if reply.Fault.Failed() {
		e.failedCanaries++
		t.pausedUntil = job.Request.To.Add(s.periodOf(e))
		s.clearSuspects(now, t)
		return
	}
	e.failedCanaries, e.outages = 0, 0
	t.suspects = slices.DeleteFunc(t.suspects, func(waiting *suspect) bool {
		if !job.Request.To.Before(waiting.since) {
			waiting.canaries--
		}
		if waiting.canaries == 0 {
			s.conclude(now, waiting.job, waiting.reply, true)
		}
		return waiting.canaries == 0
	})
}

func (s *Scheduler) clearSuspects(now time.Time, t *diagnosis) {
	for _, waiting := range t.suspects {
		s.conclude(now, waiting.job, waiting.reply, false)
	}
	t.suspects = nil
}
