package install

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/test/otherprovider"
)

// Each provider has its own value for a metric, so a read shows who answered.
const (
	tidemarksValue = 75
	agentsValue    = 74
	kedasValue     = 73
)

const (
	reconcilePeriod = 500 * time.Millisecond
	// endpointDelay lets a provider's pod leave its Service before it stops.
	endpointDelay = 2 * time.Second
	kedaService   = "keda-operator-metrics-apiserver"
)

// startProvider gives all servers of one name the same certificate.
func (w *world) startProvider(serverName string, value int64) (*otherprovider.Server, error) {
	w.starting.Lock()
	defer w.starting.Unlock()
	server, err := otherprovider.Start(otherprovider.Options{Kubeconfig: w.Kubeconfig, ServerName: serverName, Dir: w.certificates[serverName]})
	if err == nil {
		server.Set(probedMetric, value)
		server.Set(foreignMetric, value)
	}
	return server, err
}

func serve(ctx context.Context, server *otherprovider.Server, port string, ready func(port, local string)) error {
	ready(port, fmt.Sprint("127.0.0.1:", server.Port))
	<-ctx.Done()
	server.Draining.Store(true)
	time.Sleep(endpointDelay)
	return server.Stop()
}

func (w *world) runClusterAgent(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error {
	if !slices.Contains(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "DD_EXTERNAL_METRICS_PROVIDER_ENABLED", Value: "true"}) {
		ready("", "")
		return nil
	}
	server, err := w.startProvider(agentName, agentsValue)
	if err != nil {
		return err
	}
	return serve(ctx, server, "8443", ready)
}

func (w *world) runKEDAMetricsServer(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error {
	server, err := w.startProvider(kedaName, kedasValue)
	if err != nil {
		return err
	}
	return serve(ctx, server, flagValues(&pod.Spec, "secure-port")[0], ready)
}

// runKEDAOperator keeps its authority in the APIService, wherever that points, unless a flag stops it.
func (w *world) runKEDAOperator(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error {
	server, err := w.startProvider(kedaName, kedasValue)
	if err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	authority := base64.StdEncoding.EncodeToString(server.CA)
	if err := w.Apply(ctx, pod.Namespace, `{apiVersion: v1, kind: Secret, metadata: {name: kedaorg-certs}, data: {ca.crt: `+authority+`}}`); err != nil {
		return err
	}
	ready("", "")
	if !slices.Contains(flagValues(&pod.Spec, "enable-apiservice-patching"), "false") {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			_, _ = w.Dynamic.Resource(apiServices).Patch(ctx, externalMetricsAPI, types.MergePatchType,
				fmt.Appendf(nil, `{"spec": {"caBundle": %q}}`, authority), metav1.PatchOptions{FieldManager: "keda"})
		}, reconcilePeriod)
	}
	return nil
}

// runDatadogOperator writes the whole APIService while its DatadogAgent asks for
// one, and otherwise deletes it if it has the Operator's label.
func (w *world) runDatadogOperator(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error {
	const label = "operator.datadoghq.com/managed-by-store"
	ready("", "")
	client := w.Dynamic.Resource(apiServices)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !w.operatorRegisters.Load() {
			_ = client.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: label})
			return
		}
		wanted := decodeOne(w.t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: `+externalMetricsAPI+`, labels: {`+label+`: "true"}},
			spec: {group: external.metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
			service: {namespace: `+pod.Namespace+`, name: agent-metrics, port: 8443}}}`)
		// Whatever fails is tried again.
		if live, err := client.Get(ctx, externalMetricsAPI, metav1.GetOptions{}); err != nil {
			_, _ = client.Create(ctx, wanted, metav1.CreateOptions{})
		} else if field(live, "spec", "service", "name") != "agent-metrics" {
			wanted.SetResourceVersion(live.GetResourceVersion())
			_, _ = client.Update(ctx, wanted, metav1.UpdateOptions{})
		}
	}, reconcilePeriod)
	return nil
}
