package wpa

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

const datadogFinalizer = "finalizer.watermarkpodautoscaler.datadoghq.com"

var errNotOwning = errors.New("this replica no longer maintains the WPA")

// WriteStatus implements statusqueue.Writer.
func (c *Controller) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	if err := c.writeStatus(ctx, name); !errors.Is(err, errNotOwning) {
		return err
	}
	return nil
}

// writeStatus is the one place where a WPA's status is stored.
func (c *Controller) writeStatus(ctx context.Context, name types.NamespacedName) error {
	wpa, exists := c.inputs.Autoscalers.WPAs.Get(name.Namespace, name.Name)
	if !exists {
		return errNotOwning
	}
	record := c.records.find(wpa)
	if record == nil {
		return errNotOwning
	}
	record.writing.Lock()
	defer record.writing.Unlock()

	current := record.load()
	if !current.owning || !c.authorityOver(wpa, c.config.Clock.Now()).owning {
		return errNotOwning
	}
	stored, version := record.stored(wpa)
	if equality.Semantic.DeepEqual(stored, current.status) {
		return nil
	}
	version, err := statusqueue.ReplaceStatus(ctx, c.wpaClient(wpa), name.Name, version, current.status)
	if err == nil {
		record.wrote(current.status, version)
	}
	return err
}

// removeDatadogFinalizer lets a deleted WPA go. The finalizer only made
// Datadog's controller drop its own Prometheus series.
func (c *Controller) removeDatadogFinalizer(ctx context.Context, wpa *autoscalers.WPA) error {
	kept := slices.DeleteFunc(slices.Clone(wpa.Finalizers), func(finalizer string) bool { return finalizer == datadogFinalizer })
	if len(kept) == len(wpa.Finalizers) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	_, err := statusqueue.Replace(ctx, c.wpaClient(wpa), wpa.Name, wpa.ResourceVersion, "/metadata/finalizers", kept)
	if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *Controller) wpaClient(wpa *autoscalers.WPA) metadata.ResourceInterface {
	return c.config.Metadata.Resource(wpav1alpha1.Resource).Namespace(wpa.Namespace)
}
