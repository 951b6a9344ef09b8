package workload

import (
	"bytes"
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// OnRescale sets the listener for a change of any watched or polled workload's
// replica count. It must not block. Call it once, before Run.
func (s *Store) OnRescale(listener func(before, after Target)) {
	s.rescaled = listener
	for _, kind := range s.builtins {
		kind.cache.OnChange(func(before, after *builtin) {
			if before != nil && after != nil {
				s.compare(before.target(kind.Kind), after.target(kind.Kind))
			}
		})
	}
}

func (s *Store) pollScale(ctx context.Context, key scaleKey) (Target, error) {
	before := s.scales.Get(key).Value
	after, err := s.getScale(ctx, key)
	if err == nil && watch.Newer(after.Version, before.Version) {
		s.compare(before, after)
	}
	return after, err
}

func (s *Store) compare(before, after Target) {
	if s.rescaled != nil && before.UID == after.UID && before.Replicas != after.Replicas {
		s.rescaled(before, after)
	}
}

// replicasManager returns the field manager that last changed spec.replicas. That
// one takes the field from all others, and only an apply of the same count can join it.
func replicasManager(entries []metav1.ManagedFieldsEntry) (manager string) {
	for _, entry := range entries {
		if entry.Subresource == "status" || entry.FieldsV1 == nil {
			continue
		}
		owned := entry.FieldsV1.GetRawBytes()
		if !bytes.Contains(owned, []byte(`"f:replicas"`)) { // which spares decoding most entries
			continue
		}
		var fields struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		if json.Unmarshal(owned, &fields) == nil && fields.Spec.Replicas != nil && (manager == "" || entry.Operation == metav1.ManagedFieldsOperationUpdate) {
			manager = entry.Manager
		}
	}
	return manager
}
