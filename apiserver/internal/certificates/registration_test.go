package certificates

import (
	"bytes"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	dynamicfake "k8s.io/client-go/dynamic/fake"
)

func expectSeries(t *testing.T, replica *Keeper, wantTrusted, wantOverwrites float64) {
	t.Helper()
	trusted := testutil.ToFloat64(replica.telemetry.trusted.WithLabelValues(apiName))
	overwrites := testutil.ToFloat64(replica.telemetry.overwrites.WithLabelValues(apiName))
	if trusted != wantTrusted || overwrites != wantOverwrites {
		t.Errorf("trusted is %v with %v overwrites, want %v with %v", trusted, overwrites, wantTrusted, wantOverwrites)
	}
}

func TestAnotherProvidersAPIServiceIsLeftAlone(t *testing.T) {
	theirs := apiServiceSpec{Service: otherService, CABundle: []byte("theirs")}
	c := newCluster(t)
	c.writeAPI("keda", theirs)
	replica := c.startReplica()
	if string(c.api.Spec.CABundle) != "theirs" {
		t.Fatal("its caBundle was replaced")
	}

	c.writeAPI("helm", apiServiceSpec{Service: ownService})
	c.beforeWrite = func() { c.writeAPI("keda", theirs) }
	if c.sync(replica); string(c.api.Spec.CABundle) != "theirs" {
		t.Fatal("its caBundle was replaced just after it was handed back")
	}
	if c.sync(replica); testutil.CollectAndCount(replica.telemetry.trusted) != 0 {
		t.Error("it is still reported on")
	}
	c.expectEvents()
}

func TestTakeoverReplacesWhatTheOtherProviderLeft(t *testing.T) {
	for _, left := range []apiServiceSpec{
		{Service: ownService, InsecureSkipTLSVerify: true},
		{Service: ownService, CABundle: []byte("theirs")},
	} {
		c := newCluster(t)
		c.writeAPI("keda", left)
		replica := c.startReplica()
		c.expectTrusted(replica)
		c.expectEvents("TakenOver")
		expectSeries(t, replica, 1, 0)
	}
}

func TestRotatingABundleThatAnOperatorCopiedIsNoOverwrite(t *testing.T) {
	c := newCluster(t)
	replica := c.startReplica()
	c.writeAPI("kubectl-patch", c.api.Spec)
	c.secret.Annotations[rotateAnnotation] = "true"
	c.sync(replica)
	c.expectEvents()
}

func TestAnotherWriterIsNamedAndNotFought(t *testing.T) {
	c := newCluster(t)
	replica := c.startReplica()
	overwrite := func() {
		c.writeAPI("keda", apiServiceSpec{Service: ownService, CABundle: []byte("theirs")})
		c.sync(replica, replica)
		c.expectEvents("caBundle was changed by keda. If KEDA is installed, start its operator with --enable-apiservice-patching=false")
	}
	for range repairBurst {
		overwrite()
		c.expectTrusted(replica)
	}
	if overwrite(); string(c.api.Spec.CABundle) != "theirs" || !replica.repairPending() {
		t.Fatal("the repair was not put off")
	}
	expectSeries(t, replica, 0, repairBurst+1)

	c.clock.Step(repairInterval)
	c.sync(replica)
	c.expectTrusted(replica)
	expectSeries(t, replica, 1, repairBurst+1)
}

func TestSuppliedCertificateIsOnlyChecked(t *testing.T) {
	c := newCluster(t)
	keys, err := keyring{}.advance(ownService.dnsNames(), nil, c.clock.Now())
	must(t, err)
	config := c.config()
	config.Supplied, err = dynamiccertificates.NewStaticCertKeyContent("supplied", keys.serving.certPEM, keys.serving.keyPEM)
	must(t, err)
	replica, err := New(t.Context(), config)
	must(t, err)

	c.writeAPI("cainjector", apiServiceSpec{Service: ownService, CABundle: keys.bundle()})
	c.sync(replica)
	expectSeries(t, replica, 1, 0)

	other, err := newAuthority(c.clock.Now())
	must(t, err)
	c.writeAPI("keda", apiServiceSpec{Service: ownService, CABundle: other.certPEM})
	c.sync(replica, replica)
	expectSeries(t, replica, 0, 0)
	c.expectEvents("--enable-apiservice-patching=false")
	if c.secret != nil || !bytes.Equal(c.api.Spec.CABundle, other.certPEM) {
		t.Error("Tidemark wrote a Secret or a caBundle")
	}
}

func TestSuppliedBundleIsCopiedUnlessHelmWritesIt(t *testing.T) {
	for release, wantCopy := range map[string]bool{"": true, "tidemark": false} {
		c := newCluster(t)
		keys, err := keyring{}.advance(ownService.dnsNames(), nil, c.clock.Now())
		must(t, err)
		object := func(name, release string, bundle []byte) runtime.Object {
			api := apiService{Spec: apiServiceSpec{Service: ownService, CABundle: bundle}}
			api.Name, api.Annotations = name, map[string]string{"meta.helm.sh/release-name": release}
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&api)
			must(t, err)
			content["apiVersion"], content["kind"] = apiServiceResource.GroupVersion().String(), "APIService"
			return &unstructured.Unstructured{Object: content}
		}
		config := c.config()
		config.APIServices = []string{"advisor", apiName}
		config.Cluster = dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), object("advisor", "tidemark", keys.bundle()), object(apiName, release, nil))
		config.Supplied, err = dynamiccertificates.NewStaticCertKeyContent("supplied", keys.serving.certPEM, keys.serving.keyPEM)
		must(t, err)
		replica, err := New(t.Context(), config)
		must(t, err)
		c.sync(replica)

		api, err := getAPIService(t.Context(), config.Cluster.Resource(apiServiceResource), apiName)
		must(t, err)
		if copied := bytes.Equal(api.Spec.CABundle, keys.bundle()); copied != wantCopy {
			t.Errorf("in the release %q, copied is %t", release, copied)
		}
	}
}
