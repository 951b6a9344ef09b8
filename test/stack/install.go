package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
)

var (
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

	servedAPIs = []schema.GroupVersion{
		{Group: "external.metrics.k8s.io", Version: "v1beta1"},
		{Group: "advisor.tidemark.dev", Version: "v1alpha1"},
	}
)

// install applies the shipped manifests. The Deployment's pod is admitted and
// scheduled like any other, but the process that does its work is s.Tidemark.
func (s *Stack) install(ctx context.Context) error {
	paths, err := filepath.Glob(filepath.Join(s.root, "manifests", "crds", "*.yaml"))
	if err != nil {
		return err
	}
	for _, path := range append(paths, filepath.Join(s.root, "manifests", "install.yaml")) {
		if err := s.installFile(ctx, path); err != nil {
			return fmt.Errorf("installing %s: %w", path, err)
		}
	}
	return nil
}

func (s *Stack) installFile(ctx context.Context, path string) error {
	manifest, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	objects, err := controlplane.Decode(string(manifest))
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := routeToLoopback(object, s.Tidemark.port); err != nil {
			return err
		}
		if err := s.ApplyObject(ctx, Namespace, object); err != nil {
			return err
		}
	}
	return nil
}

// routeToLoopback makes the only changes to the shipped objects. Endpoints may
// not hold a loopback address, but a Service may be an alias for localhost.
func routeToLoopback(object *unstructured.Unstructured, port int) error {
	switch object.GetKind() {
	case "Service":
		return errors.Join(
			unstructured.SetNestedField(object.Object, "ExternalName", "spec", "type"),
			unstructured.SetNestedField(object.Object, "localhost", "spec", "externalName"),
		)
	case "APIService":
		return unstructured.SetNestedField(object.Object, int64(port), "spec", "service", "port")
	default:
		return nil
	}
}

// PointAt turns both APIServices to a replica, as a Service does when its
// endpoints change. If the replica is running, it waits until both APIs answer.
func (s *Stack) PointAt(ctx context.Context, replica *Tidemark) error {
	patch := fmt.Appendf(nil, `{"spec":{"service":{"port":%d}}}`, replica.port)
	for _, api := range servedAPIs {
		name := api.Version + "." + api.Group
		// The first replica to run creates the external metrics APIService, as a copy of the advisor's.
		if _, err := s.Dynamic.Resource(apiServices).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("turning APIService %s to %s: %w", name, replica.URL, err)
		}
	}
	s.pointedAt.Store(replica)
	if replica.Process == nil || !replica.Running() {
		return nil
	}
	return replica.WaitUntil(ctx, s.checkAggregation)
}

// checkAggregation fails unless kube-apiserver forwards and lists both APIs.
func (s *Stack) checkAggregation(ctx context.Context) error {
	for _, api := range servedAPIs {
		if err := s.checkAvailable(ctx, api.Version+"."+api.Group); err != nil {
			return err
		}
		if err := s.Kube.Discovery().RESTClient().Get().AbsPath("/apis", api.String()).Do(ctx).Error(); err != nil {
			return fmt.Errorf("reaching %s: %w", api, err)
		}
	}
	_, _, err := s.Kube.Discovery().ServerGroupsAndResources()
	return err
}

func (s *Stack) checkAvailable(ctx context.Context, name string) error {
	// The aggregator retries a failed APIService with backoff, but looks again
	// at once when the object changes.
	touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"test.tidemark.dev/checked":"%d"}}}`, time.Now().Unix())
	object, err := s.Dynamic.Resource(apiServices).Patch(ctx, name, types.MergePatchType, touch, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	var apiService struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &apiService); err != nil {
		return err
	}
	if !meta.IsStatusConditionTrue(apiService.Status.Conditions, "Available") {
		return fmt.Errorf("APIService %s is not available: %+v", name, apiService.Status.Conditions)
	}
	return nil
}
