package loop

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/scalehistory"
)

func (l *Loop) newJournal() *scalehistory.Journal {
	scales := scalehistory.New(scalehistory.Config{
		Kube: l.config.Kube, Namespace: l.config.Home, Clock: l.config.Clock, Leading: l.config.Gate.Leading,
		Living: func() sets.Set[types.UID] {
			living := sets.New[types.UID]()
			for _, wpa := range l.view.WPAs.List("") {
				living.Insert(wpa.UID)
			}
			return living
		},
	})
	l.view.WPAs.OnChange(func(before, after *autoscalers.WPA) {
		if before != nil && (after == nil || after.UID != before.UID) {
			scales.Forget(before.UID)
		}
	})
	return scales
}
