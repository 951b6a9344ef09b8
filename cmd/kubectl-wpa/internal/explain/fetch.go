package explain

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// fetch returns text that is safe to print. Much of it was written by others: names, queries, Datadog's errors.
func fetch(ctx context.Context, cluster plugin.Cluster, asked inspect.Autoscaler) (*v1alpha1.Recommendation, error) {
	object, err := cluster.Client.Resource(v1alpha1.Resource).Namespace(cluster.Namespace).Get(ctx, asked.String(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		err = whyNotFound(ctx, cluster, asked)
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("%w; ask for the ClusterRole tidemark-view in namespace %s", err, cluster.Namespace)
	case apierrors.IsServiceUnavailable(err):
		err = fmt.Errorf("no answer from Tidemark: %w; `kubectl wpa doctor` shows why", err)
	}
	if err != nil {
		return nil, errors.New(printable.Text(err.Error()))
	}
	escape(object.Object)
	return inspect.Decode[v1alpha1.Recommendation](object)
}

// escape makes every string printable. It changes maps and lists in place.
func escape(content any) any {
	switch typed := content.(type) {
	case string:
		return printable.Text(typed)
	case []any:
		for i, item := range typed {
			typed[i] = escape(item)
		}
	case map[string]any:
		for key, value := range typed {
			typed[key] = escape(value)
		}
	}
	return content
}

func whyNotFound(ctx context.Context, cluster plugin.Cluster, asked inspect.Autoscaler) error {
	exists := func(resource schema.GroupVersionResource, name string) bool {
		_, err := cluster.Client.Resource(resource).Namespace(cluster.Namespace).Get(ctx, name, metav1.GetOptions{})
		return err == nil
	}
	_, err := cluster.Discovery.ServerResourcesForGroupVersion(v1alpha1.GroupVersion.String())
	switch other := (inspect.Autoscaler{Name: asked.Name, IsHPA: !asked.IsHPA}); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("this cluster does not serve %s; install Tidemark, or choose another --context", v1alpha1.GroupVersion)
	case asked.IsHPA && exists(asked.Resource(), asked.Name):
		return fmt.Errorf("the HPA %s exists, but Tidemark has no Recommendation for it; try again, or upgrade Tidemark", asked.Name)
	case !asked.IsHPA && exists(asked.Resource(), asked.Name):
		return fmt.Errorf("the WPA %s exists, but Tidemark has no Recommendation for it; try again, or check Tidemark's WATCH_NAMESPACE", asked.Name)
	case exists(v1alpha1.Resource, other.String()):
		return fmt.Errorf("namespace %s has no %s %q; for the %s of that name, run `kubectl wpa explain %s`", cluster.Namespace, asked.Kind(), asked.Name, other.Kind(), other)
	}
	return fmt.Errorf("namespace %s has no %s %q; `kubectl get recommendations -A` lists every autoscaler", cluster.Namespace, asked.Kind(), asked.Name)
}
