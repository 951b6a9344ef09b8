package install

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

// program runs a pod's first container until ctx ends. Once it works, it calls
// ready with the port that it would listen on in the pod, and its loopback address.
type program func(ctx context.Context, pod *corev1.Pod, ready func(port, local string)) error

// runNode stands in for a kubelet that does run programs, chosen by the image's
// name, so that rolling updates are real. Other pods are just ready.
func (w *world) runNode(programs map[string]program) {
	t, ctx := w.t, w.t.Context()
	must(t, kubelet.AddNode(ctx, w.Kube, kubelet.NewNode("only", corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("1k"), corev1.ResourceMemory: resource.MustParse("1Ti"), corev1.ResourcePods: resource.MustParse("250"),
	})))
	var running sync.WaitGroup
	var count atomic.Int32
	stops := map[types.UID]context.CancelFunc{}
	observe := func(object any) {
		pod := object.(*corev1.Pod)
		if stops[pod.UID] == nil {
			podCtx, stop := context.WithCancel(ctx)
			stops[pod.UID] = stop
			name, _, _ := strings.Cut(path.Base(pod.Spec.Containers[0].Image), ":")
			// The range is reserved for documentation.
			running.Go(func() { w.runPod(podCtx, pod, fmt.Sprint("198.51.100.", count.Add(1)), programs[name]) })
		}
		if pod.DeletionTimestamp != nil {
			stops[pod.UID]()
		}
	}
	onlyBound := informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.FieldSelector = "spec.nodeName!=" })
	factory := informers.NewSharedInformerFactoryWithOptions(w.Kube, 0, onlyBound)
	_, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: observe, UpdateFunc: func(_, pod any) { observe(pod) },
	})
	must(t, err)
	factory.Start(ctx.Done())
	t.Cleanup(func() {
		factory.Shutdown()
		running.Wait()
	})
}

func (w *world) runPod(ctx context.Context, pod *corev1.Pod, ip string, run program) {
	pods := w.Kube.CoreV1().Pods(pod.Namespace)
	ready := func(port, local string) {
		w.network.listeners.Store(ip+":"+port, local)
		status := fmt.Appendf(nil, `{"status": {"phase": "Running", "podIP": %q, "podIPs": [{"ip": %[1]q}], "conditions": [{"type": "Ready", "status": "True"}]}}`, ip)
		if _, err := pods.Patch(ctx, pod.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status"); err != nil && ctx.Err() == nil {
			w.t.Errorf("marking pod %s ready: %v", pod.Name, err)
		}
	}
	if run == nil {
		ready("", "")
	} else if err := run(ctx, pod, ready); err != nil && ctx.Err() == nil {
		w.t.Errorf("pod %s: %v", pod.Name, err)
	}
	<-ctx.Done()
	_ = pods.Delete(w.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)) // fails only once the test is over
}

// mountVolumes writes the first container's Secrets and ConfigMaps under root.
func mountVolumes(ctx context.Context, kube kubernetes.Interface, namespace string, pod *corev1.PodSpec, root string) error {
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Projected != nil && volume.Projected.Sources[0].ConfigMap != nil {
			volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: volume.Projected.Sources[0].ConfigMap.LocalObjectReference}
		}
		files := map[string][]byte{}
		if volume.Secret != nil {
			secret, err := kube.CoreV1().Secrets(namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
			if err != nil {
				return err
			}
			files = secret.Data
		} else if volume.ConfigMap != nil {
			configMap, err := kube.CoreV1().ConfigMaps(namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			for name, text := range configMap.Data {
				files[name] = []byte(text)
			}
		}
		if err := os.MkdirAll(filepath.Join(root, mount.MountPath), 0o700); err != nil {
			return err
		}
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(root, mount.MountPath, name), content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// flagValues returns those of the first container's arguments of the form --name=value.
func flagValues(pod *corev1.PodSpec, name string) (values []string) {
	for _, arg := range pod.Containers[0].Args {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			values = append(values, value)
		}
	}
	return values
}
