package decision

import (
	"fmt"
	"strings"
	"testing"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func TestFold(t *testing.T) {
	for want, counts := range map[string][]int32{
		"a 4>9: a | b 9>6: b | c 6>4: c":                      {4, 9, 6, 4},
		"a 2>2: a | b 2>2: b":                                 {2, 2, 2},
		"b 2>2: a. That would make it 1, but b":               {2, 1, 2},
		"a 9>2: a | c 2>2: b. That would make it 7, but c":    {9, 2, 7, 2},
		"b 12>12: a. That would make it 3, but b | c 12>3: c": {12, 3, 12, 3},
	} {
		var steps []recommendationv1alpha1.Step
		for i, to := range counts[1:] {
			steps = append(steps, recommendationv1alpha1.Step{Reason: "abc"[i : i+1], From: counts[i], To: to, Message: "abc"[i : i+1]})
		}
		var shown []string
		for _, step := range Fold(steps) {
			shown = append(shown, fmt.Sprintf("%s %d>%d: %s", step.Reason, step.From, step.To, step.Message))
		}
		if got := strings.Join(shown, " | "); got != want {
			t.Errorf("%v: got %s, want %s", counts, got, want)
		}
	}
}
