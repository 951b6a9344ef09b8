package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const (
	// maxQuotaWait bounds the wait for one piece.
	maxQuotaWait = 15 * time.Minute
	// A transient failure is retried, as giving up would waste the quota spent so far.
	retries    = 2
	retryPause = 2 * time.Second
)

// server reads through Tidemark. It does not use the dynamic client, which would wait out a 429 without telling the user.
type server struct {
	client rest.Interface
	// namespace is the user's own, and cluster the name to ask for, if any.
	namespace, cluster string
	clock              clock.Clock
	progress           *plugin.Progress
}

func connect(cluster plugin.Cluster, name string, clock clock.Clock, progress *plugin.Progress) (*server, error) {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(cluster.Config))
	return &server{client: client, namespace: cluster.Namespace, cluster: name, clock: clock, progress: progress}, err
}

// admits reports whether the user may ask for history, and Tidemark has that of workloads. It costs no quota.
func (s *server) admits(ctx context.Context, from time.Time) bool {
	_, err := s.create(ctx, s.namespace, v1alpha1.MetricHistorySpec{AllWorkloads: true, From: metav1.NewTime(from)}, metav1.DryRunAll)
	return err == nil
}

func (s *server) ask(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec) (v1alpha1.MetricHistoryStatus, error) {
	var waited time.Duration
	for failures := 0; ; {
		status, err := s.create(ctx, namespace, spec)
		pause, cause := retryPause, "to try again"
		switch {
		case apierrors.IsTooManyRequests(err):
			seconds, _ := apierrors.SuggestsClientDelay(err)
			pause, cause = time.Duration(max(seconds, 1))*time.Second, "for Datadog quota"
			if waited += pause; waited > maxQuotaWait {
				return status, fmt.Errorf("giving up, as the wait would be over %s: %w", maxQuotaWait, err)
			}
		case failures < retries && isTransient(status, err):
			failures++
		default:
			return status, explain(err, namespace)
		}
		s.progress.Remark(fmt.Sprintf("waiting %s %s", pause, cause))
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-s.clock.After(pause):
		}
	}
}

func (s *server) create(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec, dryRun ...string) (v1alpha1.MetricHistoryStatus, error) {
	resource := v1alpha1.HistoryResource
	history := v1alpha1.MetricHistory{
		TypeMeta: metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: v1alpha1.HistoryKind}, Spec: spec,
	}
	body, err := json.Marshal(history)
	if err != nil {
		return history.Status, err
	}
	request := s.client.Post().AbsPath("apis", resource.Group, resource.Version).Namespace(namespace).Resource(resource.Resource)
	for _, stage := range dryRun {
		request.Param("dryRun", stage)
	}
	result := request.SetHeader("Accept", "application/json").Body(body).MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return history.Status, err
	}
	body, _ = result.Raw() // its error is the one above
	err = json.Unmarshal(body, &history)
	return history.Status, err
}

func isTransient(status v1alpha1.MetricHistoryStatus, err error) bool {
	return apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsInternalError(err) ||
		slices.ContainsFunc(seriesIn(status), func(series v1alpha1.MetricSeries) bool { return series.Reason == inspect.ReasonOutage })
}

// explain adds a remedy to kube-apiserver's errors about the resource. Tidemark's own errors have one already.
func explain(err error, namespace string) error {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal {
		return err
	}
	details := refusal.Status().Details
	switch {
	case details != nil && details.Name != "":
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; bind the ClusterRole tidemark-history in namespace %s, or set DD_API_KEY, DD_APP_KEY and DD_SITE", err, namespace)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("this cluster does not serve %s; upgrade Tidemark, or set DD_API_KEY, DD_APP_KEY and DD_SITE", v1alpha1.HistoryResource.GroupResource())
	}
	return err
}
