package workload

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

func TestIndexAgreesWithMatchingEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	names := []string{"p", "q", "r", "s"}
	var shapes placement.Shapes
	index, pods, following := newPodIndex(), map[string]*Pod{}, map[string]labels.Selector{}
	replace := func(name string, after *Pod) {
		before, got, want := pods[name], sets.Set[string]{}, sets.Set[string]{}
		for _, reader := range index.replace(before, after) {
			got.Insert(reader.Name)
		}
		for reader, selector := range following {
			matches := func(pod *Pod) bool { return pod != nil && selector.Matches(pod.Labels) }
			if (matches(before) || matches(after)) && (before == nil || after == nil || before.podFacts != after.podFacts) {
				want.Insert(reader)
			}
		}
		if pods[name] = after; !got.Equal(want) {
			t.Fatalf("told %v, want %v", got, want)
		}
	}
	for range 2000 {
		switch name := pick(names...); pick("set", "set", "delete", "follow") {
		case "set":
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: labels.Set{"a": pick("", "1", "2"), "b": pick("", "1", "2")}}}
			maps.DeleteFunc(pod.Labels, func(_, value string) bool { return value == "" })
			pod.Status.Phase = corev1.PodPhase(pick("Pending", "Running"))
			replace(name, trimPod(pod, &shapes))
		case "delete":
			replace(name, nil)
		case "follow":
			following[name], _ = labels.Parse(pick("a=1", "a=2,b=1", "a in (1,2)", "b", "!a", "a!=1,b=2"))
			index.follow(autoscaler.Ref{Namespace: "shop", Name: name}, following[name])
		}
		for _, selector := range following {
			want := slices.DeleteFunc(slices.Collect(maps.Values(pods)), func(pod *Pod) bool { return pod == nil || !selector.Matches(pod.Labels) })
			if got := index.matching("shop", selector); len(got) != len(want) || !sets.New(got...).HasAll(want...) {
				t.Fatalf("%s matches %d pods, want %d", selector, len(got), len(want))
			}
		}
	}
	for _, name := range names {
		replace(name, nil)
		index.follow(autoscaler.Ref{Namespace: "shop", Name: name}, nil)
		delete(following, name)
	}
	if left := len(index.pods) + len(index.shapes) + len(index.readers) + len(index.following); left > 0 {
		t.Errorf("%d entries are left in an empty index", left)
	}
}

// BenchmarkPodEvent trims and files one change, in a namespace whose workloads all share a label.
func BenchmarkPodEvent(b *testing.B) {
	for _, workloads := range []int{100, 10_000} {
		b.Run(fmt.Sprint(workloads, "-WPAs"), func(b *testing.B) {
			var shapes placement.Shapes
			index := newPodIndex()
			var kept *Pod
			for i := range 10 * workloads {
				pod := fleetPod(i, 0)
				kept = trimPod(pod, &shapes)
				index.replace(nil, kept)
				index.follow(autoscaler.Ref{Namespace: pod.Namespace, Name: pod.Labels["name"]}, labels.SelectorFromSet(pod.Labels))
			}
			pod := fleetPod(10*workloads-1, 0)
			for b.Loop() {
				pod.Status.StartTime.Time = pod.Status.StartTime.Add(1)
				changed := trimPod(pod, &shapes)
				if readers := index.replace(kept, changed); len(readers) != 1 {
					b.Fatalf("told %v", readers)
				}
				kept = changed
			}
		})
	}
}
