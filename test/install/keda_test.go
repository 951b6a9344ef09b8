package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestKEDAByTheManual(t *testing.T) {
	underEachHelm(t, func(w *world) {
		w.run("helm install keda kedacore/keda -n keda --create-namespace --wait")
		stop := w.probe(kedaSelector, kedasValue)
		w.prepare()
		w.run(w.manual("install", "With Helm")...)
		expectIntact := w.createShop("metric", "scaledobject")
		w.run(w.manual("keda", "Proxy mode")...)
		w.expectProxyMode()

		w.expectRefusal("kubectl wpa migrate takeover", "apiServicePatching.enabled=false")
		commands := w.manual("keda", "Tidemark in front of KEDA")
		plainUpgrade := "helm upgrade keda kedacore/keda -n keda --reuse-values"
		if w.helm == 4 {
			w.run(commands[0])
			w.followStatus(w.nothingByHand)
		} else {
			last := len(commands) - 1
			w.run(commands[1:last]...)
			// This is how Argo CD would heal KEDA's Application.
			w.expectRefusal("helm template keda kedacore/keda -n keda --kube-version 1.34.0 | kubectl apply --server-side --force-conflicts -l app.kubernetes.io/name="+externalMetricsAPI+" -f -",
				"this would move every HPA's external metrics")
			w.attempt(plainUpgrade)
			w.run(commands[last])
			w.followStatus(w.nothingByHand)
		}
		w.expectRefusal(plainUpgrade, "cannot be imported into the current release")
		// The selector alone decides who answers, so KEDA's fallback still applies to its HPA.
		w.expectValue("", tidemarksValue)
		w.expectValue(kedaSelector, kedasValue)
		w.expectProxyMode()
		w.expectHealthy()

		w.run("kubectl create -n shop -f testdata/shop/hpa.yaml")
		w.expectRefusal("kubectl wpa migrate handback", probedMetric+", for hpa shop/web")
		w.run("kubectl delete -n shop -f testdata/shop/hpa.yaml")
		w.run(w.manual("keda", "Going back")...)
		w.expectValue("", kedasValue)
		w.run(w.manual("install", "Uninstall")...)
		w.expectAPIServices(kedaService)
		expectIntact()
		stop()
		w.run("helm uninstall keda -n keda")
		w.expectAPIServices("")
	})
}

// expectProxyMode calls Tidemark as KEDA's Datadog scaler does: with the parameters
// of the ClusterTriggerAuthentication, and the authorities in the operator's folders.
func (w *world) expectProxyMode() {
	t, ctx := w.t, w.t.Context()
	t.Helper()
	var references []struct{ Parameter, Name, Key string }
	must(t, json.Unmarshal([]byte(w.run("kubectl get clustertriggerauthentication tidemark -o jsonpath={.spec.secretTargetRef}")), &references))
	parameters := map[string]string{}
	for _, reference := range references {
		secret, err := w.Kube.CoreV1().Secrets("keda").Get(ctx, reference.Name, metav1.GetOptions{})
		must(t, err)
		parameters[reference.Parameter] = string(secret.Data[reference.Key])
	}
	config := &rest.Config{
		Host:        fmt.Sprintf("https://%s.%s:%s", parameters["datadogMetricsService"], parameters["datadogNamespace"], parameters["datadogMetricsServicePort"]),
		BearerToken: parameters["token"], Dial: w.network.dial,
	}
	operator, err := w.Kube.AppsV1().Deployments("keda").Get(ctx, "keda-operator", metav1.GetOptions{})
	must(t, err)
	root, pod := t.TempDir(), &operator.Spec.Template.Spec
	must(t, mountVolumes(ctx, w.Kube, "keda", pod, root))
	for _, folder := range flagValues(pod, "ca-dir") {
		files, err := filepath.Glob(filepath.Join(root, folder, "*"))
		must(t, err)
		for _, file := range files {
			authority, err := os.ReadFile(file)
			must(t, err)
			config.CAData = append(config.CAData, authority...)
		}
	}
	eventually(t, func() error {
		got, err := readMetric(ctx, config, "")
		if err == nil && (got != tidemarksValue || parameters["authMode"] != "bearer") {
			err = fmt.Errorf("KEDA would read %d with the authMode %q", got, parameters["authMode"])
		}
		return err
	})
}

func TestKEDAsPatchDropsOnlyTheAPIService(t *testing.T) {
	w := &world{t: t, dir: t.TempDir(), env: []string{"PATH=" + filepath.Dir(helmPrograms[4]) + ":" + cluster.Binaries + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
	charts, err := filepath.Abs(*otherCharts)
	must(t, err)
	keda, err := filepath.Abs(manifests + "/keda")
	must(t, err)
	w.run("helm template keda "+charts+"/keda --kube-version 1.34.0 >all.yaml", "cp "+keda+"/drop-apiservice.patch.yaml .",
		keda+"/post-renderer/drop-apiservice <all.yaml >rendered.yaml")
	kustomize := func(kustomization string) string {
		return w.run("echo '" + kustomization + "' >kustomization.yaml && kubectl kustomize")
	}
	patched := kustomize("{resources: [all.yaml], patches: [{path: drop-apiservice.patch.yaml}]}")
	if patched != kustomize("{resources: [rendered.yaml]}") {
		t.Error("the patch and the post-renderer give different objects")
	}
	if dropped := w.run("diff all.yaml rendered.yaml | grep '^. kind:' || true"); dropped != "< kind: APIService" {
		t.Errorf("the post-renderer dropped %q", dropped)
	}
}
