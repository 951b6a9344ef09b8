package main

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestJourney(t *testing.T) {
	for name, test := range map[string]struct {
		replicas []int32
		passes   bool
	}{
		"up then down":          {[]int32{2, 5, 5, 3}, true},
		"flat":                  {[]int32{2, 2}, false},
		"only up":               {[]int32{2, 5}, false},
		"only down":             {[]int32{5, 2}, false},
		"down then up":          {[]int32{5, 2, 5}, true},
		"up then a failed read": {[]int32{2, 5, 0, 5}, false},
	} {
		var j journey
		for _, replicas := range test.replicas {
			j.record(replicas)
		}
		if err := j.check("WPA"); (err == nil) != test.passes {
			t.Errorf("%s: got %v, want passing to be %t", name, err, test.passes)
		}
	}
}

func TestNamedMetricNeedsKeys(t *testing.T) {
	err := run(t.Context(), options{metric: "shop.orders", apiKey: "key", low: 1, high: 2}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "DD_APP_KEY") {
		t.Errorf("got %v, want an error that names DD_APP_KEY", err)
	}
}

func TestNamedMetricIsReadWithTheCallersKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	account := fakedatadog.New(clock.RealClock{})
	account.SetKeys("own-api-key", "own-app-key")
	account.Set("shop.orders", 4321)
	server := httptest.NewServer(account)
	defer server.Close()

	var out strings.Builder
	err := run(t.Context(), options{
		duration: time.Second, metric: "shop.orders", low: 70, high: 100,
		apiKey: "own-api-key", appKey: "own-app-key", datadogURL: server.URL,
	}, &out)

	if !strings.Contains(out.String(), " 4321 |") {
		t.Errorf("the load is missing from:\n%s", &out)
	}
	// A constant load cannot bring a workload down again.
	if err == nil || !strings.Contains(err.Error(), "never") {
		t.Errorf("got %v, want a verdict on the workloads", err)
	}
}
