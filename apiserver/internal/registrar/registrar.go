// Package registrar keeps the external metrics APIService. The server does this
// and not the chart, because only the server sees, at the moment of writing,
// whether another provider has it. Every replica runs it, and they agree through
// resource versions.
package registrar

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/keep"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	fieldManager = "tidemark"
	syncTimeout  = 30 * time.Second
	// firstRetry is short because HPAs may have no metrics meanwhile. It doubles up to lastRetry.
	firstRetry = 250 * time.Millisecond
	lastRetry  = time.Minute
	// pause bounds the rate of writes if another program undoes each one.
	pause = 250 * time.Millisecond
)

// Registrar never changes where an existing APIService points.
type Registrar struct {
	// Service is Tidemark's. Its port is not used.
	Service registration.Service
	// Register creates the APIService whenever there is none, as a takeover's ConfigMap does too.
	Register bool
	Cluster  dynamic.Interface
	Events   record.EventRecorder
	Clock    clock.Clock
}

// Run keeps the APIService until ctx ends.
func (r *Registrar) Run(ctx context.Context) {
	changed := wake.NewSignal()
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, name := range []string{registration.Advisor, registration.ExternalMetrics} {
		watches.Go(func() { watch.One(ctx, r.Cluster.Resource(registration.APIServices), name, changed.Fire) })
	}
	for wait := firstRetry; ctx.Err() == nil; r.Clock.Sleep(pause) {
		retry := wake.Never
		// After a conflict, the watch brings the change that caused it.
		if err := r.sync(ctx); err == nil || apierrors.IsConflict(err) || ctx.Err() != nil {
			wait = firstRetry
		} else {
			klog.ErrorS(err, "Cannot keep the external metrics APIService; run kubectl wpa doctor", "retryIn", wait)
			retry, wait = wait, min(2*wait, lastRetry)
		}
		wake.Sleep(ctx, r.Clock, retry, changed)
	}
}

func (r *Registrar) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	api, err := registration.Get(ctx, r.Cluster, registration.ExternalMetrics)
	if err != nil {
		return err
	}
	switch {
	case api == nil:
		return r.create(ctx)
	case api.PointsAt(r.Service) && (!api.IsOwnedBy(r.Service) || !keep.IsAnnotated(api.Annotations)):
		owner, err := registration.Owner(ctx, r.Cluster, r.Service)
		if err != nil {
			return err
		}
		api.Adopt(owner)
		return r.writeMetadata(ctx, api)
	case !api.PointsAt(r.Service) && api.IsOwnedBy(r.Service):
		return r.letGo(ctx, api)
	}
	return nil
}

// letGo takes Tidemark's marks off an APIService that another program has turned away.
func (r *Registrar) letGo(ctx context.Context, api *registration.APIService) error {
	advisor, err := registration.Get(ctx, r.Cluster, registration.Advisor)
	if err != nil {
		return err
	}
	if !advisor.PointsAt(r.Service) { // Tidemark is being removed, which must not take this one along
		advisor = &registration.APIService{Spec: registration.Spec{Service: r.Service}}
	}
	api.Disown(advisor)
	if err := r.writeMetadata(ctx, api); err != nil {
		return err
	}
	r.report(api.UID, corev1.EventTypeWarning, "TakenAway", fmt.Sprintf("Another program has turned the APIService to the Service %s, "+
		"so HPAs no longer read from Tidemark. Run kubectl wpa migrate status", api.Spec.Service))
	return nil
}

func (r *Registrar) create(ctx context.Context) error {
	if wanted, err := r.isWanted(ctx); err != nil || !wanted {
		return err
	}
	// Without the advisor's APIService, Tidemark is being installed or removed.
	advisor, err := registration.Get(ctx, r.Cluster, registration.Advisor)
	if err != nil || !advisor.PointsAt(r.Service) {
		return err
	}
	owner, err := registration.Owner(ctx, r.Cluster, r.Service)
	if err != nil {
		return err
	}
	object, err := registration.Held(advisor, owner).Unstructured()
	if err != nil {
		return err
	}
	// RBAC can limit creation to one name for an apply, but not for a create. No
	// object has this resource version, so the apply conflicts with one that exists.
	object.SetResourceVersion("1")
	created, err := r.Cluster.Resource(registration.APIServices).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("creating APIService %s: %w", object.GetName(), err)
	}
	r.report(created.GetUID(), corev1.EventTypeNormal, "Registered", "The cluster had no APIService for external metrics, so Tidemark created it")
	return nil
}

func (r *Registrar) isWanted(ctx context.Context) (bool, error) {
	if r.Register {
		return true, nil
	}
	configMaps := r.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(r.Service.Namespace)
	found, err := configMaps.List(ctx, metav1.ListOptions{FieldSelector: metav1.ObjectNameField + "=" + registration.Takeover})
	if err != nil {
		return false, fmt.Errorf("looking for ConfigMap %s: %w", registration.Takeover, err)
	}
	return len(found.Items) > 0, nil
}

// writeMetadata conflicts if the APIService has changed since it was read.
func (r *Registrar) writeMetadata(ctx context.Context, api *registration.APIService) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{
		{"add", "/metadata/resourceVersion", api.ResourceVersion},
		{"add", "/metadata/ownerReferences", api.OwnerReferences},
		{"add", "/metadata/labels", api.Labels},
		{"add", "/metadata/annotations", api.Annotations},
	})
	if err == nil {
		_, err = r.Cluster.Resource(registration.APIServices).Patch(ctx, api.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return fmt.Errorf("setting the owner of APIService %s: %w", api.Name, err)
	}
	return nil
}

func (r *Registrar) report(uid types.UID, eventType, reason, message string) {
	klog.InfoS(message, "apiService", registration.ExternalMetrics, "reason", reason)
	r.Events.Event(&corev1.ObjectReference{
		APIVersion: registration.APIServices.GroupVersion().String(), Kind: "APIService", Name: registration.ExternalMetrics, UID: uid,
	}, eventType, reason, message)
}
