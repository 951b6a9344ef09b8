package placement

import (
	"cmp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

// scene is a cluster in YAML. Unless it says otherwise, it has the nodes a1, a2
// and b1 in zones a and b, and x in none, each with 1 CPU, 1Gi and 4 slots.
type scene struct {
	// template is the spec of the next pod, which has the labels app=web and hash=new.
	template string
	// pods are "NODE LABELS [FLAGS] [| spec]", where NODE is "-" for none, and the
	// flags are own, earlier, terminating and elsewhere, for another namespace.
	pods []string
	// nodes are changes to the usual ones, by name.
	nodes             map[string]string
	quota, limitRange string
	partial           bool
	// live takes the next pod's shape from a pod, and not from a template.
	live bool
}

func decode[T any](t *testing.T, into *T, text string) *T {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+strings.Join(strings.Fields(text), " ")+"}"), into); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return into
}

func specOf(t *testing.T, text string) corev1.PodSpec {
	return *decode(t, &corev1.PodSpec{Containers: []corev1.Container{{}}}, text)
}

func (s scene) build(t *testing.T) (*Cluster, Workload) {
	var shapes Shapes
	next := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: labels.Set{"app": "web", "hash": "new"}}, Spec: specOf(t, s.template)}
	workload := Workload{Template: shapes.OfTemplate("shop", &next, false), Own: sets.Set[*Shape]{}}
	if workload.Next = workload.Template; s.live {
		workload.Next = shapes.OfPod(&corev1.Pod{ObjectMeta: next.ObjectMeta, Spec: next.Spec})
	}
	cluster := &Cluster{Partial: s.partial, Namespaces: map[string]labels.Set{"shop": {"team": "shop"}, "mail": {"team": "mail"}}}
	groups := map[string][]Group{}
	for _, text := range s.pods {
		head, spec, _ := strings.Cut(text, "|")
		fields := strings.Fields(head)
		flags := sets.New(fields[2:]...)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: specOf(t, spec)}
		pod.Labels, _ = labels.ConvertSelectorToLabelsMap(fields[1])
		if flags.Has("elsewhere") {
			pod.Namespace = "mail"
		}
		shape := shapes.OfPod(pod)
		if flags.Has("own") {
			workload.Own.Insert(shape)
		}
		if flags.Has("earlier") {
			workload.Earlier, workload.RollingOut = shape, true
		}
		if groups[fields[0]] = append(groups[fields[0]], Group{shape, 1, flags.Has("terminating")}); fields[0] == "-" {
			cluster.Pending = append(cluster.Pending, PendingPod{Shape: shape})
		}
	}
	for _, name := range []string{"a1", "a2", "b1", "x"} {
		node := decode(t, &corev1.Node{}, `status: {allocatable: {cpu: 1, memory: 1Gi, pods: 4}, conditions: [{type: Ready, status: "True"}]}`)
		if node.Name, node.Labels = name, (labels.Set{"host": name}); name != "x" {
			node.Labels["zone"] = name[:1]
		}
		cluster.Nodes = append(cluster.Nodes, NewNode(decode(t, node, cmp.Or(s.nodes[name], s.nodes["*"]))).Holding(groups[name]))
	}
	cluster.LimitRanges = map[string][]*LimitRange{"shop": {NewLimitRange(decode(t, &corev1.LimitRange{}, s.limitRange))}}
	if s.quota != "" {
		cluster.Quotas = map[string][]*Quota{"shop": {NewQuota(decode(t, &corev1.ResourceQuota{}, s.quota))}}
	}
	return cluster, workload
}

func cpu(amount string) string { return "containers: [{resources: {requests: {cpu: " + amount + "}}}]" }

func near(terms string) string {
	return "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + terms + "]}}"
}

func apart(terms string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + terms + "]}}"
}

func app(name, key, more string) string {
	return "{labelSelector: {matchLabels: {app: " + name + "}}, topologyKey: " + key + ", " + more + "}"
}

func spreadBy(more string, keys ...string) string {
	for i, key := range keys {
		keys[i] = app("web", key, "maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "+more)
	}
	return "topologySpreadConstraints: [" + strings.Join(keys, ", ") + "]"
}
