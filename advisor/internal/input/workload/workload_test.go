package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

func kindOf(apiVersion, name string) Kind {
	return Kind{name, schema.FromAPIVersionAndKind(apiVersion, name).GroupVersion().WithResource(strings.ToLower(name) + "s")}
}

func TestChooseKind(t *testing.T) {
	kinds := []Kind{kindOf("a.io/v2", "Fleet"), kindOf("a.io/v1", "Fleet"), kindOf("b.io/v1", "Fleet"), kindOf("a.io/v2", "Herd"), kindOf("a.io/v1", "Herd")}
	for written, want := range map[string]string{
		"a.io/v1 Fleet": "a.io/v1, Resource=fleets",
		"a.io/v0 Fleet": "a.io/v2, Resource=fleets",
		" herd":         "a.io/v2, Resource=herds",
		" Fleet":        "ambiguous; set spec.scaleTargetRef.apiVersion to one of a.io/v2, b.io/v1",
		"v1 Herd":       `no kind "v1 Herd"`,
	} {
		var reference Reference
		reference.APIVersion, reference.Kind, _ = strings.Cut(written, " ")
		kind, err := chooseKind(kinds, reference)
		if got := fmt.Sprint(kind.Resource, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", written, got, want)
		}
	}
}

func TestPodsFollowOwners(t *testing.T) {
	// An object's UID is its name. An owner is written "apiVersion kind name".
	meta := func(name, owner string) metav1.ObjectMeta {
		object := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), Labels: labels.Set{"app": "web"}}
		if fields := strings.Fields(owner); len(fields) == 3 {
			object.OwnerReferences = []metav1.OwnerReference{{APIVersion: fields[0], Kind: fields[1], Name: fields[2], UID: types.UID(fields[2])}}
		}
		return object
	}
	pod := func(name, owner string) *corev1.Pod { return &corev1.Pod{ObjectMeta: meta(name, owner)} }
	store := NewStore(fake.NewClientset(
		&appsv1.Deployment{ObjectMeta: meta("web", "a.io/v1 Fleet fleet")},
		&appsv1.Deployment{ObjectMeta: meta("web-canary", "")},
		&appsv1.ReplicaSet{ObjectMeta: meta("any-name", "apps/v1 Deployment web")},
		&appsv1.ReplicaSet{ObjectMeta: meta("web-1", "apps/v1 Deployment web-canary")},
		pod("own", "apps/v1 ReplicaSet any-name"), pod("canary", "apps/v1 ReplicaSet web-1"), pod("bare", ""),
		pod("job", "batch/v1 Job migrate"), pod("unreadable", "b.io/v1 Cell cell"), pod("rival", "a.io/v1 Fleet other"),
	), nil, clock.RealClock{}, nil, Listeners{Target: func(Reference) {}, Reader: func(autoscaler.Ref) {}})
	go store.Run(t.Context())
	cache.WaitForCacheSync(t.Context().Done(), store.HasSynced)

	exact := labels.Set{"app": "web"}.AsSelector()
	exists, _ := labels.Parse("app")
	for _, c := range []struct {
		target Target
		skip   bool
		want   string
	}{
		{Target{Kind: kindOf("apps/v1", "Deployment"), UID: "web", Selector: exact}, false, "own rival unreadable"},
		{Target{Kind: kindOf("a.io/v1", "Fleet"), UID: "fleet", Selector: exists}, false, "job own unreadable"},
		{Target{Kind: kindOf("apps/v1", "Deployment"), UID: "web", Selector: exact}, true, "bare canary job own rival unreadable"},
		{Target{Kind: kindOf("a.io/v1", "Fleet"), UID: "fleet"}, true, ""},
	} {
		c.target.Namespace = "shop"
		var names []string
		for _, pod := range store.Pods(c.target, c.skip) {
			names = append(names, pod.Name)
		}
		if slices.Sort(names); strings.Join(names, " ") != c.want {
			t.Errorf("%s, skipping the check %v: got %v, want %s", c.target.UID, c.skip, names, c.want)
		}
	}
}

func TestProtect(t *testing.T) {
	values := map[string]float64{"web-0": 0, "web-1": 0.2, "web-2": -1, "web-10": 0}
	var pods []*Pod
	for _, name := range []string{"web-10", "web-9", "web-2", "web-1", "web-0"} {
		pods = append(pods, trimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}, &placement.Shapes{}))
	}
	loads := Loads(pods, func(pod string) (float64, bool) { value, known := values[pod]; return value, known })
	if busy, floor := (Target{Kind: kindOf("apps/v1", "Deployment"), Replicas: 11}).Protect(loads); busy != 2 || floor != 2 {
		t.Errorf("Deployment: %d busy and a floor of %d, want 2 and 2", busy, floor)
	}
	pods[0].owner = unique.Make(owner{kind: schema.GroupKind{Kind: "StatefulSet"}}) // whatever the target that owns it
	if busy, floor := (Target{Kind: kindOf("a.io/v1", "Fleet"), Replicas: 11}).Protect(loads); busy != 2 || floor != 10 {
		t.Errorf("StatefulSet: %d busy and a floor of %d, want 2 and 10, which keeps web-9", busy, floor)
	}
}
