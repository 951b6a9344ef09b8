package provider

import (
	"fmt"
	"strings"
	"testing"

	clienttesting "k8s.io/client-go/testing"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// wantStatus waits for a status, summarised as its conditions that hold, any
// reason on Valid, its value and its references.
func (r *rig) wantStatus(name, want string) {
	r.t.Helper()
	r.await("the status "+want, func() bool {
		object, _ := r.objects.Get(namespace, name)
		var words []string
		for _, condition := range object.Status.Conditions {
			if condition.Status == "True" {
				words = append(words, string(condition.Type))
			} else {
				words = append(words, condition.Reason)
			}
		}
		words = append(words, object.Status.CurrentValue, object.Status.AutoscalerReferences)
		return strings.Join(strings.Fields(strings.Join(words, " ")), " ") == want
	})
}

func (r *rig) patchesOf(name string) (count int) {
	for _, action := range r.actions("patch") {
		if action.(clienttesting.PatchAction).GetName() == name {
			count++
		}
	}
	return count
}

func (r *rig) putAlwaysActive(name, value string) {
	r.putDocument(fmt.Appendf(nil, `
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: %s
  annotations: {external-metrics.datadoghq.com/always-active: %q}
spec: {query: "sum:load{*}.rollup(360000)", maxAge: 300h}`, name, value))
}

func TestStatusFollowsUseAndFailure(t *testing.T) {
	r := newRig(t)
	r.datadog.Set("load", 2500000.25)
	metric := r.put("m", `{query: "sum:load{*}"}`)
	r.wantStatus("m", "Updated 0")
	r.wantSent()

	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "b"}, Needs{Metrics: []Metric{metric}})
	r.Track(hpa("a"), Needs{Metrics: []Metric{metric}})
	r.wantStatus("m", "Active Valid Updated 2500000.25 hpa:orchard/a, wpa:orchard/b")
	r.datadog.Set("load", 1e-7)
	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "b"}, Needs{})
	r.wantStatus("m", "Active Valid Updated 0.0000001 hpa:orchard/a")

	r.datadog.Fail(fakedatadog.Outage())
	r.wantStatus("m", "Active Outage Updated Error 0.0000001 hpa:orchard/a")
	r.Track(hpa("a"), Needs{})
	r.wantStatus("m", "Updated 0.0000001")
}

func TestStatusIsWrittenOnlyWhenAllowedAndChanged(t *testing.T) {
	r := newRig(t, "--max-window=300h")
	r.gate.SetLeading(false)
	r.datadog.Set("load", 1)
	r.putAlwaysActive("forced", "1")
	r.putAlwaysActive("unparsable", "yes please")
	r.putAlwaysActive("dcaautogen-32402d8d", "true")
	r.refreshes("load", 3)
	if got := r.actions("patch"); len(got) > 0 {
		t.Fatalf("a follower wrote %v", got)
	}

	r.gate.SetLeading(true)
	r.wantStatus("forced", "Active Valid Updated 1")
	r.wantStatus("unparsable", "Updated 0")
	written := r.patchesOf("forced")
	r.refreshes("load", 3)
	if r.patchesOf("forced") != written || r.patchesOf("dcaautogen-32402d8d") > 0 {
		t.Errorf("needless writes: %v", r.actions("patch"))
	}
}

func TestRestartDoesNotDeactivateBeforeAutoscalersAreListed(t *testing.T) {
	r := newRig(t, "--refresh-period=1h")
	r.putDocument([]byte(`{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: m}, spec: {query: "a{*}"},
  status: {currentValue: "5", autoscalerReferences: "hpa:orchard/a", conditions: [{type: Active, status: "True"}]}}`))
	r.put("later", `{query: "a{*}"}`)
	r.wantStatus("later", "Updated 0")
	if r.patchesOf("m") > 0 {
		t.Error("the references were dropped at once")
	}
	r.statuses.Settle()
	r.wantStatus("m", "Updated 5")
}
