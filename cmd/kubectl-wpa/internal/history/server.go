package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// server does not use the dynamic client, which would wait out a 429 without telling the user.
type server struct {
	client    rest.Interface
	namespace string
	clock     clock.Clock
	progress  *plugin.Progress
}

func connect(cluster plugin.Cluster, clock clock.Clock, progress *plugin.Progress) (*server, error) {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(cluster.Config))
	return &server{client: client, namespace: cluster.Namespace, clock: clock, progress: progress}, err
}

func (s *server) ask(ctx context.Context, spec v1alpha1.MetricHistorySpec) (v1alpha1.MetricHistoryStatus, error) {
	var waited time.Duration
	for failures := 0; ; {
		status, err := s.create(ctx, spec)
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
			return status, s.explain(err)
		}
		s.progress.Remark(fmt.Sprintf("waiting %s %s", pause, cause))
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-s.clock.After(pause):
		}
	}
}

func (s *server) create(ctx context.Context, spec v1alpha1.MetricHistorySpec) (v1alpha1.MetricHistoryStatus, error) {
	resource := v1alpha1.HistoryResource
	history := v1alpha1.MetricHistory{
		TypeMeta: metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: v1alpha1.HistoryKind}, Spec: spec,
	}
	body, err := json.Marshal(history)
	if err != nil {
		return history.Status, err
	}
	result := s.client.Post().AbsPath("apis", resource.Group, resource.Version).Namespace(s.namespace).Resource(resource.Resource).
		SetHeader("Accept", "application/json").Body(body).MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return history.Status, err
	}
	body, _ = result.Raw() // its error is the one above
	err = json.Unmarshal(body, &history)
	return history.Status, err
}

func isTransient(status v1alpha1.MetricHistoryStatus, err error) bool {
	for _, metric := range status.Metrics {
		if metric.Reason == inspect.ReasonOutage {
			return true
		}
	}
	return status.Replicas != nil && status.Replicas.Reason == inspect.ReasonOutage ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err)
}

// explain adds a remedy to kube-apiserver's errors about the resource. Tidemark's own errors have one already.
func (s *server) explain(err error) error {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal {
		return err
	}
	details := refusal.Status().Details
	switch {
	case details != nil && details.Name != "":
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; bind the ClusterRole tidemark-history in namespace %s", err, s.namespace)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("this cluster does not serve %s; install or upgrade Tidemark, or use a CSV file", v1alpha1.HistoryResource.GroupResource())
	}
	return err
}
