package datadogmetric

import (
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// One write mends any status.
func FuzzStatus(f *testing.F) {
	damage.AddStatuses(f, "Updated")
	f.Add(`{"currentValue":7,"autoscalerReferences":["hpa:shop/web"]}`)
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, status string) {
		for _, state := range []State{{}, {Active: true, Value: 5, Timestamp: now}, {Active: true, Reason: "Outage"}} {
			write := func(status string) (string, difference) {
				stored := Decode(damage.WithStatus(t, `{"query":"avg:load{*}"}`, status), query.Variables{}).Status
				wanted := render(state, stored, now)
				return damage.Encode(t, wanted), compare(stored, wanted)
			}
			mended, _ := write(status)
			if again, urgency := write(mended); urgency != same {
				t.Errorf("wrote %s, and then %s", mended, again)
			}
		}
	})
}
