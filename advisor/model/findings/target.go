package findings

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

// MaxRivalsNamed keeps a message short.
const MaxRivalsNamed = 5

// Target is a workload as an autoscaler names it.
type Target = wpav1alpha1.CrossVersionObjectReference

var appsKinds = []string{"Deployment", "ReplicaSet", "StatefulSet"}

// TargetHasNoSelector is the finding for a target whose pods cannot be found.
func TargetHasNoSelector(kind string) Finding {
	return NoSelector.Errorf("", "the scale subresource of this %s gives no selector, so its pods cannot be counted; "+
		"set labelSelectorPath in its CRD, and check that its controller fills that field", kind)
}

// targetKind judges only built-in groups, which alone have no dot. spells says
// whether the autoscaler's controller takes what is written for a kind.
func (l *list) targetKind(target Target, spells func(written, kind string) bool) {
	group := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).Group
	if strings.Contains(group, ".") {
		return
	}
	if target.Kind == "DaemonSet" && target.APIVersion != "" {
		l.add(InvalidSpec.Errorf("spec.scaleTargetRef.kind", "is DaemonSet, which has no replica count; name a Deployment or a StatefulSet"))
	}
	for _, kind := range appsKinds {
		switch spelt := spells(target.Kind, kind); {
		case !spelt && !slices.Contains(appsKinds, target.Kind) && IsTypo(target.Kind, kind):
			l.add(MisspeltValue.Errorf("spec.scaleTargetRef.kind", "is %q; write %s", target.Kind, kind))
		case spelt && target.APIVersion != "" && group != "apps":
			l.add(UnservedAPIVersion.Errorf("spec.scaleTargetRef.apiVersion", "is %.80q, which has no %s; write apps/v1", target.APIVersion, kind))
		}
	}
}

// lacksAPIVersion also returns the apiVersion to add. The core group needs none.
func lacksAPIVersion(target Target) (lacks bool, wanted string) {
	wanted = "the apiVersion that `kubectl api-resources` gives for it"
	if slices.Contains(appsKinds, target.Kind) {
		wanted = "apiVersion: apps/v1"
	}
	return target.APIVersion == "" && target.Kind != "ReplicationController", wanted
}

// Rivals are the other autoscalers that can scale a target.
type Rivals struct {
	// Names are such as "HPA web". The first few will do.
	Names []string
	Count int
}

// String lists the first few by name, and counts the rest.
func (r Rivals) String() string {
	names := slices.Sorted(slices.Values(r.Names))
	if names = names[:min(len(names), MaxRivalsNamed)]; r.Count > len(names) {
		names = append(names, fmt.Sprint(r.Count-len(names), " more"))
	}
	return strings.Join(names, ", ")
}

func (l *list) sharedTarget(target Target, rivals Rivals) {
	if rivals.Count == 0 {
		return
	}
	l.add(TargetIsShared(target, rivals))
}

// TargetIsShared is the finding for an autoscaler that has rivals.
func TargetIsShared(target Target, rivals Rivals) Finding {
	return SharedTarget.Errorf("spec.scaleTargetRef", "names %.80s %.253s, which is also the target of %s; "+
		"autoscalers that share a target undo each other's scales or stop, so keep one with all the metrics", target.Kind, target.Name, rivals)
}
