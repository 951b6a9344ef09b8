package datadogmetric

import (
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// Writer is the one place that writes the status of DatadogMetrics. It is safe
// for concurrent use.
type Writer struct {
	Client  dynamic.Interface
	Objects *watch.Cache[*Object]
	Gate    *writegate.Gate
	Queue   *statusqueue.Queue
	Clock   clock.WithDelayedExecution
	StateOf func(*Object) State

	started, settled atomic.Bool
	handover         handover
}

// Start says that every object has been reviewed once. Until then nothing is
// written, as one that is yet to come may show that the Cluster Agent is writing.
func (w *Writer) Start() {
	w.started.Store(true)
	w.ReviewAll(metav1.NamespaceAll)
}

// Settle says that autoscalers have had time to be listed. Until then a status
// keeps its references, or each restart would mark every object inactive.
func (w *Writer) Settle() {
	w.settled.Store(true)
	w.ReviewAll(metav1.NamespaceAll)
}

// ReviewAll reviews the objects of a namespace, or all of them for "".
func (w *Writer) ReviewAll(namespace string) {
	for _, object := range w.Objects.List(namespace) {
		w.Review(object.NamespacedName())
	}
}

// Review queues a write if the stored status is out of date.
func (w *Writer) Review(name types.NamespacedName) {
	switch _, _, urgency := w.plan(name); urgency {
	case inState:
		w.Queue.Now(w, name)
	case inValue:
		w.Queue.Eventually(w, name)
	case same:
	}
}

// ReviewStored is for a status that has just been written. The correction is
// never urgent, so a fight with another controller stays within the budget.
func (w *Writer) ReviewStored(name types.NamespacedName) {
	if _, _, urgency := w.plan(name); urgency != same {
		w.Queue.Eventually(w, name)
	}
}

func (w *Writer) plan(name types.NamespacedName) (*Object, v1alpha1.DatadogMetricStatus, difference) {
	object, found := w.Objects.Get(name.Namespace, name.Name)
	if found {
		w.handover.observe(object.foreignWrite, w.Clock, func() { go w.ReviewAll(metav1.NamespaceAll) })
	}
	if !found || object.Generated() || !w.started.Load() || w.handover.pending(w.Clock.Now()) || w.Gate.Check(name.Namespace) != writegate.Allowed {
		return nil, v1alpha1.DatadogMetricStatus{}, same
	}
	state := w.StateOf(object)
	wanted := render(state, object.Status, w.Clock.Now())
	losesReferences := len(wanted.AutoscalerReferences) < len(object.Status.AutoscalerReferences)
	if state.Pending || losesReferences && !w.settled.Load() {
		return object, wanted, same
	}
	return object, wanted, compare(object.Status, wanted)
}

// WriteStatus implements statusqueue.Writer.
func (w *Writer) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	object, wanted, urgency := w.plan(name)
	if urgency == same {
		return nil
	}
	// The resource version keeps a deposed leader from overwriting a newer status.
	_, err := statusqueue.ReplaceStatus(ctx, w.Client.Resource(v1alpha1.Resource).Namespace(name.Namespace), name.Name, object.ResourceVersion, wanted)
	return err
}
