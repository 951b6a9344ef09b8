package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

var previews = recommendationv1alpha1.Resource.GroupVersion().WithResource(registration.PreviewResource)

const (
	releaseSecret = "sh.helm.release.v1.dd.v2"
	kedasHPA      = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: keda-hpa-jobs}, spec: {metrics: [
		{type: External, external: {metric: {name: "datadogmetric@shop:load", selector: {matchLabels: {scaledobject.keda.sh/name: jobs}}}}}]}}`
	kedasDelegate = `--delegate, "url=https://keda-operator-metrics-apiserver.keda.svc,selector-key=scaledobject.keda.sh/name"`
)

// migration is a terminal on testdata/migration.yaml, whose two providers answer for metrics.
type migration struct {
	*terminal
	t *testing.T
	// lacks has the metrics that a Service, by its name, fails to serve.
	lacks map[string][]string
	// writesLeft, unless negative, counts down to a write that fails.
	writesLeft int
}

// migrating runs a test on a fake clock, so that a command's waits take no time.
func migrating(t *testing.T, test func(*migration)) {
	synctest.Test(t, func(t *testing.T) {
		m := &migration{terminal: newTerminalOn(t, "migration.yaml"), t: t, lacks: map[string][]string{}, writesLeft: -1}
		m.deploy(t, "--dry-run")
		m.storeRelease()
		m.client.PrependReactor("list", "*", m.readMetric)
		m.client.PrependReactor("*", "*", m.write)
		m.metadata.PrependReactor("list", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &metav1.List{Items: []runtime.RawExtension{{Object: &metav1.PartialObjectMetadata{ObjectMeta: m.release().ObjectMeta}}}}, nil
		})
		test(m)
	})
}

func (m *migration) apiService() *registration.APIService {
	object, err := m.client.Tracker().Get(registration.APIServices, "", registration.ExternalMetrics)
	must(m.t, err)
	api, err := inspect.Decode[registration.APIService](object.(*unstructured.Unstructured))
	must(m.t, err)
	return api
}

func (m *migration) showAPIService() {
	text, err := yaml.Marshal(m.apiService())
	must(m.t, err)
	m.note("apiservice", string(text))
}

func (m *migration) readMetric(action clienttesting.Action) (bool, runtime.Object, error) {
	resource, restrictions := action.GetResource(), action.(clienttesting.ListAction).GetListRestrictions()
	service, name := "tidemark", resource.Resource
	switch {
	case resource == previews:
		name, _ = restrictions.Fields.RequiresExactMatch(metav1.ObjectNameField)
	case resource.Group == inspect.ExternalMetrics.Group:
		service = m.apiService().Spec.Service.Name
	default:
		return false, nil, nil
	}
	if slices.Contains(m.lacks[service], name) {
		return true, nil, apierrors.NewBadRequest(service + " has no such metric")
	}
	item := unstructured.Unstructured{Object: map[string]any{"value": "75"}}
	item.SetLabels(map[string]string{"scaledobject.keda.sh/name": "jobs"}) // the fake client filters by label
	return true, &unstructured.UnstructuredList{Items: []unstructured.Unstructured{item}}, nil
}

func (m *migration) write(action clienttesting.Action) (bool, runtime.Object, error) {
	if verb := action.GetVerb(); verb == "get" || verb == "list" {
		return false, nil, nil
	}
	if m.writesLeft--; m.writesLeft == -1 {
		return true, nil, errors.New("the connection was lost")
	}
	if create, ok := action.(clienttesting.CreateAction); ok { // the fake client sets no resource version
		object := create.GetObject().(*unstructured.Unstructured)
		object.SetResourceVersion("7")
	}
	return false, nil, nil
}

// storeRelease stores Datadog's release as Helm does.
func (m *migration) storeRelease() {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(m.t, json.NewEncoder(packer).Encode(map[string]any{
		"namespace": "datadog", "config": map[string]string{"apiKey": "secret"},
		"chart": map[string]any{"metadata": map[string]string{"name": "datadog", "version": "3.1.0"}},
		"manifest": "---\n# Source: crd.yaml\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: datadogmetrics.datadoghq.com}\n" +
			"---\n# Source: api.yaml\napiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1beta1.external.metrics.k8s.io}\n",
	}))
	must(m.t, packer.Close())
	m.put(m.t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: datadog, name: %s, resourceVersion: "7", labels: {owner: helm, name: dd, version: "2"}}, data: {release: %s}}`,
		releaseSecret, base64.StdEncoding.EncodeToString(base64.StdEncoding.AppendEncode(nil, packed.Bytes()))))
}

func (m *migration) release() *corev1.Secret {
	object, err := m.client.Tracker().Get(setup.Secrets, "datadog", releaseSecret)
	must(m.t, err)
	secret, err := inspect.Decode[corev1.Secret](object.(*unstructured.Unstructured))
	must(m.t, err)
	return secret
}

func TestMigrateThereAndBack(t *testing.T) {
	migrating(t, func(m *migration) {
		before := m.apiService()
		m.run("migrate handback")
		for _, command := range []string{"takeover", "handback"} {
			m.run("migrate " + command + " --dry-run")
			m.run("migrate " + command)
			m.showAPIService()
			m.run("migrate " + command)
		}
		if diff := cmp.Diff(before, m.apiService()); diff != "" {
			t.Errorf("the APIService is not as it was:\n%s", diff)
		}
	})
}

func TestMigrateFinishesAnInterruptedRun(t *testing.T) {
	migrating(t, func(m *migration) {
		before := m.apiService()
		for writes := range 3 {
			for _, command := range []string{"migrate takeover", "migrate handback"} {
				m.writesLeft = writes
				m.run(command)
				m.run(command)
			}
			if diff := cmp.Diff(before, m.apiService()); diff != "" {
				t.Errorf("interrupted after %d writes, the APIService is not as it was:\n%s", writes, diff)
			}
		}
	})
}

