package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
)

// backUp reads Datadog's CRDs and their objects, and returns the change that
// saves them. Statuses are kept, since a DatadogMonitor's holds its ID at Datadog.
func (s *survey) backUp(ctx context.Context, path string) (change, error) {
	var crds, objects bytes.Buffer
	var counts []string
	for _, resource := range setup.DatadogResources {
		crd, err := s.Client.Resource(setup.CRDs).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil {
			err = save(&crds, crd)
		}
		count := 0
		if err == nil {
			err = pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return s.Client.Resource(resource).List(ctx, options)
			}).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
				count++
				return save(&objects, item.(*unstructured.Unstructured))
			})
		}
		if err != nil {
			return change{}, fmt.Errorf("backing up %s: %w", resource.Resource, err)
		}
		counts = append(counts, fmt.Sprintf("%d %s", count, resource.Resource))
	}
	return change{fmt.Sprintf("Save %s and their CRDs to %s", strings.Join(counts, ", "), path), func(context.Context) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(append(crds.Bytes(), objects.Bytes()...))
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return errors.Join(err, os.Remove(path)) // half a backup would pass for a whole one
		}
		return nil
	}}, nil
}

// save leaves out the fields that would make `kubectl create` refuse the object.
func save(into *bytes.Buffer, object *unstructured.Unstructured) error {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	text, err := yaml.Marshal(object)
	into.WriteString("---\n")
	into.Write(text)
	return err
}

// freeName returns path, or with a number if that exists, so that no backup is overwritten.
func freeName(path string) string {
	name, extension := path, filepath.Ext(path)
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension)
	}
}
