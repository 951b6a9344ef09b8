package history

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// Of each list of listedPods, sampledPods are taken. Twice as many names keep a query within query.MaxSize.
const listedPods, sampledPods = 100, 25

// randomName is how the API server completes a generateName. A StatefulSet's web-0 may be in any cluster.
var randomName = regexp.MustCompile(`^[a-z0-9.-]{1,58}[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// ErrNoPodList is a failure of the API server, which may pass.
var ErrNoPodList = errors.New("the pods that identify this cluster in Datadog cannot be listed")

// SamplePods returns names of running pods that no other cluster is likely to have. It looks in a
// namespace and in the whole cluster, as the user's rights or the Agent's settings may rule out either.
func SamplePods(ctx context.Context, client dynamic.Interface, namespace string) (names []string, _ error) {
	for _, scope := range slices.Compact([]string{namespace, metav1.NamespaceAll}) {
		pods, err := client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(scope).
			List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running", Limit: listedPods})
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%w (%w); try again, or set --cluster-name", ErrNoPodList, err)
		}
		var sample []string
		for _, pod := range pods.Items {
			if pod.GetGenerateName() != "" && randomName.MatchString(pod.GetName()) && !slices.Contains(names, pod.GetName()) {
				sample = append(sample, pod.GetName())
			}
		}
		names = append(names, sample[:min(len(sample), sampledPods)]...)
	}
	return names, nil
}
