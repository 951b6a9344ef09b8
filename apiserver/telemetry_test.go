package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

func gaugeFamily(name string) *dto.MetricFamily {
	return &dto.MetricFamily{Name: &name, Type: dto.MetricType_GAUGE.Enum(), Metric: []*dto.Metric{{Gauge: &dto.Gauge{Value: new(7.0)}}}}
}

func TestScrapeOutlivesBadSeriesInEachFormat(t *testing.T) {
	want := []string{"gathered"}
	streamed := []*dto.MetricFamily{{Name: new("empty")}}
	for i := range 200 { // enough to be worth compressing
		want = append(want, fmt.Sprint("streamed_", i))
		streamed = append(streamed, gaugeFamily(fmt.Sprint("streamed_", i)))
	}
	server := httptest.NewServer(expose(gathered(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		return []*dto.MetricFamily{gaugeFamily("gathered")}, errors.New("one collector failed")
	})), slices.Values(streamed)))
	defer server.Close()

	for _, format := range []expfmt.FormatType{expfmt.TypeTextPlain, expfmt.TypeProtoDelim} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Accept", string(expfmt.NewFormat(format)))
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		served := expfmt.ResponseFormat(response.Header)
		var got []string
		for decoder, family := expfmt.NewDecoder(response.Body, served), new(dto.MetricFamily); decoder.Decode(family) == nil; family.Reset() {
			if len(family.GetMetric()) == 1 && family.GetMetric()[0].GetGauge().GetValue() == 7 {
				got = append(got, family.GetName())
			}
		}
		if err := response.Body.Close(); err != nil {
			t.Error(err)
		}
		slices.Sort(got)
		if served.FormatType() != format || !response.Uncompressed || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("asked for %s, got %s (compressed: %t) with %s", expfmt.NewFormat(format), served, response.Uncompressed, strings.Join(got, " "))
		}
	}
}

func TestScrapeMayNameItsFamilies(t *testing.T) {
	reply := httptest.NewRecorder()
	expose(slices.Values([]*dto.MetricFamily{gaugeFamily("a"), gaugeFamily("b"), gaugeFamily("c")})).
		ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics?name[]=a&name[]=c", nil))
	if got, want := reply.Body.String(), "# TYPE a gauge\na 7\n# TYPE c gauge\nc 7\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
