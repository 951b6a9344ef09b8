package autoscalers

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// Holds returns what stops a WPA from outside its own policy. target is its resolved reference.
func (v *View) Holds(wpa *WPA, target workload.Reference) (holds []decision.Hold) {
	for _, hold := range [...]decision.Hold{v.rivalHold(wpa, target), v.lifecycleHold(wpa), v.Freeze()} {
		if hold.Reason != "" {
			holds = append(holds, hold)
		}
	}
	return holds
}

// rivalHold keeps autoscalers from fighting. A WPA that cannot scale is no rival, and has none.
func (v *View) rivalHold(wpa *WPA, target workload.Reference) decision.Hold {
	rivals := v.Rivals(target, wpa.Ref())
	if rivals.Count == 0 || wpa.Spec.DryRun {
		return decision.Hold{}
	}
	return decision.Hold{Reason: decision.SharedTarget, Message: fmt.Sprintf(
		"%s %s is also the target of %s; keep one autoscaler, with all the metrics, or set dryRun on the other WPAs",
		target.Kind, target.Name, rivals)}
}

var monitorResource = wpav1alpha1.GroupVersion.WithResource("datadogmonitors")

type monitor struct {
	metav1.ObjectMeta
	state string
}

func decodeMonitor(object *unstructured.Unstructured) *monitor {
	state, _, _ := unstructured.NestedString(object.Object, "status", "monitorState")
	return &monitor{watch.Identity(object), state}
}

func (v *View) lifecycleHold(wpa *WPA) decision.Hold {
	if !wpa.Settings.LifecycleControl {
		return decision.Hold{}
	}
	switch found, exists := v.monitors.Get(wpa.Namespace, wpa.Name); {
	case !exists:
		return decision.Hold{Reason: decision.FailedGetDatadogMonitor, Message: fmt.Sprintf(
			"lifecycle control needs a DatadogMonitor named %s; create it, or remove the lifecycle-control.enabled annotation", wpa.Name)}
	case found.state != "OK":
		return decision.Hold{Reason: decision.DatadogMonitorNotOK, Message: fmt.Sprintf(
			"DatadogMonitor %s is in state %.40q; scaling resumes when it is OK", wpa.Name, found.state)}
	}
	return decision.Hold{}
}

type freezeState struct {
	metav1.ObjectMeta
	hold decision.Hold
}

func watchFreeze(kube kubernetes.Interface, home string) *watch.Cache[*freezeState] {
	return watch.Builtin(kube, kube.CoreV1().ConfigMaps, func(stored *corev1.ConfigMap) *freezeState {
		state := &freezeState{watch.Identity(stored), decision.Hold{Reason: decision.Frozen, DownOnly: true}}
		parsed, err := freeze.Parse(stored)
		if err != nil { // somebody wanted a freeze, so it holds
			state.hold.Message = "scaling down is frozen: " + err.Error()
			return state
		}
		state.hold.Until = parsed.Until
		state.hold.Message = fmt.Sprintf("scaling down is frozen across the cluster until %s: %.256s",
			parsed.Until.UTC().Format(time.RFC3339), cmp.Or(parsed.Reason, "no reason was given"))
		return state
	}, watch.Options[*freezeState]{
		Namespaces: []string{home}, FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, freeze.Name).String(),
	})
}

// Freeze has no Reason unless there is one.
func (v *View) Freeze() decision.Hold {
	if states := v.freezes.List(""); len(states) > 0 {
		return states[0].hold
	}
	return decision.Hold{}
}
