package kubelet

import (
	"encoding/json"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// UsagePrefix, followed by cpu or memory, is the pod annotation that says how
// much the pod uses. A pod with neither has no sample.
const UsagePrefix = "test.tidemark.dev/usage-"

// Meter says how much a pod uses, given the pods that were listed with it. An empty result is no sample.
type Meter func(pod *corev1.Pod, listed []corev1.Pod) corev1.ResourceList

// UsageHandler serves what kubelets would measure, as metrics.k8s.io, for an APIService to point at.
func UsageHandler(client kubernetes.Interface, meter Meter) http.Handler {
	version := metricsv1beta1.SchemeGroupVersion.String()
	reply := func(w http.ResponseWriter, body any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(body) // fails only when the caller has gone
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/"+version, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: version,
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}}},
		})
	})
	mux.HandleFunc("GET /apis/"+version+"/namespaces/{namespace}/pods", func(w http.ResponseWriter, r *http.Request) {
		pods, err := client.CoreV1().Pods(r.PathValue("namespace")).List(r.Context(), metav1.ListOptions{LabelSelector: r.FormValue("labelSelector")})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		list := metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "PodMetricsList"}}
		for _, pod := range pods.Items {
			if usage := meter(&pod, pods.Items); len(usage) > 0 {
				list.Items = append(list.Items, metricsv1beta1.PodMetrics{
					ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, Timestamp: metav1.Now(),
					Containers: []metricsv1beta1.ContainerMetrics{{Name: pod.Spec.Containers[0].Name, Usage: usage}},
				})
			}
		}
		reply(w, list)
	})
	return mux
}

// AnnotatedUsage is the Meter that reads the annotations of UsagePrefix.
func AnnotatedUsage(pod *corev1.Pod, _ []corev1.Pod) corev1.ResourceList {
	usage := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if quantity, err := resource.ParseQuantity(pod.Annotations[UsagePrefix+string(name)]); err == nil {
			usage[name] = quantity
		}
	}
	return usage
}
