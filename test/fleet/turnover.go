package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// TurnoverPercent of a fleet's pods are replaced each minute.
	TurnoverPercent = 1
	// stageTime is how long a replaced pod stays in each of its states.
	stageTime = 2 * time.Second
)

// TurnOver replaces pods at an even pace until ctx ends, through the API, and
// counts those that it has. Each member's turn comes once in ten minutes.
func TurnOver(ctx context.Context, kube kubernetes.Interface, size int, replaced *atomic.Int64) error {
	for member := range Member(Namespaces) {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		if _, err := kube.CoreV1().ServiceAccounts(member.Namespace()).Create(ctx, account, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	replacements, running := errgroup.WithContext(ctx)
	began, gap := time.Now(), time.Minute*100/time.Duration(TurnoverPercent*size*PodsEach)
	for turn := 0; turn < size*PodsEach && running.Err() == nil; turn++ {
		replacements.Go(func() error {
			defer replaced.Add(1)
			return replacePod(running, kube, Member(turn%size), turn/size)
		})
		wake.Sleep(running, clock.RealClock{}, time.Until(began.Add(time.Duration(turn+1)*gap)), nil)
	}
	if err := replacements.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// replacePod does what a ReplicaSet, the scheduler and a kubelet do after an eviction.
func replacePod(ctx context.Context, kube kubernetes.Interface, member Member, number int) error {
	client := kube.CoreV1().Pods(member.Namespace())
	old, err := client.Get(ctx, podName(member, number), metav1.GetOptions{})
	if err != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: old.Name + "-next", Labels: old.Labels, OwnerReferences: old.OwnerReferences}, Spec: *old.Spec.DeepCopy()}
	pod.Spec.NodeName = ""
	report := func(ready corev1.ConditionStatus) error {
		now, status := metav1.Now(), old.Status.DeepCopy()
		status.StartTime, status.Conditions = &now, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: now}}
		patch, err := json.Marshal(struct {
			Status *corev1.PodStatus `json:"status"`
		}{status})
		if err == nil {
			_, err = client.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubelet"}, "status")
		}
		return err
	}
	for _, stage := range []func() error{
		func() error {
			deleteErr := client.Delete(ctx, old.Name, metav1.DeleteOptions{})
			_, createErr := client.Create(ctx, pod, metav1.CreateOptions{FieldManager: "kube-controller-manager"})
			return errors.Join(deleteErr, createErr)
		},
		func() error {
			node := corev1.ObjectReference{Kind: "Node", Name: old.Spec.NodeName}
			return client.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: node}, metav1.CreateOptions{})
		},
		func() error { return report(corev1.ConditionFalse) },
		func() error { return client.Delete(ctx, old.Name, *metav1.NewDeleteOptions(0)) },
		func() error { return report(corev1.ConditionTrue) },
	} {
		if err := stage(); err != nil {
			return err
		}
		wake.Sleep(ctx, clock.RealClock{}, stageTime, nil)
	}
	return nil
}
