package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// patience only bounds how long a failure takes to show.
	patience = 90 * time.Second

	externalMetricsAPI = "v1beta1.external.metrics.k8s.io"
	advisorAPI         = "v1alpha1.advisor.tidemark.dev"
	wpaCRD             = "watermarkpodautoscalers.datadoghq.com"
)

var (
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// release is the chart in one namespace.
type release struct {
	t         *testing.T
	namespace string
}

// newRelease creates a namespace at the restricted pod security level.
func newRelease(t *testing.T, namespace string) release {
	t.Helper()
	_, err := cluster.Kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	must(t, err)
	t.Cleanup(func() {
		_, err := cluster.Kubectl(context.Background(), "delete", "apiservices,customresourcedefinitions,clusterroles,clusterrolebindings,rolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings",
			"--all-namespaces", "--selector=app.kubernetes.io/name=tidemark", "--wait=false")
		must(t, err)
		// kube-apiserver goes on enforcing a deleted policy for a moment.
		eventually(t, func() error {
			return cluster.Dynamic.Resource(crds).DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{})
		})
		eventually(t, func() error {
			left, err := cluster.Dynamic.Resource(crds).List(context.Background(), metav1.ListOptions{})
			if err == nil && len(left.Items) > 0 {
				err = fmt.Errorf("%d CRDs remain", len(left.Items))
			}
			return err
		})
	})
	return release{t, namespace}
}

func (r release) tryHelm(verb string, flags ...string) (string, error) {
	args := []string{verb, "tidemark"}
	if verb != "uninstall" && verb != "rollback" {
		args = append(args, chart)
	}
	cmd := exec.CommandContext(r.t.Context(), helmPrograms[4], append(append(args, "--namespace="+r.namespace), flags...)...)
	// A home of its own keeps out the caller's clusters, plugins and caches.
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + r.t.TempDir()}
	return output(cmd)
}

func (r release) helm(verb string, flags ...string) string {
	r.t.Helper()
	printed, err := r.tryHelm(verb, flags...)
	must(r.t, err)
	return printed
}

// versions lists the installed objects that no controller writes to, and changes if one does.
func (r release) versions() string {
	r.t.Helper()
	return kubectl(r.t, "get", "clusterroles,clusterrolebindings,roles,rolebindings,services,serviceaccounts,poddisruptionbudgets",
		"--all-namespaces", "--selector=app.kubernetes.io/name=tidemark", "--output=jsonpath={.items[*].metadata.resourceVersion}") +
		kubectl(r.t, "get", "deployment", "tidemark", "-n", r.namespace, "--output=jsonpath= generation {.metadata.generation}")
}

func get(t *testing.T, resource schema.GroupVersionResource, name string) *unstructured.Unstructured {
	t.Helper()
	object, err := cluster.Dynamic.Resource(resource).Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	return object
}

func exists(t *testing.T, resource schema.GroupVersionResource, name string) bool {
	t.Helper()
	_, err := cluster.Dynamic.Resource(resource).Get(t.Context(), name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		must(t, err)
	}
	return err == nil
}

func field(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	printed, err := cluster.Kubectl(t.Context(), args...)
	must(t, err)
	return printed
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still failing after %s: %v", patience, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func expectRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
