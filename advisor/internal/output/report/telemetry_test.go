package report

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	dto "github.com/prometheus/client_model/go"
	testclock "k8s.io/utils/clock/testing"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// scrapeOf goes through Gatherers, which refuses a series that stands twice or has an illegal name.
func scrapeOf(labelKeys []string, reports ...*Report) prometheus.Gatherer {
	exporter := NewExporter(slices.Values(reports), testclock.NewFakePassiveClock(start), labelKeys)
	return prometheus.Gatherers{prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return slices.Collect(exporter.Families), nil })}
}

// Dashboards depend on every name, label and type in the file.
func TestEverySeries(t *testing.T) {
	web := reportOn(start, decision.History{LastScale: start.Add(-2 * time.Minute)}, sampleOf(400))
	web.Target = wpav1alpha1.CrossVersionObjectReference{Kind: "Deployment", Name: "front"}
	web.Totals, web.LifecycleControl = Totals{ReplicasUp: 7, ReplicasDown: 3}, true
	web.Decision.Holds = []decision.Hold{{Reason: decision.DatadogMonitorNotOK}}
	web.Decision.Prediction = &decision.Prediction{InForce: true, State: forecast.Ready, Outlook: &forecast.Outlook{Replicas: 14}}
	lost := reportOn(start, decision.History{}, sampleOf(60))
	lost.Meta.Name, lost.Fault, lost.Unapplied = "lost", Cause{Reason: recommendationv1alpha1.ReasonFailedGetScale}, Cause{Reason: recommendationv1alpha1.ReasonDryRun}

	want, err := os.ReadFile("testdata/series.txt")
	if err != nil {
		t.Fatal(err)
	}
	if err := testutil.GatherAndCompare(scrapeOf(nil, web, lost), strings.NewReader(string(want))); err != nil {
		t.Error(err)
	}
}

func TestSeriesSurviveAwkwardNames(t *testing.T) {
	registry := scrapeOf([]string{"example.com/team", "example_com/team", "namespace", "1st"}, reportOn(start, decision.History{}, sampleOf(60), sampleOf(70)))
	want := `# HELP wpa_controller_labels_info Always 1, with the WPA labels that DD_LABELS_AS_TAGS lists.
# TYPE wpa_controller_labels_info gauge
wpa_controller_labels_info{_st="",dry_run="false",example_com_team="a\"b",namespace="shop",resource_kind="",resource_name="",resource_namespace="shop",target_name="",wpa_name="web",wpa_namespace="shop"} 1
`
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), "wpa_controller_labels_info"); err != nil {
		t.Error(err)
	}
}
