package install

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
)

func TestHelmInstallsUpgradesAndUninstalls(t *testing.T) {
	r := newRelease(t, "autoscaling")
	if notes := r.helm("install"); !strings.Contains(notes, "create secret generic datadog-keys") {
		t.Errorf("the notes do not mention the missing keys:\n%s", notes)
	}
	kubectl(t, "apply", "-f", "testdata/wpa.yaml")
	eventually(t, func() error {
		pods, err := cluster.Kube.CoreV1().Pods(r.namespace).List(t.Context(), metav1.ListOptions{})
		if err == nil && len(pods.Items) != 2 {
			err = fmt.Errorf("%d pods passed the restricted level, want 2", len(pods.Items))
		}
		return err
	})
	expectAggregatedRoles(t)

	r.helm("upgrade", "--values=testdata/upgrade.yaml")
	replica := r.runReplica()
	account := "system:serviceaccount:" + r.namespace + ":tidemark"
	expectAccess(t, account, true, authorizationv1.ResourceAttributes{Namespace: "default", Verb: "patch", Resource: "pods"})
	expectAccess(t, account, false, authorizationv1.ResourceAttributes{Namespace: "kube-system", Verb: "patch", Resource: "pods"})
	expectAccess(t, account, true, authorizationv1.ResourceAttributes{Verb: "update", Group: "apps.kruise.io", Resource: "clonesets", Subresource: "scale"})
	expectAccess(t, account, true, authorizationv1.ResourceAttributes{Verb: "list", Group: "external.metrics.k8s.io", Resource: "queue_length"})
	expectAccess(t, account+"-delegate", true, authorizationv1.ResourceAttributes{Verb: "list", Group: "external.metrics.k8s.io", Resource: "queue_length"})
	for name, allowed := range map[string]bool{"tidemark-delegate": true, "default": false} {
		expectAccess(t, account, allowed, authorizationv1.ResourceAttributes{Namespace: r.namespace, Verb: "create", Resource: "serviceaccounts", Subresource: "token", Name: name})
	}
	expectAccess(t, account, false, authorizationv1.ResourceAttributes{Namespace: r.namespace, Verb: "get", Resource: "secrets", Name: "datadog-keys"})

	r.expectSeriesOfAlerts(replica)

	// With the replica gone, nothing would mend a caBundle that Helm removed.
	must(t, replica.Kill())
	before, bundle := r.versions(), field(get(t, apiServices, advisorAPI), "spec", "caBundle")
	r.helm("upgrade", "--values=testdata/upgrade.yaml")
	if r.versions() != before || field(get(t, apiServices, advisorAPI), "spec", "caBundle") != bundle {
		t.Error("an upgrade with the same values changed something")
	}

	r.helm("upgrade", "--reuse-values", "--set=dryRun=true")
	if !exists(t, apiServices, externalMetricsAPI) {
		t.Error("switching to a dry run took the HPAs' metrics away")
	}

	// The way from Tidemark's own authority to a supplied one, in docs/install.md.
	own, err := base64.StdEncoding.DecodeString(bundle)
	must(t, err)
	theirs, _, err := certutil.GenerateSelfSignedCertKey("tidemark", nil, nil)
	must(t, err)
	both := string(own) + string(theirs)
	r.helm("upgrade", "--reuse-values", "--force-conflicts", "--set=tls.secretName=supplied", "--set-literal=tls.caBundle="+both)
	if got := field(get(t, apiServices, advisorAPI), "spec", "caBundle"); got != base64.StdEncoding.EncodeToString([]byte(both)) {
		t.Errorf("caBundle is %s, want both authorities", got)
	}

	r.helm("uninstall")
	expectCleanRemoval(t)
	_, err = cluster.Kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "doomed"}}, metav1.CreateOptions{})
	must(t, err)
	kubectl(t, "delete", "namespace", "doomed", r.namespace, "--timeout="+patience.String())
}

func TestHelmLeavesOtherOwnersAlone(t *testing.T) {
	r := newRelease(t, "beside")
	kubectl(t, "create", "-f", manifests+"/crds")
	// Datadog's schemas differ from ours in their descriptions.
	kubectl(t, "patch", "crd", wpaCRD, "--type=json", "-p", `[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/description", "value": "theirs"}]`)
	kubectl(t, "apply", "--server-side", "-f", "testdata/other-provider.yaml")
	t.Cleanup(func() {
		must(t, cluster.Dynamic.Resource(apiServices).Delete(context.Background(), externalMetricsAPI, metav1.DeleteOptions{}))
	})
	crdVersions := func() string {
		return kubectl(t, "get", "crds", "--output=jsonpath={.items[*].metadata['generation','labels','annotations']}")
	}
	crdsBefore := crdVersions()
	expectServedBy := func(namespace string) {
		t.Helper()
		if got := field(get(t, apiServices, externalMetricsAPI), "spec", "service", "namespace"); got != namespace {
			t.Fatalf("external metrics are served from %s, want %s", got, namespace)
		}
	}

	r.helm("install", "--take-ownership", "--set=externalMetrics.register=true")
	r.runReplica()
	r.helm("upgrade", "--reuse-values", "--force-conflicts", "--set=externalMetrics.register=false")
	r.helm("rollback")
	expectServedBy("other")
	_, err := release{t, "default"}.tryHelm("install", "--take-ownership")
	expectRefusal(t, err, "A cluster holds one Tidemark")
	r.helm("uninstall")
	expectServedBy("other")
	if after := crdVersions(); after != crdsBefore {
		t.Errorf("the CRDs changed from %s to %s", crdsBefore, after)
	}
}

func expectAggregatedRoles(t *testing.T) {
	t.Helper()
	kubectl(t, "create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer")
	kubectl(t, "create", "rolebinding", "admin", "--clusterrole=admin", "--user=owner")
	wpas := func(verb string) authorizationv1.ResourceAttributes {
		return authorizationv1.ResourceAttributes{Namespace: "default", Verb: verb, Group: "datadoghq.com", Resource: "watermarkpodautoscalers"}
	}
	expectAccess(t, "owner", true, wpas("create"))
	expectAccess(t, "owner", true, wpas("list"))
	expectAccess(t, "viewer", true, authorizationv1.ResourceAttributes{Namespace: "default", Verb: "list", Group: "advisor.tidemark.dev", Resource: "recommendations"})
	expectAccess(t, "viewer", false, wpas("create"))
}

func expectAccess(t *testing.T, user string, want bool, request authorizationv1.ResourceAttributes) {
	t.Helper()
	eventually(t, func() error {
		review, err := cluster.Kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &request},
		}, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed != want {
			err = fmt.Errorf("allowed is %t for %s to %+v", review.Status.Allowed, user, request)
		}
		return err
	})
}

// expectCleanRemoval requires the objects of testdata/wpa.yaml to outlive the release.
func expectCleanRemoval(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		if exists(t, apiServices, advisorAPI) || exists(t, apiServices, externalMetricsAPI) {
			return errors.New("an APIService remains, and would block the deletion of namespaces")
		}
		return nil
	})
	if deleted := kubectl(t, "get", "crds", "--output=jsonpath={.items[*].metadata.deletionTimestamp}"); deleted != "" {
		t.Error("a CRD is being deleted")
	}
	kubectl(t, "get", "-f", "testdata/wpa.yaml")
}
