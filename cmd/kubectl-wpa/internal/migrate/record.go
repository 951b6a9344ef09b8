package migrate

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

// formerKey holds the former APIService in the takeover's ConfigMap. A later format takes another key.
const formerKey = "apiservice.v1.yaml"

var clusterRoleBindings = rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")

// former returns the APIService that the last takeover replaced, or nil.
func (s *survey) former() (*registration.APIService, error) {
	if s.record == nil || s.record.Data[formerKey] == "" {
		return nil, nil
	}
	var api registration.APIService
	if err := yaml.Unmarshal([]byte(s.record.Data[formerKey]), &api); err != nil || api.Spec.Service.Name == "" {
		return nil, fmt.Errorf("%s in ConfigMap %s/%s is not an APIService with a Service; give the former one with -f", formerKey, s.record.Namespace, s.record.Name)
	}
	return restorable(&api), nil
}

// restorable leaves out the metadata that kube-apiserver assigns.
func restorable(api *registration.APIService) *registration.APIService {
	return &registration.APIService{
		TypeMeta: metav1.TypeMeta{APIVersion: registration.APIServices.GroupVersion().String(), Kind: "APIService"},
		ObjectMeta: *(&metav1.ObjectMeta{
			Name: registration.ExternalMetrics, Labels: api.Labels, Annotations: api.Annotations,
			OwnerReferences: api.OwnerReferences, ManagedFields: api.ManagedFields,
		}).DeepCopy(),
		Spec: api.Spec,
	}
}

// recordTakeover returns the changes that save the present provider's APIService,
// and that have the server restore its own from then on. Like that APIService,
// both objects go when Tidemark is uninstalled.
func (s *survey) recordTakeover(ctx context.Context, owner metav1.OwnerReference) ([]change, error) {
	var changes []change
	metadata := metav1.ObjectMeta{Name: registration.Takeover, OwnerReferences: []metav1.OwnerReference{owner}}
	bindings := s.Client.Resource(clusterRoleBindings)
	if _, err := bindings.Get(ctx, registration.Takeover, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		binding := &rbacv1.ClusterRoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding"}, ObjectMeta: metadata,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: registration.Role},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.tidemark.Namespace, Name: s.tidemark.ServiceAccount()}},
		}
		changes = append(changes, change{
			"Create ClusterRoleBinding " + binding.Name + ", which lets Tidemark write that one APIService",
			func(ctx context.Context) error { return store(ctx, bindings, binding) },
		})
	} else if err != nil {
		return nil, err
	}

	record := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metadata}
	if s.record != nil {
		record.ResourceVersion = s.record.ResourceVersion
	}
	words := "Create ConfigMap %s/%s, which has Tidemark restore the APIService if it is deleted"
	if s.external != nil && !s.holds() {
		former := restorable(s.external)
		former.Disown(s.advisor)
		text, err := yaml.Marshal(former)
		if err != nil {
			return nil, err
		}
		record.Data, words = map[string]string{formerKey: string(text)}, "Save the present APIService in ConfigMap %s/%s"
	} else if s.record != nil {
		return changes, nil
	}
	return append(changes, change{
		fmt.Sprintf(words, s.own().Namespace, record.Name),
		func(ctx context.Context) error {
			return store(ctx, s.Client.Resource(setup.ConfigMaps).Namespace(s.own().Namespace), record)
		},
	}), nil
}

// forgetTakeover returns the changes that undo recordTakeover's, as far as its objects exist now.
func (s *survey) forgetTakeover(ctx context.Context) ([]change, error) {
	var changes []change
	for _, object := range []struct {
		words  string
		client dynamic.ResourceInterface
	}{
		{"ConfigMap " + s.own().Namespace + "/", s.Client.Resource(setup.ConfigMaps).Namespace(s.own().Namespace)},
		{"ClusterRoleBinding ", s.Client.Resource(clusterRoleBindings)},
	} {
		if _, err := object.client.Get(ctx, registration.Takeover, metav1.GetOptions{}); err == nil {
			changes = append(changes, change{"Delete " + object.words + registration.Takeover, func(ctx context.Context) error {
				return object.client.Delete(ctx, registration.Takeover, metav1.DeleteOptions{})
			}})
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return changes, nil
}

// store updates an object that has a resource version, and creates one that has none.
func store(ctx context.Context, client dynamic.ResourceInterface, object metav1.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	if object.GetResourceVersion() == "" {
		_, err = client.Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: plugin.FieldManager})
	} else {
		_, err = client.Update(ctx, &unstructured.Unstructured{Object: content}, metav1.UpdateOptions{FieldManager: plugin.FieldManager})
	}
	return err
}
