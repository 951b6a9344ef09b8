package nodes

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// Snapshot is the cluster at one moment, with the answers that it has given.
type Snapshot struct {
	*placement.Cluster

	mu    sync.Mutex
	rooms map[question]func() placement.Room
}

type question struct {
	target                  types.UID
	next, earlier, template *placement.Shape
	shapes                  int
	rollingOut              bool
}

// RoomFor is placement.RoomFor, worked out once for each target. The result is shared.
func (s *Snapshot) RoomFor(target types.UID, workload placement.Workload) placement.Room {
	asked := question{target, workload.Next, workload.Earlier, workload.Template, len(workload.Own), workload.RollingOut}
	s.mu.Lock()
	answer := s.rooms[asked]
	if answer == nil {
		if s.rooms == nil {
			s.rooms = map[question]func() placement.Room{}
		}
		answer = sync.OnceValue(func() placement.Room { return placement.RoomFor(s.Cluster, workload) })
		s.rooms[asked] = answer
	}
	s.mu.Unlock()
	return answer()
}
