package workload

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

const parallelMarks = 8

// Load is how busy a pod is, as a deletion cost: 0 for idle.
type Load struct {
	Pod  *Pod
	Cost int32
}

// Loads rates the pods that a scale down could remove. A pod with no value is
// as busy as can be.
func Loads(pods []*Pod, valueOf func(pod string) (value float64, known bool)) []Load {
	var loads []Load
	for _, pod := range pods {
		if pod.State.Finished() || pod.State.Terminating {
			continue
		}
		load := Load{pod, math.MaxInt32}
		if value, known := valueOf(pod.Name); known {
			load.Cost = int32(min(max(math.Ceil(value), 0), math.MaxInt32))
		}
		loads = append(loads, load)
	}
	return loads
}

// Protect returns how many pods are busy, and the fewest replicas that keep them all.
func (t Target) Protect(loads []Load) (busy, floor int32) {
	if ordered(loads) {
		loads = slices.SortedFunc(slices.Values(loads), func(a, b Load) int { return ordinal(a.Pod) - ordinal(b.Pod) })
	}
	var position int32
	for _, load := range loads {
		if position++; load.Cost > 0 {
			busy, floor = busy+1, position
		}
	}
	if !ordered(loads) {
		return busy, busy
	}
	if busy > 0 { // a pod that is being replaced leaves a gap, but keeps its place
		floor += max(t.Replicas-position, 0)
	}
	return busy, floor
}

// ordered is true of a StatefulSet's pods, whose highest ordinals go whatever they cost.
func ordered(loads []Load) bool {
	return slices.ContainsFunc(loads, func(load Load) bool { return load.Pod.owner.Value().kind.Kind == "StatefulSet" })
}

func ordinal(pod *Pod) int {
	number, _ := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
	return number
}

// Mark writes each pod's deletion cost. It reports true only once the watch
// shows every mark, by when the ReplicaSet controller can be expected to see them.
func (s *Store) Mark(ctx context.Context, loads []Load) (marked bool, err error) {
	if ordered(loads) {
		return true, nil
	}
	marked = true
	patches, ctx := errgroup.WithContext(ctx)
	patches.SetLimit(parallelMarks)
	for _, load := range loads {
		if cost := strconv.Itoa(int(load.Cost)); load.Pod.deletionCost.Value() != cost {
			marked = false
			patches.Go(func() error { return s.setDeletionCost(ctx, load.Pod, cost) })
		}
	}
	return marked, patches.Wait()
}

func (s *Store) setDeletionCost(ctx context.Context, pod *Pod, cost string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, corev1.PodDeletionCost, cost)
	_, err := s.kube.CoreV1().Pods(pod.GetNamespace()).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: statusqueue.FieldManager})
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return nil
	case deniedByRBAC(err):
		return fmt.Errorf("scaleInProtection must patch pods before a scale down; in namespace %s, "+
			"bind the ClusterRole tidemark-scale-in-protection to Tidemark's ServiceAccount with a RoleBinding", pod.GetNamespace())
	}
	return fmt.Errorf("scaleInProtection cannot mark pod %s: %w", pod.Name, err)
}
