package decision_test

import (
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func TestCapToRoom(t *testing.T) {
	room := func(replicas int32, more ...func(*scene)) func(*scene) {
		return func(s *scene) {
			s.CapToRoom, s.Room = true, &decision.Room{Replicas: replicas}
			for _, arrange := range more {
				arrange(s)
			}
		}
	}
	runScenes(t, []sceneCase{
		{"holds a scale up at what fits", of(fresh(140)), room(12), "AboveHighWatermark 14, PlacementCap 12"},
		{"is silent where all fits", of(fresh(140)), room(14), "AboveHighWatermark 14"},
		{"keeps replicas that do not fit", of(fresh(140)), room(3), "AboveHighWatermark 14, PlacementCap 10"},
		{"shrinks nothing at rest", of(fresh(75)), room(3), "WithinWatermarks 10"},
		{"does not deepen a scale down", of(fresh(40)), room(3), "BelowLowWatermark 8"},
		{"is only advice without Cap", of(fresh(140)), room(12, func(s *scene) { s.CapToRoom = false }), "AboveHighWatermark 14"},
		{"lets a scale up through where room is unknown", of(fresh(140)), func(s *scene) { s.CapToRoom = true }, "AboveHighWatermark 14"},
		{"yields to minReplicas", of(fresh(75)), room(3, func(s *scene) { s.Min = 12 }), "WithinWatermarks 10, TooFewReplicas 12, PlacementCap 10, TooFewReplicas 12"},
		{"yields to a fallback", of(failed), room(3, func(s *scene) { s.FallbackReplicas, s.FailingSince = 20, now.Add(-time.Hour) }), "MetricFailed 10, Fallback 20"},
	})
}
