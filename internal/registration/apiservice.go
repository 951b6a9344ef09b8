// Package registration describes the external metrics APIService as Tidemark
// holds it, so that the server, which keeps it, and kubectl-wpa, which moves it
// between providers, write the same object.
package registration

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

const (
	// Advisor is the APIService that is always Tidemark's, so it says where Tidemark runs.
	Advisor = "v1alpha1.advisor.tidemark.dev"
	// ExternalMetrics is the cluster's one APIService for external metrics.
	ExternalMetrics = "v1beta1.external.metrics.k8s.io"
)

// APIServices is the resource of APIService.
var APIServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// APIService has every field but the status, and spares a dependency on kube-aggregator.
type APIService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// Spec is an APIService's spec.
type Spec struct {
	Service               Service `json:"service,omitzero"`
	Group                 string  `json:"group"`
	Version               string  `json:"version"`
	GroupPriorityMinimum  int32   `json:"groupPriorityMinimum"`
	VersionPriority       int32   `json:"versionPriority"`
	CABundle              []byte  `json:"caBundle,omitempty"`
	InsecureSkipTLSVerify bool    `json:"insecureSkipTLSVerify,omitempty"`
}

// Service is where an APIService points.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Port      int32  `json:"port,omitempty"`
}

func (s Service) String() string { return s.Namespace + "/" + s.Name }

// PointsAt reports whether an APIService, which may be nil, leads to any port of a Service.
func (a *APIService) PointsAt(service Service) bool {
	return a != nil && a.Spec.Service.Namespace == service.Namespace && a.Spec.Service.Name == service.Name
}

// Unstructured returns the form that a dynamic client writes.
func (a *APIService) Unstructured() (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(a)
	return &unstructured.Unstructured{Object: content}, err
}

// Get returns nil, with no error, for an APIService that does not exist.
func Get(ctx context.Context, client dynamic.Interface, name string) (*APIService, error) {
	object, err := client.Resource(APIServices).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var api APIService
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &api)
	}
	if err != nil {
		return nil, fmt.Errorf("reading APIService %s: %w", name, err)
	}
	return &api, nil
}
