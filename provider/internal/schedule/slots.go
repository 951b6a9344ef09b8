package schedule

import "slices"

// hasSlot reports whether there is room in flight for one more request. Ad-hoc
// queries have slots of their own. Of the autoscalers', requests that may well
// hang leave a quarter free, so that working queries never wait for them.
func (s *Scheduler) hasSlot(job *Job) bool {
	adHoc := job.isAdHoc()
	var all, risky int
	for _, other := range s.inFlight {
		if other.startedAdHoc == adHoc {
			all++
			if other.startedRisky {
				risky++
			}
		}
	}
	return all < s.config.Parallel && (!job.isRisky() || risky < s.config.Parallel-s.config.Parallel/4)
}

// namespaceHasSlot keeps one namespace's risky requests to half of the slots.
// Any namespace in a job may make room for it.
func (s *Scheduler) namespaceHasSlot(job *Job) bool {
	if job.isAdHoc() || !job.isRisky() {
		return true
	}
	held := map[string]int{}
	for _, other := range s.inFlight {
		if other.startedRisky {
			held[other.startedFor]++
		}
	}
	return slices.ContainsFunc(job.entries, func(e *entry) bool { return held[e.namespace()] < max(s.config.Parallel/2, 1) })
}
