package install

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/process"
)

var delegateHost = regexp.MustCompile(`url=https://([\w.-]+)`)

type replica struct {
	*process.Process
	address string
}

// startDatadog returns a stand-in for Datadog's API, and its URL.
func startDatadog(t *testing.T) (*fakedatadog.Server, string) {
	standIn := fakedatadog.New(clock.RealClock{})
	standIn.Set("web.load", tidemarksValue)
	server := httptest.NewServer(standIn)
	t.Cleanup(server.Close)
	return standIn, server.URL
}

// startReplica runs Tidemark with a pod's arguments, variables, files and account, and returns once it is ready.
func startReplica(ctx context.Context, c *controlplane.ControlPlane, n *network, namespace string, pod *corev1.PodSpec, datadogURL string) (replica, error) {
	root, rootErr := os.MkdirTemp(processes.Path(""), "pod")
	kubeconfig, kubeconfigErr := c.ServiceAccountKubeconfig(ctx, namespace, pod.ServiceAccountName)
	port, portErr := processes.ReservePort()
	if err := errors.Join(rootErr, kubeconfigErr, portErr, mountVolumes(ctx, c.Kube, namespace, pod, root)); err != nil {
		return replica{}, err
	}
	container := pod.Containers[0]
	cmd := exec.Command(processes.Path("tidemark"))
	if isFirstRelease(pod) {
		folder, err := buildFirstRelease()
		if err != nil {
			return replica{}, err
		}
		cmd = exec.Command(filepath.Join(folder, "tidemark"))
	}
	for _, arg := range container.Args {
		if match := delegateHost.FindStringSubmatch(arg); match != nil {
			local, err := n.forward(match[1] + ":443")
			if err != nil {
				return replica{}, err
			}
			arg = strings.Replace(arg, match[0], "url=https://"+local, 1)
		}
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "=/etc/", "="+root+"/etc/"))
	}
	cmd.Args = append(cmd.Args, "--kubeconfig="+kubeconfig, "--datadog-url="+datadogURL, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port))
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			variable.Value = namespace
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	running, err := processes.Start(cmd)
	if err != nil {
		return replica{}, err
	}
	r := replica{running, fmt.Sprint("127.0.0.1:", port)}
	if err := r.WaitUntil(ctx, r.checkReady); err != nil {
		return replica{}, errors.Join(err, r.Kill())
	}
	return r, nil
}

func isFirstRelease(pod *corev1.PodSpec) bool {
	return strings.HasSuffix(pod.Containers[0].Image, ":"+firstReleaseTag)
}

// checkReady verifies no certificate, like the kubelet.
func (r replica) checkReady(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+r.address+"/readyz", nil)
	if err != nil {
		return err
	}
	reply, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return errors.New(reply.Status)
	}
	return nil
}

// runTidemark is the program of the image tidemark.
func (w *world) runTidemark(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error {
	r, err := startReplica(ctx, w.ControlPlane, w.network, pod.Namespace, &pod.Spec, w.datadogURL)
	if err != nil {
		return err
	}
	context.AfterFunc(w.t.Context(), func() { _ = r.Kill() }) // spares the shutdown delay
	ready(flagValues(&pod.Spec, "secure-port")[0], r.address)
	<-ctx.Done()
	if w.t.Failed() && w.t.Context().Err() != nil {
		w.t.Logf("%s ended its log with:\n%s", pod.Name, r.LogTail(4))
	}
	if isFirstRelease(&pod.Spec) {
		w.firstReleaseStops.Add(1)
		defer w.firstReleaseStops.Add(-1)
	}
	return r.Stop()
}

// runReplica runs one of the Deployment's pods on a cluster with no node, and waits for it to set caBundle.
func (r release) runReplica() replica {
	t := r.t
	t.Helper()
	authority, _, err := certutil.GenerateSelfSignedCertKey("delegate", nil, nil)
	must(t, err)
	must(t, cluster.Apply(t.Context(), r.namespace, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: adapter-ca}, data: {ca.crt: %q}}`, authority)))
	kubectl(t, "create", "secret", "generic", "datadog-keys", "-n", r.namespace, "--from-literal=api-key="+fakedatadog.APIKey, "--from-literal=app-key="+fakedatadog.AppKey)
	deployment, err := cluster.Kube.AppsV1().Deployments(r.namespace).Get(t.Context(), "tidemark", metav1.GetOptions{})
	must(t, err)

	_, datadogURL := startDatadog(t)
	// The delegate has no Service, so it is down.
	running, err := startReplica(t.Context(), cluster, &network{t: t, kube: cluster.Kube}, r.namespace, &deployment.Spec.Template.Spec, datadogURL)
	must(t, err)
	t.Cleanup(func() { must(t, running.Kill()) })
	must(t, running.WaitUntil(t.Context(), func(context.Context) error {
		if field(get(t, apiServices, advisorAPI), "spec", "caBundle") == "" {
			return fmt.Errorf("%s has no caBundle", advisorAPI)
		}
		return nil
	}))
	return running
}
