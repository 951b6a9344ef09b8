package install

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
)

const (
	// firstRelease is the chart of firstReleaseCommit, which listed the external metrics APIService.
	firstRelease       = "./first-release/chart.tgz --set image.tag=" + firstReleaseTag
	firstReleaseCommit = "dafa3e10a582ebaf2de129eafd615c806a7f7875"
	firstReleaseTag    = "first"

	upgrade = "helm upgrade tidemark manifests/chart -n tidemark --reuse-values --wait --set image.tag=dev"
)

func TestUpgradeFromTheFirstRelease(t *testing.T) {
	w := newWorld(t, 3)
	w.prepareForFirstRelease()
	w.run("helm install tidemark " + firstRelease + " -n tidemark --wait")
	expectIntact := w.createShop("metric", "hpa", "wpa")
	w.probe("", tidemarksValue)
	w.run(upgrade, "helm rollback tidemark 1 -n tidemark --wait", upgrade, upgrade+",externalMetrics.register=false")
	w.expectHealthy()

	// No takeover has saved an APIService, so the other provider's comes from its chart.
	const agent = " datadog datadog/datadog -n datadog --set " + agentValues + ",datadog.operator.enabled=false,datadog-crds.crds.datadogMetrics=false"
	w.run("helm install"+agent+",clusterAgent.metricsProvider.registerAPIService=false --create-namespace --wait",
		"helm template"+agent+" --kube-version 1.34.0 | kubectl wpa migrate handback -f -")
	w.expectValue("", agentsValue)
	w.run("kubectl wpa migrate takeover", upgrade, "kubectl wpa migrate handback")
	// Each of these revisions listed the APIService when it was made.
	w.run("helm rollback tidemark 5 -n tidemark", "helm upgrade"+agent+" --take-ownership", "helm rollback tidemark 1 -n tidemark", upgrade)
	w.expectAPIServices("tidemark " + agentService)
	if annotations := w.run("kubectl get apiservice " + externalMetricsAPI + " -o jsonpath={.metadata.annotations}"); strings.Contains(annotations, "resource-policy") {
		t.Errorf("Datadog's release would leave its APIService behind: %s", annotations)
	}
	w.run(w.manual("install", "Uninstall")...)
	w.expectAPIServices(agentService)
	w.expectValue("", agentsValue)
	expectIntact()
}

// No pod is ever scheduled here, so only the chart can act.
func TestUninstallAfterAFailedUpgradeFromTheFirstRelease(t *testing.T) {
	underEachHelm(t, func(w *world) {
		w.prepareForFirstRelease()
		w.run("helm install tidemark " + firstRelease + " -n tidemark --set nodeSelector.pool=none")
		w.expectRefusal(upgrade+" --timeout 1s", "UPGRADE FAILED")
		w.run(upgrade + " --wait=false")

		// That revision lists an owner, and still may not take the APIService from another provider.
		turn := func(service, owners string) string {
			return "kubectl patch apiservice " + externalMetricsAPI + ` --type=merge -p '{"metadata": {"ownerReferences": ` + owners +
				`}, "spec": {"service": {"name": "` + service + `"}}}'`
		}
		owners := w.run("kubectl get apiservice " + externalMetricsAPI + " -o jsonpath={.metadata.ownerReferences}")
		w.run(turn("other", "null"))
		if w.helm == 4 { // Helm 3 patches only what differs between revisions
			w.expectRefusal("helm rollback tidemark 3 -n tidemark --force-conflicts", "this would move every HPA's external metrics")
		}
		w.run(turn("tidemark", cmp.Or(owners, "null")), "helm uninstall tidemark -n tidemark")
		w.expectAPIServices("")
	})
}

func TestUpgradeFromTheFirstReleaseByRenderAndApply(t *testing.T) {
	w := newWorld(t, 4)
	w.prepareForFirstRelease()
	w.run("kubectl create -f manifests/crds")
	expectIntact := w.createShop("metric", "hpa", "wpa")
	sync := w.syncer()
	sync(firstRelease)
	stop := w.probe("", tidemarksValue)
	w.run("kubectl wpa migrate protect --backup backup.yaml")
	sync("manifests/chart")
	w.expectHealthy()
	sync("manifests/chart --set dryRun=true")
	w.run("kubectl auth can-i patch apiservice/" + externalMetricsAPI + " --as system:serviceaccount:tidemark:tidemark")
	stop()
	expectIntact()

	w.run("kubectl annotate crd "+wpaCRD+" tidemark.dev/allow-deletion=true", "kubectl delete crd "+wpaCRD)
	sync("")
	w.expectAPIServices("")
	w.expectRefusal("kubectl get clusterrolebinding tidemark-registration", "not found")
	w.run("kubectl create -f backup.yaml || kubectl wait crd --all --for=condition=Established", "kubectl create -f backup.yaml || true", "kubectl get -n shop -f testdata/shop/wpa.yaml")
}

// buildFirstRelease returns the folder of that release's programs and chart.
var buildFirstRelease = sync.OnceValues(func() (string, error) {
	return output(exec.Command("../../.ci/build-release.sh", firstReleaseCommit))
})

// prepareForFirstRelease links that release's folder as first-release.
func (w *world) prepareForFirstRelease() {
	w.t.Helper()
	if _, err := output(exec.Command("git", "cat-file", "-e", firstReleaseCommit)); err != nil {
		w.t.Skipf("The first release is in the git history, which this copy lacks: %v", err)
	}
	folder, err := buildFirstRelease()
	must(w.t, err)
	must(w.t, os.Symlink(folder, filepath.Join(w.dir, "first-release")))
	w.prepare()
}

// syncer returns what Argo CD does for an Application that prunes: it renders a chart
// without the cluster, deletes what that no longer lists, and applies the rest. No chart deletes all.
func (w *world) syncer() func(chartAndFlags string) {
	var before []*unstructured.Unstructured
	return func(chartAndFlags string) {
		w.t.Helper()
		var rendered string
		if chartAndFlags != "" {
			rendered = w.run("helm template tidemark " + chartAndFlags + " -n tidemark --kube-version 1.34.0 --include-crds | tee rendered.yaml")
		}
		objects, err := controlplane.Decode(rendered)
		must(w.t, err)
		listed := map[string]bool{}
		for _, object := range objects {
			listed[object.GetKind()+"/"+object.GetName()] = true
		}
		// What is not pruned stays the Application's.
		before = slices.DeleteFunc(before, func(object *unstructured.Unstructured) bool {
			name := object.GetKind() + "/" + object.GetName()
			return listed[name] || w.prune(w.t.Context(), name, object.GetNamespace(), len(objects) == 0)
		})
		if before = append(before, objects...); len(objects) > 0 {
			w.run("kubectl apply -f rendered.yaml", "kubectl -n tidemark rollout status deployment/tidemark")
		}
	}
}

func (w *world) prune(ctx context.Context, name, namespace string, deletingAll bool) (pruned bool) {
	w.t.Helper()
	kept := "Prune=false"
	if deletingAll {
		kept = "Delete=false"
	}
	options, err := w.Kubectl(ctx, "get", name, "--namespace="+namespace, `--output=jsonpath={.metadata.annotations.argocd\.argoproj\.io/sync-options}`)
	if pruned = err == nil && !strings.Contains(options, kept); pruned {
		_, err = w.Kubectl(ctx, "delete", name, "--namespace="+namespace, "--wait=false")
	}
	must(w.t, err)
	return pruned
}
