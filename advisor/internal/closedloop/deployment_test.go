package closedloop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

const terminationGrace = 10 * second

var (
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	podLabels   = labels.Set{"app": name}
)

// deployment plays the Deployment's controllers and the kubelets, a second at a time.
type deployment struct {
	scenario
	cluster *cluster
	start   time.Time

	mu     sync.Mutex
	object *appsv1.Deployment
	// everyPod includes those that have gone, whose reports Datadog still has.
	everyPod []*pod
	// live pods are not being deleted.
	live []*pod
	// serving has, for each second so far, the pods that were ready.
	serving [][]*pod
	scales  []scale
}

type scale struct {
	At       time.Duration
	From, To int32
}

type pod struct {
	number           int
	created, deleted time.Duration
	terminating      bool
	phase            corev1.PodPhase
	ready            bool
	readyChanged     time.Duration
	deletionCost     string
}

func (p *pod) name() string { return fmt.Sprint(name, "-", p.number) }

func newDeployment(c *cluster, s scenario, start time.Time) *deployment {
	d := &deployment{scenario: s, cluster: c, start: start, object: &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "deployment"},
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To(s.Replicas), Selector: &metav1.LabelSelector{MatchLabels: podLabels}},
	}}
	for range s.Replicas {
		p := d.addPod(-time.Hour)
		p.phase, p.ready, p.readyChanged = corev1.PodRunning, true, p.created+s.Pods.pending()
		d.publish(p)
	}
	d.advance(0)
	c.dynamic.PrependReactor("update", deployments.Resource, d.updateScale)
	c.kube.PrependReactor("patch", pods.Resource, d.patchPod)
	return d
}

func (d *deployment) updateScale(action clienttesting.Action) (bool, runtime.Object, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	written := action.(clienttesting.UpdateAction).GetObject().(*unstructured.Unstructured)
	if written.GetResourceVersion() != d.object.ResourceVersion {
		return true, nil, apierrors.NewConflict(deployments.GroupResource(), name, errors.New("the object has been modified"))
	}
	replicas, _, err := unstructured.NestedInt64(written.Object, "spec", "replicas")
	d.setReplicas(int32(replicas), statusqueue.FieldManager)
	written.SetResourceVersion(d.object.ResourceVersion)
	return true, written, err
}

func (d *deployment) scaleTo(replicas int32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.setReplicas(replicas, "kube-controller-manager")
}

func (d *deployment) setReplicas(replicas int32, manager string) {
	d.scales = append(d.scales, scale{time.Since(d.start).Truncate(second), *d.object.Spec.Replicas, replicas})
	d.object.Spec.Replicas, d.object.ManagedFields = &replicas, []metav1.ManagedFieldsEntry{{Manager: manager}}
	d.cluster.put(deployments, d.object)
}

func (d *deployment) patchPod(action clienttesting.Action) (bool, runtime.Object, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	patch := action.(clienttesting.PatchAction)
	var changes corev1.Pod
	err := json.Unmarshal(patch.GetPatch(), &changes)
	for _, p := range d.live {
		if p.name() == patch.GetName() {
			p.deletionCost = changes.Annotations[corev1.PodDeletionCost]
			d.publish(p)
		}
	}
	return true, &changes, err
}

// counts returns the replicas in the spec and in the status, and the ready pods.
func (d *deployment) counts() (replicas, existing, ready int32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return *d.object.Spec.Replicas, int32(len(d.live)), int32(len(d.serving[len(d.serving)-1]))
}

// servingAt returns the pods that were ready at a past moment.
func (d *deployment) servingAt(at time.Duration) []*pod {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.serving[min(max(int(at/second), 0), len(d.serving)-1)]
}

func (d *deployment) advance(now time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.createAndDelete(now)
	d.probe(now)
	for _, p := range d.everyPod {
		if p.terminating && now == p.deleted+terminationGrace {
			must(d.cluster.t, d.cluster.kube.Tracker().Delete(pods, namespace, p.name()))
		}
	}
	serving := slices.DeleteFunc(slices.Clone(d.live), func(p *pod) bool { return !p.ready })
	d.serving = append(d.serving, serving)
	if status := &d.object.Status; now == 0 || status.Replicas != int32(len(d.live)) || status.ReadyReplicas != int32(len(serving)) {
		status.Replicas, status.ReadyReplicas = int32(len(d.live)), int32(len(serving))
		d.cluster.put(deployments, d.object)
	}
}

