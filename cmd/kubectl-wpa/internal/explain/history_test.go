package explain

import (
	"io"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func TestALongHistoryShowsTwentyScalesAndTheWayToTheRest(t *testing.T) {
	s := &screen{Recommendation: &v1alpha1.Recommendation{}, page: newPage(io.Discard), now: time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)}
	for i := range 30 {
		s.History = append(s.History, v1alpha1.Scale{Time: metav1.NewTime(s.now.Add(-time.Duration(i) * time.Hour)), From: 1, To: 2})
	}
	s.writeHistory(period{})
	if text := s.page.String(); strings.Count(text, "from 1 to 2") != 20 || !strings.HasSuffix(text, "the 10 scales before, back to 2027-02-28 04:00:00 UTC.\n") {
		t.Error(text)
	}
}
