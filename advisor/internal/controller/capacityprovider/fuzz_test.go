package capacityprovider

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// One write mends any status.
func FuzzStatus(f *testing.F) {
	damage.AddStatuses(f, nodecount.Ready)
	f.Add(`{"step":-9223372036854775808,"presentNodes":1e300,"scaleIn":{"removableNodes":[null]},"warmingUpUntil":"9999-12-31T23:59:59-10:00"}`)
	gate := writegate.NewGate(kubefake.NewSimpleClientset(), false, labels.Everything())
	gate.SetLeading(true)
	f.Fuzz(func(t *testing.T, status string) {
		write := func(status string) (next string, due bool) {
			p := decode(damage.WithStatus(t, "{}", status))
			kept := newRecord(p)
			kept.advice = nodecount.NoAdvice("PlacementOff", "")
			c := &Controller{config: Config{Gate: gate, Clock: clock.RealClock{}}, records: map[types.UID]record{p.UID: kept}}
			wanted, due := c.due(p)
			sameAdvice(&p.status, &wanted)
			return damage.Encode(t, wanted), due
		}
		mended, _ := write(status)
		if again, due := write(mended); due || strings.Contains(mended, `"lastTransitionTime":null`) {
			t.Errorf("wrote %s, and then %s", mended, again)
		}
	})
}
