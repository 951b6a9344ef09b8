package query

import "testing"

// BenchmarkGroupedQuery is what each read of scale-in protection pays.
func BenchmarkGroupedQuery(b *testing.B) {
	for b.Loop() {
		if _, err := (Variables{}).CompileGrouped("sum:jobs.running{env:prod,service:web} by {pod_name}.rollup(max, 30)"); err != nil {
			b.Fatal(err)
		}
	}
}
