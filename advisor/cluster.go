package advisor

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// Cluster is how the advisor reaches Kubernetes.
type Cluster struct {
	Kube       kubernetes.Interface
	Dynamic    dynamic.Interface
	Metadata   metadata.Interface
	PodMetrics metricsclient.PodMetricsesGetter
	Events     record.EventRecorder
}

// Connect makes the clients, which last as long as the process.
func Connect(config *rest.Config) (Cluster, error) {
	builtinConfig := rest.CopyConfig(config)
	builtinConfig.ContentType = runtime.ContentTypeProtobuf
	kube, kubeErr := kubernetes.NewForConfig(builtinConfig)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	podMetrics, metricsErr := metricsclient.NewForConfig(config)
	if err := cmp.Or(kubeErr, dynamicErr, metadataErr, metricsErr); err != nil {
		return Cluster{}, err
	}

	// Each reason is limited apart, to one event in 30 s after a burst. The default,
	// one of any reason in five minutes, would hide most scales of a busy WPA.
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		QPS:         1.0 / 30,
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: kube.CoreV1().Events("")})
	events := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: statusqueue.FieldManager})
	return Cluster{kube, dynamicClient, metadataClient, podMetrics, events}, nil
}
