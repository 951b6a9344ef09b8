package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

const (
	// settle is how long each kube-apiserver may take to follow a changed APIService.
	settle = time.Second
	// verifyAttempts, settle apart, give a provider about one period of the HPA controller.
	verifyAttempts = 15
)

// replace writes the whole APIService at once, so that no request can meet one
// provider's certificate with the other's authority. It fails if the APIService
// points neither where it did in from, which may be nil, nor where it does in to.
func (s *survey) replace(ctx context.Context, from, to *registration.APIService) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := registration.Get(ctx, s.Client, registration.ExternalMetrics)
		if err != nil {
			return err
		}
		wanted := restorable(to)
		wanted.ManagedFields = nil
		if live != nil {
			if !from.PointsAt(live.Spec.Service) && !to.PointsAt(live.Spec.Service) {
				return fmt.Errorf("something else has just turned it to the Service %s", live.Spec.Service)
			}
			wanted.ResourceVersion, wanted.Finalizers = live.ResourceVersion, live.Finalizers
		}
		return store(ctx, s.Client.Resource(registration.APIServices), wanted)
	})
	if err != nil {
		return fmt.Errorf("writing APIService %s: %w", registration.ExternalMetrics, err)
	}
	return nil
}

// restoreManagers gives the fields back to those who managed them in former.
// Otherwise Helm 4's next change of one, such as the chart's version label, would
// conflict with this plugin. It takes a write of its own that changes no field.
func (s *survey) restoreManagers(ctx context.Context, former *registration.APIService) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := registration.Get(ctx, s.Client, registration.ExternalMetrics)
		if err != nil || !live.PointsAt(former.Spec.Service) || len(former.ManagedFields) == 0 {
			return err
		}
		live.ManagedFields = former.ManagedFields
		return store(ctx, s.Client.Resource(registration.APIServices), live)
	})
}

func isManagedByPlugin(api *registration.APIService) bool {
	return slices.ContainsFunc(api.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == plugin.FieldManager })
}

// verify reads through the APIService after a move, until all that worked before does again.
func (s *survey) verify(ctx context.Context, provider registration.Service, metrics []metric) (err error) {
	for range verifyAttempts {
		time.Sleep(settle)
		if _, err = s.Discovery.ServerResourcesForGroupVersion(inspect.ExternalMetrics.String()); err != nil {
			err = fmt.Errorf("the Service %s does not answer through kube-apiserver: %w", provider, err)
			continue
		}
		if metrics = readAll(ctx, metrics, s.readAsHPA).failed; len(metrics) == 0 {
			return nil
		}
		err = fmt.Errorf("the Service %s does not serve these metrics:%s", provider, describe(metrics))
	}
	return err
}

// confirm fails if the APIService has not stayed with the provider that it was turned to.
func (x *executor) confirm(ctx context.Context, s *survey, provider registration.Service) error {
	live, err := registration.Get(ctx, s.Client, registration.ExternalMetrics)
	if err == nil && !x.dryRun && !live.PointsAt(provider) {
		err = fmt.Errorf("something has deleted the APIService, or turned it away from the Service %s; stop that, and try again", provider)
	}
	return err
}

// moveBack undoes a move that failed verify with cause.
func (s *survey) moveBack(ctx context.Context, x *executor, moved *registration.APIService, cause error) error {
	x.say("- Turn the APIService back to the Service %s, since reads fail", s.external.Spec.Service)
	err := s.replace(ctx, moved, s.external)
	if err == nil {
		err = s.restoreManagers(ctx, s.external)
	}
	if err != nil {
		return fmt.Errorf("%w\nTurning the APIService back failed too: %w", cause, err)
	}
	return fmt.Errorf("%w\nThe APIService is as it was. Mend that and try again, or accept it with --force", cause)
}
