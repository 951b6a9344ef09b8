package apiserver

import (
	"slices"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/externalmetrics"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/recommendations"
)

type metricSource = externalmetrics.Source

// filling is any of the three dependencies. It panics if asked for data.
type filling struct {
	metricSource
	recommendations.Source
	done bool
}

func (f filling) HasSynced() bool { return f.done }

func TestReadinessNamesTheCacheThatIsMissing(t *testing.T) {
	full, empty := filling{done: true}, filling{}
	for want, deps := range map[string]Dependencies{
		"provider-caches-synced": {Metrics: empty, Recommendations: full, Namespaces: full},
		"advisor-caches-synced":  {Metrics: full, Recommendations: empty, Namespaces: full},
		"namespace-cache-synced": {Metrics: full, Recommendations: full, Namespaces: empty},
	} {
		var failed []string
		for _, check := range readinessChecks(deps) {
			if check.Check(nil) != nil {
				failed = append(failed, check.Name())
			}
		}
		if !slices.Equal(failed, []string{want}) {
			t.Errorf("%v failed, want only %s", failed, want)
		}
	}
}