func TestMigrateTakeoverRefusals(t *testing.T) {
	migrating(t, func(m *migration) {
		m.lacks["tidemark"] = []string{"queue"}
		m.run("migrate takeover")
		m.run("migrate takeover --force --dry-run")
		m.lacks["agent"] = []string{"queue"}
		m.run("migrate takeover --dry-run")
		clear(m.lacks)

		m.put(m.t, kedasHPA)
		m.run("migrate takeover")
		m.deploy(m.t, kedasDelegate)
		m.run("migrate takeover --dry-run")

		for _, operator := range []string{`image: "keda:2.19.0"`, `image: "keda:2.20.2"`, `image: "keda:2.20.2", args: [--enable-apiservice-patching=false]`} {
			m.put(m.t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: keda, name: operator},
				spec: {replicas: 1, template: {spec: {containers: [{command: [/keda], `+operator+`}]}}}}`)
			m.note("keda", operator)
			m.run("migrate takeover --dry-run")
		}
		m.forbid("list", registration.PreviewResource, "shop")
		m.run("migrate takeover")
		m.metadata.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			stuck := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "tide"}, DeletionTimestamp: &metav1.Time{}}}
			return true, &metav1.List{Items: []runtime.RawExtension{{Object: stuck}}}, nil
		})
		m.run("migrate takeover")
	})
}

func TestMigrateHandbackRefusals(t *testing.T) {
	migrating(t, func(m *migration) {
		m.run("migrate takeover")
		m.lacks["agent"] = []string{"queue"}
		m.run("migrate handback")
		m.showAPIService()
		m.run("migrate handback --delete")
		m.pipe("{apiVersion: v1, kind: Service, metadata: {name: agent}}", "migrate handback -f -")
		m.put(m.t, `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: datadog, name: agent}}`)
		m.run("migrate handback --force")
		m.run("migrate handback --delete --force")
		m.run("migrate handback --delete")
	})
}

func TestMigrateProtect(t *testing.T) {
	migrating(t, func(m *migration) {
		folder := m.t.TempDir()
		m.run("migrate status")
		m.run("migrate protect --dry-run --backup " + filepath.Join(folder, "first.yaml"))
		m.writesLeft = 1
		for range 3 {
			m.run("migrate protect --backup " + filepath.Join(folder, "first.yaml"))
		}
		backup, err := os.ReadFile(filepath.Join(folder, "first.yaml"))
		must(m.t, err)
		m.note("backup", string(backup))
		unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(m.release().Data["release"])))
		must(m.t, err)
		stored, err := io.ReadAll(unpacked)
		must(m.t, err)
		m.note("release", string(stored))

		m.run("migrate status")
		m.run("migrate takeover")
		m.run("migrate status")
		transcript := strings.ReplaceAll(m.transcript.String(), folder+string(filepath.Separator), "")
		m.transcript.Reset()
		m.transcript.WriteString(transcript)
	})
}

func TestDoctorOnKEDAAndTheHandover(t *testing.T) {
	term := newInstalledTerminal(t)
	term.put(t, strings.Replace(kedasHPA, "@shop", "@bank", 1))
	term.put(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: keda, name: operator},
		spec: {replicas: 1, template: {spec: {containers: [{image: "keda:2.19.0", command: [/keda]}]}}}}`)
	term.deploy(t, `--delegate, "url=https://keda,name=*"`)
	term.run("doctor --only keda,references")

	term.put(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: keda, name: operator},
		spec: {replicas: 1, template: {spec: {containers: [{image: "keda:2.20.2", command: [/keda], args: [--enable-apiservice-patching=false]}]}}}}`)
	term.deploy(t, kedasDelegate)
	term.put(t, `{apiVersion: datadoghq.com/v1alpha1, kind: WatermarkPodAutoscaler, metadata: {namespace: shop, name: web,
		managedFields: [{manager: `+inspect.DatadogManager+`, subresource: status, time: "2027-03-01T08:59:30Z"}]}}`)
	term.run("doctor --only keda,references,controllers")
}

// Whoever can create a Deployment chooses its annotations and arguments, and an administrator pastes the steps.
func TestMigrateStatusKeepsNamesAsText(t *testing.T) {
	migrating(t, func(m *migration) {
		m.run("migrate protect --backup " + filepath.Join(m.t.TempDir(), "backup.yaml"))
		m.transcript.Reset()
		m.deploy(m.t, "--dry-run=false")
		m.put(m.t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: `+registration.ExternalMetrics+`}, spec: {service: {namespace: keda, name: keda}}}`)
		for _, metadata := range []string{
			`annotations: {argocd.argoproj.io/tracking-id: "app\necho $(id):x"}`,
			`annotations: {meta.helm.sh/release-name: "--post-renderer=id", meta.helm.sh/release-namespace: shop}`,
			`annotations: {meta.helm.sh/release-name: wpa, meta.helm.sh/release-namespace: "shop\necho $(id)"}`,
			`ownerReferences: [{kind: App, name: "app\necho $(id)"}]`,
		} {
			m.put(m.t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: odd, `+metadata+`}, spec: {replicas: 1, template: {spec: {containers: [
				{image: "keda:2.20.2", args: [--cert-secret-name=--server=id]}]}}}}`)
			m.run("migrate status")
		}
		for _, code := range []string{"\necho", "$(id)", " --post-renderer=id", " --server=id"} {
			if strings.Contains(m.transcript.String(), code) {
				t.Errorf("status prints %q", code)
			}
		}
	})
}
