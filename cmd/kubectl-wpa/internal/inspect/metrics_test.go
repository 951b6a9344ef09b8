package inspect

import (
	"testing"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestSpellsWhatTheServerDoes(t *testing.T) {
	for here, there := range map[string]provider.Reason{
		ReasonBadKeys: provider.ReasonBadKeys, ReasonNoQuota: provider.ReasonNoQuota, ReasonOutage: provider.ReasonOutage,
		ReasonNotReady: provider.ReasonNotReady, ReasonNoData: provider.ReasonNoData, ReasonNoRecentData: provider.ReasonNoRecentData,
		TidemarkManager: statusqueue.FieldManager,
	} {
		if here != string(there) {
			t.Errorf("the plugin expects %q, and the server says %q", here, there)
		}
	}
}
