package workload

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/nodes"
)

func TestWorkloadTakesTheNewestPodOfTheCurrentTemplate(t *testing.T) {
	// An object's UID is its name, and each pod and template says in a label which it is.
	meta := func(name, revision, ownerKind, owner string) metav1.ObjectMeta {
		object := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), Annotations: map[string]string{revisionAnnotation: revision}}
		if owner != "" {
			object.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: owner, UID: types.UID(owner)}}
		}
		return object
	}
	pod := func(name, ownerKind, owner, hash string, started int64) *corev1.Pod {
		made := &corev1.Pod{ObjectMeta: meta(name, "", ownerKind, owner), Status: corev1.PodStatus{StartTime: &metav1.Time{Time: time.Unix(started, 0)}}}
		made.Labels = labels.Set{"is": name, appsv1.StatefulSetRevisionLabel: hash}
		return made
	}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels.Set{"is": "template"}}}
	deployment := func(name, revision string) runtime.Object {
		return &appsv1.Deployment{ObjectMeta: meta(name, revision, "", ""), Spec: appsv1.DeploymentSpec{Template: template}}
	}
	set := func(name, revision, owner string) runtime.Object {
		return &appsv1.ReplicaSet{ObjectMeta: meta(name, revision, "Deployment", owner), Spec: appsv1.ReplicaSetSpec{Template: template}}
	}
	failed := pod("failed", "ReplicaSet", "web-2", "", 9)
	failed.Status.Phase = corev1.PodFailed
	store := NewStore(fake.NewSimpleClientset(
		deployment("web", "2"), set("web-1", "1", "web"), set("web-2", "2", "web"), failed,
		pod("old", "ReplicaSet", "web-1", "", 5), pod("first", "ReplicaSet", "web-2", "", 1), pod("second", "ReplicaSet", "web-2", "", 2),
		deployment("fresh", "2"), set("fresh-1", "1", "fresh"), pod("outdated", "ReplicaSet", "fresh-1", "", 1),
		&appsv1.StatefulSet{ObjectMeta: meta("db", "", "", ""), Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}},
		pod("db-0", "StatefulSet", "db", "new", 1), pod("db-1", "StatefulSet", "db", "old", 2),
		set("bare", "", ""), pod("any", "ReplicaSet", "bare", "", 1),
	), nil, clock.RealClock{}, nil, Listeners{Target: func(Reference) {}, Pod: func(_, _ nodes.Pod) {}})
	go store.Run(t.Context())
	cache.WaitForCacheSync(t.Context().Done(), store.HasSynced)

	for _, c := range []struct{ apiVersion, kind, name, want string }{
		{"apps/v1", "Deployment", "web", "second or old, 3 shapes, rolling out true, template true"},
		{"apps/v1", "Deployment", "fresh", "template or outdated, 1 shapes, rolling out true, template true"},
		{"apps/v1", "StatefulSet", "db", "db-0, 2 shapes, rolling out true, template true"},
		{"apps/v1", "ReplicaSet", "bare", "template or any, 1 shapes, rolling out false, template true"},
		{"a.io/v1", "Fleet", "web", "old, 3 shapes, rolling out false, template false"},
	} {
		got := store.Workload(Target{Kind: kindOf(c.apiVersion, c.kind), Namespace: "shop", Name: c.name, UID: types.UID(c.name), Selector: labels.Everything()}, false)
		next := got.Next.Labels["is"]
		if got.Earlier != nil {
			next += " or " + got.Earlier.Labels["is"]
		}
		if text := fmt.Sprintf("%s, %d shapes, rolling out %v, template %v", next, len(got.Own), got.RollingOut, got.Template != nil); text != c.want {
			t.Errorf("%s %s: got %s, want %s", c.kind, c.name, text, c.want)
		}
	}
}
