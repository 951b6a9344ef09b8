package recommend

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

func TestNoScheduleRaisesAnHPAsMaximum(t *testing.T) {
	for minimum, want := range map[int32]string{9: "", 10: codeScheduleLeavesNoRoom, 11: codeScheduleDoesNotFit} {
		schedule, err := decision.CompileSchedule(policyv1alpha1.Schedule{
			Name: "office", Start: "0 8 * * *", Duration: &metav1.Duration{Duration: time.Hour}, MinReplicas: &minimum, MaxReplicas: new(int32(30)),
		})
		if err != nil {
			t.Fatal(err)
		}
		var out recommendationv1alpha1.Recommendation
		describeUpcoming(autoscaler.KindHPA, decision.Controls{Schedules: []decision.ScheduledBounds{schedule}}, 1, 10, time.Unix(1e9, 0), &out)
		got := ""
		for _, finding := range out.Findings {
			got += finding.Code
		}
		if next := out.NextSchedule; got != want || next.MinReplicas != min(minimum, 10) || next.MaxReplicas != 10 {
			t.Errorf("a minimum of %d gives %q and %+v, want %q", minimum, got, next, want)
		}
	}
}
