package decision_test

import (
	"fmt"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func TestWhatBoundsTheNextMove(t *testing.T) {
	for _, c := range []sceneCase{
		{"the limit factors", of(fresh(75)), func(*scene) {}, `8..15 up "" down ""`},
		{"the bounds", of(fresh(75)), func(s *scene) { s.Min, s.Max = 9, 12 }, `9..12 up "" down ""`},
		{"a minimum beyond one step", of(fresh(75)), func(s *scene) { s.Min = 30 }, `10..30 up "" down ""`},
		{"a pause upwards", of(fresh(75)), func(s *scene) { s.PauseUp = true }, `8..15 up "the ScalingPolicy pauses scaling up" down ""`},
		{"a freeze downwards", of(fresh(75)), func(s *scene) { s.Holds = []decision.Hold{{Message: "frozen", DownOnly: true}} }, `8..15 up "" down "frozen"`},
		{"a failing metric", of(fresh(75), failed), func(*scene) {}, `8..15 up "" down "metric1 fails"`},
		{"a limit of 0", of(fresh(75)), func(s *scene) { s.Down.LimitPercent = 0 }, `10..15 up "" down "scaleDownLimitFactor is 0, which forbids that direction"`},
	} {
		s := newScene(c.samples...)
		c.arrange(s)
		decided := s.decide()
		lowest, highest := decided.Reach(&s.Policy)
		if got := fmt.Sprintf("%d..%d up %q down %q", lowest, highest, decided.UpHeldBy(&s.Policy), decided.DownHeldBy(&s.Policy, s.History)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
