package externalmetrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	metricsapi "k8s.io/metrics/pkg/apis/external_metrics"
	adapter "sigs.k8s.io/custom-metrics-apiserver/pkg/provider"

	"github.com/tidemark-autoscaler/tidemark/provider"
)

type fakeSource struct {
	sample   provider.Sample
	err      error
	starting bool
	asked    provider.Metric
}

func (s *fakeSource) HasSynced() bool { return !s.starting }

func (s *fakeSource) Get(_ context.Context, metric provider.Metric) (provider.Sample, error) {
	s.asked = metric
	return s.sample, s.err
}

func get(t *testing.T, source Source, selector string) (*metricsapi.ExternalMetricValueList, error) {
	t.Helper()
	parsed, err := labels.Parse(selector)
	if err != nil {
		t.Fatal(err)
	}
	return (&Provider{Source: source}).GetExternalMetric(t.Context(), "shop", parsed, adapter.ExternalMetricInfo{Metric: "Queue.Depth"})
}

func TestOneItemWithThePointsTime(t *testing.T) {
	source := &fakeSource{sample: provider.Sample{Value: 7, Timestamp: time.Unix(1000, 0)}}
	list, err := get(t, source, "")
	if err != nil {
		t.Fatal(err)
	}
	if want := (provider.Metric{Namespace: "shop", Name: "Queue.Depth"}); source.asked != want {
		t.Errorf("asked for %+v, want %+v", source.asked, want)
	}
	if len(list.Items) != 1 || list.Items[0].MetricName != "queue.depth" || list.Items[0].Timestamp.Unix() != 1000 {
		t.Errorf("got %+v", list.Items)
	}
}

func TestQuantities(t *testing.T) {
	for _, test := range []struct {
		value float64
		want  string
	}{
		{0, "0"},
		{math.Copysign(0, -1), "0"},
		{0.5, "500m"},
		{-0.5, "-500m"},
		{1.0 / 3, "333333334n"},
		{2_500_000, "2500e3"},
		{1234567.891, "1.234567891e+06"},
		{1e-12, "1e-9"},
		{math.SmallestNonzeroFloat64, "1e-9"},
		{1.5e19, "1.5e+19"},
		{1.25e300, "1250e297"},
		{math.MaxFloat64, "179769313486231570e291"},
	} {
		list, err := get(t, &fakeSource{sample: provider.Sample{Value: test.value}}, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := list.Items[0].Value.String(); got != test.want {
			t.Errorf("%v is served as %s, want %s", test.value, got, test.want)
		}
	}
}

func TestSelectorsArriveWhole(t *testing.T) {
	type expressions = []metav1.LabelSelectorRequirement
	for selector, want := range map[string]metav1.LabelSelector{
		"env=Prod,zone==a": {MatchLabels: map[string]string{"env": "Prod", "zone": "a"}},
		"env=":             {MatchLabels: map[string]string{"env": ""}},
		"env!=dev":         {MatchExpressions: expressions{{Key: "env", Operator: "NotIn", Values: []string{"dev"}}}},
		"env in (b,a)":     {MatchExpressions: expressions{{Key: "env", Operator: "In", Values: []string{"a", "b"}}}},
		"env notin (a,b)":  {MatchExpressions: expressions{{Key: "env", Operator: "NotIn", Values: []string{"a", "b"}}}},
		"canary,!debug":    {MatchExpressions: expressions{{Key: "canary", Operator: "Exists"}, {Key: "debug", Operator: "DoesNotExist"}}},
		"team=a,team=b": {
			MatchLabels:      map[string]string{"team": "a"},
			MatchExpressions: expressions{{Key: "team", Operator: "In", Values: []string{"b"}}},
		},
	} {
		source := &fakeSource{}
		if _, err := get(t, source, selector); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(&want, source.asked.Selector, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", selector, diff)
		}
	}
}

func TestFailures(t *testing.T) {
	noData := &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusUnprocessableEntity}}
	for name, test := range map[string]struct {
		source   fakeSource
		selector string
		want     int32
	}{
		"the source's own status": {source: fakeSource{err: fmt.Errorf("wrapped: %w", noData)}, want: http.StatusUnprocessableEntity},
		"another error":           {source: fakeSource{err: errors.New("broken")}, want: http.StatusInternalServerError},
		"not a number":            {source: fakeSource{sample: provider.Sample{Value: math.NaN()}}, want: http.StatusInternalServerError},
		"infinite":                {source: fakeSource{sample: provider.Sample{Value: math.Inf(1)}}, want: http.StatusInternalServerError},
		"starting":                {source: fakeSource{starting: true}, want: http.StatusServiceUnavailable},
		"greater than":            {selector: "shard>3", want: http.StatusBadRequest},
		"less than":               {selector: "env=prod,shard<3", want: http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := get(t, &test.source, test.selector)
			if err == nil || responsewriters.ErrorToAPIStatus(err).Code != test.want {
				t.Errorf("got %#v, want status %d", err, test.want)
			}
		})
	}
}
