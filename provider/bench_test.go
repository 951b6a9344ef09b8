package provider

import (
	"fmt"
	"testing"
)

func BenchmarkTenThousandQueries(b *testing.B) {
	r := newRig(b, "--refresh-period=30s")
	r.datadog.Set("load", 1)
	metrics := make([]Metric, 10000)
	for i := range metrics {
		metrics[i] = plain("load", "app", fmt.Sprint("app-", i))
		r.Track(hpa(fmt.Sprint(i)), Needs{Metrics: metrics[i : i+1]})
	}
	for _, metric := range metrics {
		r.settled(metric)
	}
	each := func(name string, do func(i int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				do(i % len(metrics))
			}
		})
	}
	each("Get", func(i int) { _, _ = r.Get(b.Context(), metrics[i]) })
	each("Read", func(i int) { r.Read(metrics[i]) })
	each("TrackUnchanged", func(i int) { r.Track(hpa(fmt.Sprint(i)), Needs{Metrics: metrics[i : i+1]}) })
}
