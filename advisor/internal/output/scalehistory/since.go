package scalehistory

import (
	"hash/crc32"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// recentKey is all that an answer of Since depends on.
type recentKey struct {
	since      int64
	entry      uint32 // a checksum
	lastReport uint64
}

type recentScales struct {
	key    recentKey
	scales []Scale
}

// Since returns the last scales that an autoscaler decided on from a moment on, newest
// first and without their steps. It decodes them once for each change of the history, or
// every list of Recommendations would do so for every WPA that is stuck above its band.
func (h *History) Since(owner types.UID, since time.Time) (scales []Scale) {
	key := recentKey{since: since.Unix(), entry: crc32.ChecksumIEEE(h.Shards.Get(shardIndex(owner)).Entries[string(owner)+suffixV2])}
	h.mu.Lock()
	if unwritten := h.unwritten[shardIndex(owner)][owner]; len(unwritten) > 0 {
		key.lastReport = unwritten[0].sequence
	}
	known, found := h.recent[owner]
	h.mu.Unlock()
	if found && known.key == key {
		return known.scales
	}
	for _, r := range h.records(owner) {
		if r.Decided && r.Time >= key.since && len(scales) < detailedScales {
			scale := r.scale()
			scale.Steps = nil
			scales = append(scales, scale)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recent[owner] = recentScales{key, scales}
	return scales
}
