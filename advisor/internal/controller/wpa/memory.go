package wpa

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// memory is what one reconciliation of a WPA leaves for the next. Readers work on copies.
type memory struct {
	// owning is true while this replica maintains the status, and so knows better than it.
	owning  bool
	history decision.History
	// watchedSince is when this process first had all that a decision needs.
	watchedSince time.Time
	totals       report.Totals
	status       *wpav1alpha1.Status // as it should be stored
	latest       *report.Report

	// written is the target as the last scale left it, for as long as the watch lags.
	written workload.Target
	// suspect is set while a scale may have happened that history does not show.
	suspect *suspectedScale
	// zeroClaimedUntil is how long a zero that the watch has yet to show would be Tidemark's own.
	zeroClaimedUntil time.Time
	scaleError       string
	fight            fight
	// announced is the last reason for not acting that an event has told of.
	announced decision.Reason
}

// watchLag is the longest that a write is expected to take to show, even in a polled target.
const watchLag = time.Minute

// suspectedScale did happen if the target is no longer at from.
type suspectedScale struct {
	from int32
	at   time.Time
	// beforeTakeover is true for one by an earlier process, which is checked just once.
	beforeTakeover bool
}

// recall brings the memory in line with a status that somebody else maintains, or last did.
func (m *memory) recall(wpa *autoscalers.WPA, owning bool, now time.Time) {
	wasOwning := m.owning
	if m.owning = owning; wasOwning && owning {
		return
	}
	stored := report.Recall(&wpa.Status, now)
	m.history.LastScale, m.history.ScaledToZero = stored.LastScale, stored.ScaledToZero
	// A stored time counts only if this process has not seen its condition broken since.
	extend := func(seen *time.Time, stored time.Time) {
		if m.watchedSince.IsZero() || (!seen.IsZero() && !seen.After(m.watchedSince)) {
			*seen = decision.Earlier(*seen, stored)
		}
	}
	extend(&m.history.AboveSince, stored.AboveSince)
	extend(&m.history.BelowSince, stored.BelowSince)
	extend(&m.history.FailingSince, stored.FailingSince)
	m.totals.Scales, m.status, m.scaleError, m.suspect = wpa.Status.ScalingEventsCount, &wpa.Status, "", nil
	m.fight = fight{}

	// The process before may have died between a scale and its status.
	if from, ok := report.Baseline(&wpa.Status); ok && owning {
		m.suspect = &suspectedScale{from: from, at: now, beforeTakeover: true}
	}
	if stored.ScaledToZero && owning {
		m.zeroClaimedUntil = now.Add(watchLag)
	}
}

// see returns the target as it is best known, and settles any suspected scale.
func (m *memory) see(target workload.Target, now time.Time) workload.Target {
	if m.written.UID == target.UID && watch.Newer(m.written.Version, target.Version) {
		target.Version, target.Replicas = m.written.Version, m.written.Replicas
	}
	if target.Replicas == 0 && now.Before(m.zeroClaimedUntil) {
		m.history.ScaledToZero = true
	}
	if suspect := m.suspect; suspect != nil {
		changed := target.Replicas != suspect.from
		if changed && !target.ScaledByOther {
			m.history.LastScale = suspect.at
			m.totals.Scales++
		}
		if changed || suspect.beforeTakeover {
			m.suspect = nil
		}
	}
	return target
}

// wpaRecord is all that the controller keeps of one WPA.
type wpaRecord struct {
	uid     types.UID
	tracked tracked // only the WPA's worker uses it

	mu     sync.Mutex // never held across I/O
	memory memory
	// written is the last status that this replica stored, as of writtenVersion.
	written        *wpav1alpha1.Status
	writtenVersion string

	writing sync.Mutex // held across a status write
}

func (r *wpaRecord) load() memory {
	if r == nil {
		return memory{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memory
}

func (r *wpaRecord) save(m memory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memory = m
}

// stored returns the status in the API server, and the WPA's resource version.
func (r *wpaRecord) stored(wpa *autoscalers.WPA) (*wpav1alpha1.Status, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writtenVersion == wpa.ResourceVersion || watch.Newer(r.writtenVersion, wpa.ResourceVersion) {
		return r.written, r.writtenVersion
	}
	return &wpa.Status, wpa.ResourceVersion
}

func (r *wpaRecord) wrote(status *wpav1alpha1.Status, version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written, r.writtenVersion = status, version
}

type records struct {
	mu    sync.RWMutex
	byRef map[autoscaler.Ref]*wpaRecord
}

// find returns nil for a WPA that has none, such as one created anew under an old name.
func (r *records) find(wpa *autoscalers.WPA) *wpaRecord {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if found := r.byRef[wpa.Ref()]; found != nil && found.uid == wpa.UID {
		return found
	}
	return nil
}

// obtain is called only by the WPA's one worker.
func (r *records) obtain(wpa *autoscalers.WPA) *wpaRecord {
	if found := r.find(wpa); found != nil {
		return found
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRef == nil {
		r.byRef = map[autoscaler.Ref]*wpaRecord{}
	}
	r.byRef[wpa.Ref()] = &wpaRecord{uid: wpa.UID}
	return r.byRef[wpa.Ref()]
}

func (r *records) drop(ref autoscaler.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byRef, ref)
}

func (r *records) all() []*wpaRecord {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Values(r.byRef))
}
