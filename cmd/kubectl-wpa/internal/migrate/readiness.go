package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
)

// oldPodsTimeout is twice a pod's default grace period.
const oldPodsTimeout = time.Minute

var pods = corev1.SchemeGroupVersion.WithResource("pods")

// checkReadyToHold finds what would fail every read or undo the move, which --force does not pass over.
func (s *survey) checkReadyToHold() error {
	if s.tidemark.Status.ReadyReplicas == 0 || s.tidemark.RollingOut() {
		return fmt.Errorf("the pods of Deployment %s are not ready, or are being replaced; wait for `kubectl -n %s rollout status deployment/%s`",
			s.tidemark, s.tidemark.Namespace, s.tidemark.Name)
	}
	if _, err := s.Discovery.ServerResourcesForGroupVersion(previews.GroupVersion().String()); err != nil {
		return fmt.Errorf("kube-apiserver cannot reach Tidemark: %w; see `kubectl wpa doctor`", err)
	}
	if s.external != nil && s.otherOwner().Name == setup.DatadogOperator && slices.ContainsFunc(s.DatadogOperators, setup.Program.Runs) {
		return errors.New("the APIService belongs to Datadog's Operator, which would turn it back; pause that first, as `kubectl wpa migrate status` describes")
	}
	for _, operator := range s.KEDAOperators {
		if setup.PatchesAPIService(operator) {
			return fmt.Errorf("KEDA's operator, Deployment %s, would overwrite the APIService's caBundle and so fail every read; %s", operator, setup.StopPatching(operator))
		}
		if operator.RollingOut() {
			return fmt.Errorf("older pods of KEDA's operator may still overwrite the APIService's caBundle; wait for `kubectl -n %s rollout status deployment/%s`",
				operator.Namespace, operator.Name)
		}
	}
	return nil
}

// awaitOldPods waits for the pods that a finished rollout leaves terminating. Tidemark's
// still answer with their former settings, and an operator's still write the APIService.
func (t *takeover) awaitOldPods(ctx context.Context, s *survey) error {
	deployments := []*setup.Deployment{&s.tidemark.Deployment}
	for _, operator := range slices.Concat(s.KEDAOperators, s.DatadogOperators) {
		deployments = append(deployments, operator.Deployment)
	}
	for _, d := range deployments {
		announced := false
		err := wait.PollUntilContextTimeout(ctx, settle, oldPodsTimeout, true, func(ctx context.Context) (bool, error) {
			running, err := s.Metadata.Resource(pods).Namespace(d.Namespace).List(ctx, metav1.ListOptions{
				LabelSelector: labels.Set(d.Spec.Template.Labels).String(), FieldSelector: "status.phase=" + string(corev1.PodRunning),
			})
			if err != nil {
				return false, err
			}
			remain := slices.ContainsFunc(running.Items, func(pod metav1.PartialObjectMetadata) bool {
				return pod.DeletionTimestamp != nil || d.Spec.Replicas == 0
			})
			if remain && !announced {
				announced = true
				t.say("Waiting for the old pods of Deployment %s to end.", d)
			}
			return !remain, nil
		})
		if err != nil && !t.force {
			return fmt.Errorf("waiting for the old pods of Deployment %s: %w; delete any that is stuck, or go ahead with --force", d, err)
		}
	}
	return nil
}
