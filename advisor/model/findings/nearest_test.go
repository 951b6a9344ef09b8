package findings_test

import (
	"testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
)

func TestNearest(t *testing.T) {
	known := []string{"maxReplicas", "minReplicas", "name", "readinessDelaySeconds", "tolerance", "tolerateZero", "type"}
	for word, want := range map[string]string{
		"minreplicas": "minReplicas", "max_replicas": "maxReplicas", "tolerence": "tolerance", "nmae": "name",
		"readinessDelay": "readinessDelaySeconds", "pods": "", "behavior": "", "x": "", "": "",
	} {
		if got := findings.Nearest(word, known...); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
