package certificates

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	certutil "k8s.io/client-go/util/cert"
	clocktesting "k8s.io/utils/clock/testing"
)

const apiName = "v1beta1.external.metrics.k8s.io"

var (
	ownService   = Service{Namespace: "autoscaling", Name: "tidemark"}
	otherService = Service{Namespace: "keda", Name: "metrics"}
)

// cluster holds one Secret and one APIService. Unlike client-go's fakes, it
// enforces resource versions, which are how replicas agree.
type cluster struct {
	t      *testing.T
	clock  *clocktesting.FakeClock
	events *record.FakeRecorder

	secret   *corev1.Secret
	api      apiService
	revision int
	patchErr error
	// beforeWrite runs once, between a replica's read and its write.
	beforeWrite func()
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, clock: clocktesting.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), events: record.NewFakeRecorder(100)}
	c.api.Name = apiName
	c.writeAPI("helm", apiServiceSpec{Service: ownService})
	return c
}

func (c *cluster) config() Config {
	return Config{
		Service: ownService, APIServices: []string{apiName},
		Cluster: apiServices{c: c}, Secrets: secrets{c: c}, Events: c.events, Registerer: prometheus.NewRegistry(), Clock: c.clock,
	}
}

func (c *cluster) startReplica() *Keeper {
	c.t.Helper()
	keeper, err := New(c.t.Context(), c.config())
	must(c.t, err)
	c.sync(keeper)
	return keeper
}

func (c *cluster) sync(replicas ...*Keeper) {
	c.t.Helper()
	for _, replica := range replicas {
		must(c.t, replica.sync(c.t.Context()))
	}
}

// expectTrusted fails unless kube-apiserver would accept each replica.
func (c *cluster) expectTrusted(replicas ...*Keeper) {
	c.t.Helper()
	for i, replica := range replicas {
		certPEM, _ := replica.Certificate().CurrentCertKeyContent()
		chain, err := certutil.ParseCertsPEM(certPEM)
		must(c.t, err)
		if err := c.api.verify(chain, c.clock.Now()); err != nil || c.api.Spec.InsecureSkipTLSVerify {
			c.t.Fatalf("at %s, replica %d is not verified: %v", c.clock.Now(), i, err)
		}
	}
}

// expectEvents takes the events so far, each of which must contain its text.
func (c *cluster) expectEvents(texts ...string) {
	c.t.Helper()
	if len(c.events.Events) != len(texts) {
		c.t.Fatalf("got %d events, want %q", len(c.events.Events), texts)
	}
	for _, text := range texts {
		if event := <-c.events.Events; !strings.Contains(event, text) {
			c.t.Errorf("event %q lacks %q", event, text)
		}
	}
}

func (c *cluster) writeAPI(manager string, spec apiServiceSpec) {
	c.api.Spec, c.api.ResourceVersion, c.api.ManagedFields = spec, c.nextVersion(), nil
	if len(spec.CABundle) > 0 {
		c.api.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:caBundle":{}}}`)}}
	}
}

func (c *cluster) nextVersion() string {
	c.revision++
	return strconv.Itoa(c.revision)
}

func (c *cluster) interleave() {
	if other := c.beforeWrite; other != nil {
		c.beforeWrite = nil
		other()
	}
}

var errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("it has changed"))

type secrets struct {
	corev1client.SecretInterface
	c *cluster
}

func (s secrets) Secrets(string) corev1client.SecretInterface { return s }

func (s secrets) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	if s.c.secret == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	return s.c.secret.DeepCopy(), nil
}

func (s secrets) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	if s.c.interleave(); s.c.secret != nil {
		return nil, apierrors.NewAlreadyExists(corev1.Resource("secrets"), secret.Name)
	}
	return s.store(secret), nil
}

func (s secrets) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	if s.c.interleave(); secret.ResourceVersion != "" && secret.ResourceVersion != s.c.secret.ResourceVersion {
		return nil, errConflict
	}
	return s.store(secret), nil
}

func (s secrets) store(secret *corev1.Secret) *corev1.Secret {
	s.c.secret = secret.DeepCopy()
	s.c.secret.ResourceVersion = s.c.nextVersion()
	return s.c.secret.DeepCopy()
}

type apiServices struct {
	dynamic.NamespaceableResourceInterface
	c *cluster
}

func (a apiServices) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return a
}

func (a apiServices) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&a.c.api)
	return &unstructured.Unstructured{Object: object}, err
}

func (a apiServices) Patch(
	_ context.Context, _ string, _ types.PatchType, patch []byte, options metav1.PatchOptions, _ ...string,
) (*unstructured.Unstructured, error) {
	if a.c.interleave(); a.c.patchErr != nil {
		return nil, a.c.patchErr
	}
	patched := a.c.api
	must(a.c.t, json.Unmarshal(patch, &patched))
	if patched.ResourceVersion != a.c.api.ResourceVersion {
		return nil, errConflict
	}
	a.c.writeAPI(options.FieldManager, patched.Spec)
	return nil, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
