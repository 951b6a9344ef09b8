package scalehistory

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// followerLag is the longest that a follower is expected to know of a scale that is not yet stored.
const followerLag = time.Minute

type recentScales struct {
	since, lastScale time.Time
	scales           []Scale
}

// Since returns a WPA's scales from a moment on, newest first and without their steps.
// It decodes them once for each lastScale, or every list of Recommendations would
// do so for every WPA that is stuck above its band.
func (h *History) Since(wpa types.UID, since, lastScale time.Time) (scales []Scale) {
	h.mu.Lock()
	known, found := h.recent[wpa]
	h.mu.Unlock()
	if found && known.since.Equal(since) && known.lastScale.Equal(lastScale) {
		return known.scales
	}
	for _, scale := range h.Of(wpa) {
		if !scale.Time.Time.Before(since.Truncate(time.Second)) {
			scale.Steps = nil
			scales = append(scales, scale)
		}
	}
	if len(scales) > 0 && !scales[0].Time.Time.Before(lastScale.Truncate(time.Second)) || h.config.Clock.Since(lastScale) > followerLag {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.recent[wpa] = recentScales{since, lastScale, scales}
	}
	return scales
}
