package doctor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
)

// examination holds what several checks read. Each list is fetched once, when first needed.
type examination struct {
	plugin.Cluster
	clock clock.PassiveClock

	// An APIService is nil, with no error, where it does not exist.
	advisor, slot       *inspect.APIService
	advisorErr, slotErr error
	// tidemark is nil, with an error, where its Deployment was not found.
	tidemark    *setup.Tidemark
	tidemarkErr error

	wpas            func() inspect.Listing[wpa]
	hpas            func() inspect.Listing[autoscalingv2.HorizontalPodAutoscaler]
	deployments     func() inspect.Listing[setup.Deployment]
	recommendations func() inspect.Listing[recommendationv1alpha1.Recommendation]
	datadog         func() evidence
}

// wpa has no quantities, which the CRD checks too loosely for Go.
type wpa struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef wpav1alpha1.CrossVersionObjectReference `json:"scaleTargetRef"`
		Metrics        []struct {
			External struct {
				MetricName     string                `json:"metricName"`
				MetricSelector *metav1.LabelSelector `json:"metricSelector"`
			} `json:"external"`
		} `json:"metrics"`
	} `json:"spec"`
}

func examine(ctx context.Context, cluster plugin.Cluster, clock clock.PassiveClock) (*examination, error) {
	e := &examination{Cluster: cluster, clock: clock}
	e.advisor, e.advisorErr = setup.GetIfExists[inspect.APIService](ctx, e.Client, inspect.APIServices, "", inspect.AdvisorAPIService)
	// Every check would say the same.
	var answer apierrors.APIStatus
	if e.advisorErr != nil && (!errors.As(e.advisorErr, &answer) || apierrors.IsUnauthorized(e.advisorErr)) {
		return nil, fmt.Errorf("reaching the cluster: %w; check --context, and that you are logged in", e.advisorErr)
	}
	e.slot, e.slotErr = setup.GetIfExists[inspect.APIService](ctx, e.Client, inspect.APIServices, "", inspect.MetricsAPIService)

	e.wpas = listOnce[wpa](ctx, e, wpav1alpha1.Resource)
	e.hpas = listOnce[autoscalingv2.HorizontalPodAutoscaler](ctx, e, inspect.HPAs)
	e.deployments = listOnce[setup.Deployment](ctx, e, setup.Deployments)
	e.recommendations = listOnce[recommendationv1alpha1.Recommendation](ctx, e, recommendationv1alpha1.Resource)
	e.datadog = sync.OnceValue(func() evidence { return e.gatherEvidence(ctx) })
	switch {
	case e.advisorErr != nil:
		e.tidemarkErr = e.advisorErr
	case e.advisor != nil:
		e.tidemark, e.tidemarkErr = setup.FindTidemark(ctx, e.Client, e.advisor.Spec.Service)
	default:
		e.tidemark, e.tidemarkErr = setup.FindTidemark(ctx, e.Client, inspect.Service{})
	}
	return e, nil
}

// absent is true only where Tidemark is known not to be installed.
func (e *examination) absent() bool {
	return e.advisor == nil && e.advisorErr == nil && e.tidemark == nil
}

func (e *examination) holdsSlot() bool {
	return e.advisor != nil && e.slot != nil && e.slot.Spec.Service == e.advisor.Spec.Service
}

// listOnce takes a kind that the cluster does not serve to have no objects.
func listOnce[T any](ctx context.Context, e *examination, resource schema.GroupVersionResource) func() inspect.Listing[T] {
	return sync.OnceValue(func() inspect.Listing[T] {
		listing := inspect.List[T](ctx, e.Client.Resource(resource), metav1.ListOptions{})
		if apierrors.IsNotFound(listing.Err) {
			listing.Err = nil
		}
		return listing
	})
}

// gaps says what a check that goes through listing cannot have seen.
func gaps[T any](kinds string, listing inspect.Listing[T]) []finding {
	if listing.Err != nil {
		return []finding{couldNotCheck(kinds, listing.Err)}
	}
	var names []string
	for _, object := range listing.Undecodable {
		names = append(names, fmt.Sprintf("%s/%s: %v", object.Namespace, object.Name, object.Err))
	}
	if len(names) == 0 {
		return nil
	}
	return []finding{findingf(unknown, "could not check these %s", kinds).about(names).mend("correct their fields")}
}
