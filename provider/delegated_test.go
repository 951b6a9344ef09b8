package provider

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// Without its CA, nothing dials this delegate.
const delegateLoad = "--delegate=url=https://127.0.0.1:1,ca-file=absent,name=load,selector-key=owner"

var delegated = Metric{Namespace: namespace, Name: "load"}

func TestDatadogHearsNothingOfADelegatesMetric(t *testing.T) {
	r := newRig(t, delegateLoad)
	r.datadog.Set("queue.depth", 40)
	r.Track(hpa("web"), Needs{Metrics: []Metric{delegated, plain("queue.depth")}})
	r.wantValue(plain("queue.depth"), 40)
	if reading := r.Read(delegated); reading.LiveOnly == "" || reading.Query != "" || reading.Failure != nil {
		t.Errorf("got %+v", reading)
	}

	now := r.clock.Now()
	history, err := r.History(t.Context(), HistoryRequest{Metrics: []Metric{delegated, plain("queue.depth")}, From: now.Add(-time.Hour), Until: now})
	r.must(err)
	if refused := history.Metrics[0].Failure; refused == nil || refused.Reason != ReasonOtherProvider || history.Metrics[1].Failure != nil {
		t.Errorf("got %+v", history.Metrics)
	}
	if sent := r.datadog.RequestsFor("load"); len(sent) > 0 {
		t.Errorf("Datadog was sent %+v", sent)
	}
}

func TestDelegateIsPolledLongAfterTheStart(t *testing.T) {
	r := newRig(t, delegateLoad)
	r.datadog.Set("queue.depth", 40)
	r.use(plain("queue.depth"))
	r.refreshes("queue.depth", 3)
	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "web"}, Needs{Metrics: []Metric{delegated}})
	r.await("the poll's failure", func() bool { return r.Read(delegated).Failure != nil })
}

func TestDatadogMetricBehindADelegateStaysActive(t *testing.T) {
	r := newRig(t, delegateLoad)
	r.datadog.Set("queue.depth", 40)
	metric := r.put("m", `{query: "sum:queue.depth{*}"}`)
	metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"owner": "jobs"}}
	r.Track(hpa("jobs"), Needs{Metrics: []Metric{metric}})
	r.wantStatus("m", "Active Valid Updated 40 hpa:orchard/jobs")
}

func TestFollowerTakesOnlyASoundAnswerOfADelegate(t *testing.T) {
	key := sharedstate.KeyOf("delegated/1", json.RawMessage(`{"Namespace":"orchard","Name":"load","Selector":"nil"}`))
	stamp := `"` + time.Now().UTC().Format(time.RFC3339) + `"`
	sound := `{"Value":10,"Timestamp":` + stamp + `}`
	for _, answer := range []string{
		sound, `null`, `{}`, `[]`, `{"Timestamp":` + stamp + `}`, `{"Value":null,"Timestamp":` + stamp + `}`,
		`{"Value":1.7e308,"Timestamp":` + stamp + `}`, `{"Value":10,"Timestamp":"9999-12-31T23:59:59-10:00"}`,
	} {
		r := newReplica(t, fake.NewClientset(damage.SharedState(key, `{"value":`+answer+`,"fetched":`+stamp+`,"tried":`+stamp+`}`)), false, delegateLoad)
		r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "web"}, Needs{Metrics: []Metric{delegated}})
		if got := r.Read(delegated).Sample; (got != nil) != (answer == sound) || got != nil && got.Value != 10 {
			t.Errorf("%s gave %+v", answer, got)
		}
	}
}