func (d *deployment) createAndDelete(now time.Duration) {
	wanted := int(*d.object.Spec.Replicas)
	var current, outdated []*pod
	available := 0
	for _, p := range d.live {
		if rollout := d.Pods.Rollout; rollout > 0 && p.created < rollout && rollout < now {
			outdated = append(outdated, p)
		} else {
			current = append(current, p)
		}
		if p.ready {
			available++
		}
	}

	if surplus := len(current) - wanted; surplus > 0 {
		for _, p := range slices.SortedFunc(slices.Values(current), deletionOrder)[:surplus] {
			d.deletePod(p, now)
		}
	}
	leastAvailable := wanted
	if d.Pods.Unavailable {
		leastAvailable -= wanted / 4
	}
	for _, p := range slices.SortedFunc(slices.Values(outdated), deletionOrder) {
		if p.ready && available <= leastAvailable {
			break
		}
		if d.deletePod(p, now); p.ready {
			available--
		}
	}
	for count := len(current); count < wanted && len(d.live) < wanted+(wanted+3)/4; count++ {
		d.publish(d.addPod(now - second)) // the cause came in the second that has just ended
	}
}

// deletionOrder is the ReplicaSet controller's: unready, then cheapest, then newest.
func deletionOrder(a, b *pod) int {
	rank := func(p *pod) int {
		if !p.ready {
			return -1
		}
		cost, _ := strconv.Atoi(p.deletionCost) // 0 without one
		return cost
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.created, a.created), cmp.Compare(a.number, b.number))
}

func (d *deployment) addPod(now time.Duration) *pod {
	p := &pod{number: len(d.everyPod), created: now, phase: corev1.PodPending, readyChanged: now}
	d.everyPod, d.live = append(d.everyPod, p), append(d.live, p)
	return p
}

func (d *deployment) deletePod(p *pod, now time.Duration) {
	p.terminating, p.deleted = true, now
	d.live = slices.DeleteFunc(d.live, func(other *pod) bool { return other == p })
	d.publish(p)
}

func (d *deployment) probe(now time.Duration) {
	started := func(p *pod) bool { return now >= p.created+d.Pods.pending()+d.Pods.Unready }
	running := 0.0
	for _, p := range d.live {
		if started(p) {
			running++
		}
	}
	overwhelmed := d.Pods.FailAbove > 0 && d.Load.at(now) > d.Pods.FailAbove*running

	for _, p := range d.live {
		before := *p
		if now >= p.created+d.Pods.pending() {
			p.phase = corev1.PodRunning
		}
		if p.ready = started(p) && !overwhelmed && !d.Pods.fails(p.number, now); p.ready != before.ready {
			p.readyChanged = now
		}
		if *p != before {
			d.publish(p)
		}
	}
}

// fails gives each pod a rhythm of its own, and has all of them ready at the start.
func (b podBehaviour) fails(number int, now time.Duration) bool {
	at := int(now.Seconds())
	if number < b.CrashLooping {
		return at > 0 && (at+number*27)%80 >= 20
	}
	every, lasting := 60+number*17%61, 4+number%5
	return b.Blips && at > 0 && (at+number*23)%every < lasting
}

func (d *deployment) publish(p *pod) {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(d.start.Add(p.readyChanged))}
	if p.ready {
		ready.Status = corev1.ConditionTrue
	}
	created := metav1.NewTime(d.start.Add(p.created))
	object := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: p.name(), Labels: podLabels, CreationTimestamp: created,
			OwnerReferences: []metav1.OwnerReference{{UID: d.object.UID}},
		},
		Status: corev1.PodStatus{Phase: p.phase, StartTime: &created, Conditions: []corev1.PodCondition{ready}},
	}
	if request := d.Pods.Request; request > 0 {
		if d.Pods.RolledOutRequest > 0 && p.created >= d.Pods.Rollout {
			request = d.Pods.RolledOutRequest
		}
		object.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cores(request)}}}
	}
	if p.deletionCost != "" {
		object.Annotations = map[string]string{corev1.PodDeletionCost: p.deletionCost}
	}
	if p.terminating {
		object.DeletionTimestamp = ptr.To(metav1.NewTime(d.start.Add(p.deleted + terminationGrace)))
	}
	d.cluster.put(pods, object)
}

// change lets a script alter the pods in the middle of a run.
func (d *deployment) change(alter func(*deployment)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	alter(d)
}
