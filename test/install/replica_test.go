package install

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

type replica struct {
	*process.Process
	url string
}

// runReplica stands in for the kubelet: it runs Tidemark with the Deployment's
// arguments, variables, files and account, and waits for it to set caBundle.
func (r release) runReplica() replica {
	t := r.t
	t.Helper()
	deployment, err := cluster.Kube.AppsV1().Deployments(r.namespace).Get(t.Context(), "tidemark", metav1.GetOptions{})
	must(t, err)
	pod := deployment.Spec.Template.Spec
	kubeconfig, err := cluster.ServiceAccountKubeconfig(t.Context(), r.namespace, pod.ServiceAccountName)
	must(t, err)
	port, err := processes.ReservePort()
	must(t, err)
	standIn := fakedatadog.New(clock.RealClock{})
	standIn.Set("avg:web.load{app:web}.rollup(30)", 75)
	datadog := httptest.NewServer(standIn)
	t.Cleanup(datadog.Close)

	// Nothing listens on a reserved port, so the delegate is down.
	delegatePort, err := processes.ReservePort()
	must(t, err)
	local := strings.NewReplacer(
		"=/etc/", "="+r.mountVolumes(pod)+"/etc/",
		"https://adapter.monitoring.svc", fmt.Sprint("https://127.0.0.1:", delegatePort),
	)
	cmd := exec.Command(processes.Path("tidemark"))
	for _, arg := range pod.Containers[0].Args {
		cmd.Args = append(cmd.Args, local.Replace(arg))
	}
	cmd.Args = append(cmd.Args, "--kubeconfig="+kubeconfig, "--datadog-url="+datadog.URL, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port))
	for _, variable := range pod.Containers[0].Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			variable.Value = r.namespace
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	running, err := processes.Start(cmd)
	must(t, err)
	t.Cleanup(func() { must(t, running.Kill()) })

	must(t, running.WaitUntil(t.Context(), func(context.Context) error {
		if field(get(t, apiServices, advisorAPI), "spec", "caBundle") == "" {
			return fmt.Errorf("%s has no caBundle", advisorAPI)
		}
		return nil
	}))
	return replica{running, fmt.Sprintf("https://127.0.0.1:%d", port)}
}

// mountVolumes writes the files that the pod's volumes list, under the folder that it returns.
func (r release) mountVolumes(pod corev1.PodSpec) string {
	authority, _, err := certutil.GenerateSelfSignedCertKey("delegate", nil, nil)
	must(r.t, err)
	contents := map[string]string{"api-key": fakedatadog.APIKey, "app-key": fakedatadog.AppKey, "ca.crt": string(authority)}

	items := map[string][]corev1.KeyToPath{}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			items[volume.Name] = volume.Secret.Items
		} else {
			items[volume.Name] = volume.Projected.Sources[0].ConfigMap.Items
		}
	}
	root := r.t.TempDir()
	for _, mount := range pod.Containers[0].VolumeMounts {
		must(r.t, os.MkdirAll(filepath.Join(root, mount.MountPath), 0o700))
		for _, item := range items[mount.Name] {
			must(r.t, os.WriteFile(filepath.Join(root, mount.MountPath, item.Path), []byte(contents[item.Key]), 0o600))
		}
	}
	return root
}
