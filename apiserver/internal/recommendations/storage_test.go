package recommendations

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

type listOptions = metainternalversion.ListOptions

type fakeSource struct {
	mutex    sync.Mutex
	items    []v1alpha1.Recommendation
	starting bool
	computed atomic.Int32
}

func (s *fakeSource) set(items ...v1alpha1.Recommendation) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.items = items
}

func (s *fakeSource) HasSynced() bool { return !s.starting }

func (*fakeSource) PastScales(_, _ string) []v1alpha1.Scale {
	return []v1alpha1.Scale{{From: 1, To: 2}}
}

func (s *fakeSource) Recommendation(namespace, name string) (*v1alpha1.Recommendation, bool) {
	for _, item := range s.Recommendations(namespace, labels.Everything()) {
		if item.Name == name {
			return &item, true
		}
	}
	return nil, false
}

func (s *fakeSource) Recommendations(namespace string, selector labels.Selector) (found []v1alpha1.Recommendation) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.computed.Add(1)
	for _, item := range s.items {
		if (namespace == "" || namespace == item.Namespace) && selector.Matches(labels.Set(item.Labels)) {
			found = append(found, item)
		}
	}
	return found
}

func recommendation(namespace, name string, replicas int32) v1alpha1.Recommendation {
	return v1alpha1.Recommendation{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}},
		Target:     v1alpha1.TargetReference{Kind: "Deployment", Name: name + "-server"},
		Replicas:   v1alpha1.Replicas{Recommended: replicas},
	}
}

func newStorage(items ...v1alpha1.Recommendation) (*storage, *fakeSource) {
	source := &fakeSource{items: items}
	return &storage{source: source, clock: clock.RealClock{}}, source
}

func inNamespace(t *testing.T, namespace string) context.Context {
	return request.WithNamespace(t.Context(), namespace)
}

func list(t *testing.T, s *storage, namespace string, options listOptions) *v1alpha1.RecommendationList {
	t.Helper()
	listed, err := s.List(inNamespace(t, namespace), &options)
	if err != nil {
		t.Fatal(err)
	}
	return listed.(*v1alpha1.RecommendationList)
}

func TestListSelects(t *testing.T) {
	s, _ := newStorage(recommendation("bank", "web", 1), recommendation("shop", "queue", 1), recommendation("shop", "web", 1))
	for _, test := range []struct{ namespace, labels, fields, want string }{
		{want: "[bank/web shop/queue shop/web]"},
		{namespace: "shop", want: "[shop/queue shop/web]"},
		{labels: "app=web", want: "[bank/web shop/web]"},
		{fields: "metadata.name=web", want: "[bank/web shop/web]"},
		{fields: "metadata.namespace!=shop", want: "[bank/web]"},
		{fields: "target.kind=Deployment,target.name=queue-server", want: "[shop/queue]"},
		{namespace: "shop", fields: "metadata.name=web", want: "[shop/web]"},
		{namespace: "shop", fields: "metadata.name=web", labels: "app=queue", want: "[]"},
		{namespace: "shop", fields: "metadata.name=gone", want: "[]"},
	} {
		selector, err := labels.Parse(test.labels)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, item := range list(t, s, test.namespace, listOptions{LabelSelector: selector, FieldSelector: fields.ParseSelectorOrDie(test.fields)}).Items {
			names = append(names, item.Namespace+"/"+item.Name)
		}
		if got := fmt.Sprint(names); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestGetAgreesWithListAndAloneHasTheHistory(t *testing.T) {
	s, _ := newStorage(recommendation("shop", "web", 1))
	got, err := s.Get(inNamespace(t, "shop"), "web", nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, selector := range []fields.Selector{nil, fields.OneTermEqualSelector("metadata.name", "web")} {
		want := &list(t, s, "shop", listOptions{FieldSelector: selector}).Items[0]
		want.History = append(want.History, v1alpha1.Scale{From: 1, To: 2})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	if _, err := s.Get(inNamespace(t, "bank"), "web", nil); !apierrors.IsNotFound(err) {
		t.Errorf("in another namespace, got %v", err)
	}
}

func TestPastStatesAreNotMadeUp(t *testing.T) {
	s, source := newStorage(recommendation("shop", "web", 1))
	exact := listOptions{ResourceVersion: list(t, s, "", listOptions{}).ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	list(t, s, "", exact)
	source.set(recommendation("shop", "web", 2))
	if _, err := s.List(t.Context(), &exact); !apierrors.IsResourceExpired(err) {
		t.Errorf("got %v, want Expired", err)
	}
}

func TestNothingIsServedWhileStarting(t *testing.T) {
	s, source := newStorage()
	source.starting = true
	_, getErr := s.Get(t.Context(), "web", nil)
	_, listErr := s.List(t.Context(), &listOptions{})
	_, watchErr := s.Watch(t.Context(), &listOptions{})
	for verb, err := range map[string]error{"get": getErr, "list": listErr, "watch": watchErr} {
		if !apierrors.IsServiceUnavailable(err) {
			t.Errorf("%s: got %v, want 503", verb, err)
		}
	}
}

func TestTable(t *testing.T) {
	now := time.Unix(100_000, 0)
	web := recommendation("shop", "web", 6)
	web.CreationTimestamp = metav1.NewTime(now.Add(-5 * time.Hour))
	web.Replicas = v1alpha1.Replicas{Current: 4, Ready: 3, Proposed: 9, Recommended: 6}
	web.Metrics = []v1alpha1.Metric{
		{Name: "latency", Value: new(resource.MustParse("225")), LowWatermark: new(resource.MustParse("50")), HighWatermark: new(resource.MustParse("100"))},
		{Name: "queue"},
	}
	web.Steps = []v1alpha1.Step{{Reason: "AboveHighWatermark"}, {Reason: "ScaleUpLimit", Message: "50% at a time"}}
	web.Findings = []v1alpha1.Finding{{Code: "MisspeltValue"}}
	undecodable := v1alpha1.Recommendation{ObjectMeta: metav1.ObjectMeta{Name: "broken"}}

	s := &storage{clock: clocktesting.NewFakeClock(now)}
	table, err := s.ConvertToTable(t.Context(), &v1alpha1.RecommendationList{Items: []v1alpha1.Recommendation{web, undecodable}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"[web Deployment/web-server 4 3 9 6 ScaleUpLimit 5h latency=225 (50..100), queue=<unknown> MisspeltValue 50% at a time]",
		"[broken <none> 0 0 0 0 <none> <unknown> <none> <none> <none>]",
	} {
		if cells := table.Rows[i].Cells; fmt.Sprint(cells) != want || len(cells) != len(table.ColumnDefinitions) {
			t.Errorf("got %v under %d columns, want %s", cells, len(table.ColumnDefinitions), want)
		}
	}
}
