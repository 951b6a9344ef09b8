package metrics

import (
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Protection reads a scaleInProtection query: the floor that busy pods set, and each pod's load.
func (s *Store) Protection(query provider.GroupedQuery, target workload.Target, pods []*workload.Pod) (*decision.Protection, []workload.Load) {
	reading := s.provider.ReadGrouped(query)
	missing := 0
	loads := workload.Loads(pods, func(pod string) (float64, bool) {
		sample, known := reading.Samples[pod]
		if !known || sample.Doubt != 0 && sample.Peak().Value == 0 || sample.Value < 0 {
			missing++
			return 0, false
		}
		return sample.Peak().Value, true
	})
	busy, floor := target.Protect(loads)
	message := fmt.Sprintf("%d of %d pods are busy", busy, len(loads))
	switch {
	case reading.Failure != nil:
		message = "every pod counts as busy while the scaleInProtection query fails: " + reading.Failure.Error()
	case missing > 0:
		message += fmt.Sprintf(", counting %d that the scaleInProtection query gives no settled value for", missing)
	}
	if floor > busy {
		message += ", and a StatefulSet removes its highest ordinals first"
	}
	return &decision.Protection{Floor: floor, Message: message}, loads
}
