package freezing

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
)

// store is the freeze's ConfigMap. The zero Freeze stands for none.
type store struct {
	configMaps dynamic.ResourceInterface
	namespace  string
}

// openStore finds Tidemark's namespace, unless one is given.
func openStore(ctx context.Context, client dynamic.Interface, namespace string) (store, error) {
	if namespace == "" {
		const remedy = "say where Tidemark runs with --tidemark-namespace"
		advisor, err := inspect.Get[inspect.APIService](ctx, client.Resource(inspect.APIServices), inspect.AdvisorAPIService)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return store{}, fmt.Errorf("%w; %s", err, remedy)
		}
		if err != nil {
			return store{}, err
		}
		if namespace = advisor.Spec.Service.Namespace; namespace == "" {
			return store{}, fmt.Errorf("APIService %s points at no Service; %s", advisor.Name, remedy)
		}
	}
	return store{client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace), namespace}, nil
}

func (s store) read(ctx context.Context) (freeze.Freeze, error) {
	object, err := s.configMaps.Get(ctx, freeze.Name, metav1.GetOptions{})
	if err != nil {
		return freeze.Freeze{}, ignoreNotFound(err)
	}
	return parse(object)
}

// replace returns the freeze that it overwrote, even if someone else set that a moment ago.
func (s store) replace(ctx context.Context, next freeze.Freeze) (replaced freeze.Freeze, err error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(next.ConfigMap(s.namespace))
	if err != nil {
		return freeze.Freeze{}, err
	}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, lostRace, func() error {
		object, err := s.configMaps.Get(ctx, freeze.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = s.configMaps.Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: plugin.FieldManager})
			return err
		}
		if err != nil {
			return err
		}
		replaced, _ = parse(object) // a damaged freeze is repaired by replacing it
		object.Object["data"] = content["data"]
		_, err = s.configMaps.Update(ctx, object, metav1.UpdateOptions{FieldManager: plugin.FieldManager})
		return err
	})
	return replaced, err
}

func (s store) remove(ctx context.Context) (existed bool, err error) {
	err = s.configMaps.Delete(ctx, freeze.Name, metav1.DeleteOptions{})
	return err == nil, ignoreNotFound(err)
}

func parse(object *unstructured.Unstructured) (freeze.Freeze, error) {
	configMap, err := inspect.Decode[corev1.ConfigMap](object)
	if err != nil {
		return freeze.Freeze{}, err
	}
	return freeze.Parse(configMap)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
