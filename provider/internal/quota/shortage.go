package quota

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Shortage says what bounds the budget now. It stays the same for as long as
// its cause does, so that a status which quotes it is written once.
func (b *Budget) Shortage(now time.Time) store.Shortage {
	shortage := store.Shortage{Limit: b.limit.Limit, Period: b.limit.Period}
	switch share := (1 - burstPart) * min(b.config.Share, 1-b.config.Reserve) * b.limitRate(); {
	case now.Before(b.holdUntil) && b.throttled:
		shortage.Cause, shortage.Reset = store.Throttled, b.statedReset
	case now.Before(b.holdUntil):
		shortage.Cause, shortage.Reset = store.LimitSpent, b.statedReset
	case b.config.HourlyCap > 0 && b.Rate() >= hourlyRate(b.config.HourlyCap):
		shortage.Cause = store.HourlyCap
	case b.Rate() < noticeableLoss*share:
		shortage.Cause = store.OtherClients
	case b.limit.Limit > 0:
		shortage.Cause = store.QuotaShare
	}
	return shortage
}

// noteReset ignores the second or two by which replies disagree on one reset.
func (b *Budget) noteReset(reset time.Time) {
	if reset.Sub(b.statedReset).Abs() > 2*resetMargin {
		b.statedReset = reset.Truncate(time.Second).UTC()
	}
}
