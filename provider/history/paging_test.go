package history

import (
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

func TestEveryRollupHasPagesThatDatadogDoesNotCoarsen(t *testing.T) {
	widths := []int{1, 2, 7, 10, 30, 45, 60, 90, 300, 3600, 86_400, 99_999_999}
	for i, finest := range widths {
		for _, coarsest := range widths[i:] {
			for _, open := range []bool{false, true} {
				resolution := query.Resolution{Finest: time.Duration(finest) * time.Second, Coarsest: time.Duration(coarsest) * time.Second, Open: open}
				paging := pagingOf(resolution)
				window := paging.page + 2*paging.margin
				if paging.page < time.Minute || paging.margin < time.Minute || window/resolution.Finest >= 1500 || open && window >= 1500*time.Minute {
					t.Errorf("%+v gets %+v", resolution, paging)
				}
			}
		}
	}
}
