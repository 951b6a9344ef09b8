package lint

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// These keep a huge input from taking quadratic time.
const (
	// maxCandidates is how many objects a name that finds nothing is compared with.
	maxCandidates = 1000
	// maxCopies is how many objects of one name are looked at, such as a base and its patches.
	maxCopies = 10
)

// role is what a reference needs its object to be. Several kinds can fill one.
type role int

const (
	noRole role = iota
	asWorkload
	asAutoscaler
	asMetric
	asPolicy
)

func (o *object) role() role {
	switch spec, _ := o.Object.Object["spec"].(map[string]any); {
	case o.kind == hpa.Kind || o.kind == wpav1alpha1.Kind:
		return asAutoscaler
	case o.kind == ddmv1alpha1.Kind:
		return asMetric
	case o.kind == load.PolicyKind:
		return asPolicy
	case o.kind == "Deployment" || o.kind == "StatefulSet" || spec["replicas"] != nil || spec["workloadRef"] != nil || spec["template"] != nil && o.kind != "Job":
		return asWorkload
	}
	return noRole
}

// reference is a field that names another object.
type reference struct {
	field fields.Path
	role  role
	kind  string
	types.NamespacedName
}

func (o *object) targetReference() reference {
	return reference{"spec.scaleTargetRef.name", asWorkload, o.target.Kind, types.NamespacedName{Namespace: o.name.Namespace, Name: o.target.Name}}
}

func triggerReference(trigger findings.Trigger) reference {
	return reference{trigger.Field.Child("metadata").Child("datadogMetricName"), asMetric, ddmv1alpha1.Kind, trigger.DatadogMetric}
}

func (o *object) references() (all []reference) {
	for _, trigger := range o.triggers {
		if trigger.DatadogMetric.Name != "" {
			all = append(all, triggerReference(trigger))
		}
	}
	if o.target.Name != "" {
		all = append(all, o.targetReference())
	}
	if o.kind == load.PolicyKind {
		kind := wpav1alpha1.Kind
		if o.extends.Kind == autoscaler.KindHPA {
			kind = hpa.Kind
		}
		all = append(all, reference{"spec.autoscalerRef.name", asAutoscaler, kind, o.extends.NamespacedName()})
	}
	for i, name := range o.metricNames() {
		if policy, isPolicy := metricname.Policy(name); isPolicy {
			all = append(all, reference{fields.Metric(i), asPolicy, load.PolicyKind, types.NamespacedName{Namespace: o.name.Namespace, Name: policy}})
		}
		if !metricname.IsReference(name) {
			continue
		}
		if named, err := metricname.ParseReference(cmp.Or(o.name.Namespace, "default"), name); err == nil {
			if !strings.Contains(name, ":") {
				named.Namespace = o.name.Namespace
			}
			all = append(all, reference{fields.Metric(i), asMetric, ddmv1alpha1.Kind, named})
		}
	}
	return all
}

func (o *object) metricNames() (names []string) {
	if o.wpaPolicy != nil {
		for _, metric := range o.wpaPolicy.Metrics {
			names = append(names, metric.Name)
		}
	}
	if o.hpaPolicy != nil {
		for _, metric := range o.hpaPolicy.Metrics {
			names = append(names, metric.Name)
		}
	}
	return names
}

// directory finds objects by their role, and their name or their namespace.
type directory struct {
	byName, byNamespace map[directoryKey][]*object
	// kedaHPAs names the HPAs that ScaledObjects will make.
	kedaHPAs map[string]bool
}

type directoryKey struct {
	role role
	text string
}

func newDirectory(objects []*object) directory {
	d := directory{map[directoryKey][]*object{}, map[directoryKey][]*object{}, map[string]bool{}}
	for _, o := range objects {
		d.kedaHPAs[o.ownHPA] = true
		if role := o.role(); role != noRole {
			name, namespace := directoryKey{role, o.name.Name}, directoryKey{role, o.name.Namespace}
			d.byName[name], d.byNamespace[namespace] = append(d.byName[name], o), append(d.byNamespace[namespace], o)
		}
	}
	for _, o := range objects {
		for _, ref := range o.references() {
			for _, found := range d.resolve(ref, o) {
				found.referred = true
			}
		}
	}
	return d
}

// resolve returns the copies of the object that a reference names: those in the asker's file, or else all.
func (d directory) resolve(ref reference, asker *object) []*object {
	var near, far []*object
	for _, o := range d.byName[directoryKey{ref.role, ref.Name}] {
		// kubectl puts an object without a namespace wherever the others go.
		switch together := o.name.Namespace == ref.Namespace || o.name.Namespace == "" || ref.Namespace == ""; {
		case !together || !strings.EqualFold(o.kind, ref.kind):
		case o.Source == asker.Source:
			if near = append(near, o); len(near) == maxCopies {
				return near
			}
		case len(far) < maxCopies:
			far = append(far, o)
		}
	}
	if near != nil {
		return near
	}
	return far
}

// search returns the first object that could fill a reference's role, and that a test accepts.
func (d directory) search(ref reference, test func(*object) bool) *object {
	for _, list := range [][]*object{d.byName[directoryKey{ref.role, ref.Name}], d.byNamespace[directoryKey{ref.role, ref.Namespace}], d.byNamespace[directoryKey{ref.role, ""}]} {
		if i := slices.IndexFunc(list[:min(len(list), maxCandidates)], test); i >= 0 {
			return list[i]
		}
	}
	return nil
}

func (o *object) inChartOf(other *object) bool { return o.Template != "" && o.Chart() == other.Chart() }

func (o *object) shipsWith(other *object) bool { return o.Source == other.Source || o.inChartOf(other) }

// judgeReferences reports a name that finds nothing, but only where the input shows that it was
// meant to: the object may well be in the cluster already.
func (d directory) judgeReferences(o *object) {
	for _, ref := range o.references() {
		said := ref.role == asWorkload && o.refusedWithin("spec.scaleTargetRef.kind") || ref.role == asAutoscaler && o.has(findings.InvalidPolicy)
		if said || ref.kind == hpa.Kind && d.kedaHPAs[ref.Name] || len(d.resolve(ref, o)) > 0 {
			continue
		}
		switch meant := d.meant(ref, o); {
		case meant != nil:
			o.add(findings.MisspeltReference.Warningf(ref.field, "refers to %.80s %.320s, which is not in the input, but %.80s %.320s is; if that is meant, refer to it",
				ref.kind, path.Join(ref.Namespace, ref.Name), meant.kind, path.Join(meant.name.Namespace, meant.name.Name)))
		case ref.role == asAutoscaler && d.search(ref, o.shipsWith) != nil:
			o.add(findings.PolicyWithoutAutoscaler.Warningf(ref.field, "refers to %s %.253s, which is none of the autoscalers that come with the ScalingPolicy, so the policy may have no effect; "+
				"name one of them in spec.autoscalerRef", ref.kind, ref.Name))
		// An autoscaler is usually named after its target.
		case ref.role == asWorkload && (strings.HasPrefix(ref.Name, o.name.Name+"-") || findings.IsSlip(ref.Name, o.name.Name)) && d.search(ref, o.inChartOf) != nil:
			o.add(findings.MisspeltReference.Warningf(ref.field, "refers to %.80s %.253s, which is nearly the autoscaler's own name, and none of the workloads of chart %.80s; name one of them",
				ref.kind, ref.Name, o.Chart()))
		}
	}
}

// meant returns the object that a reference narrowly misses, or nil.
func (d directory) meant(ref reference, asker *object) *object {
	if slip := d.search(ref, func(o *object) bool { return findings.IsSlip(ref.Name, o.name.Name) }); slip != nil {
		return slip
	}
	return d.search(ref, func(o *object) bool {
		switch {
		case o.referred:
			return false
		case o.name.Name == ref.Name: // of another kind, or in another namespace
			return o.shipsWith(asker)
		}
		// As when only one of the two names has the release's. Only a chart is known to be whole, so
		// elsewhere the object must have the asker's own name, or the extra word must be its kind.
		kind := "-" + strings.ToLower(o.kind)
		akin := o.name.Name == asker.name.Name || strings.TrimSuffix(o.name.Name, kind) == strings.TrimSuffix(ref.Name, kind)
		return (akin || o.inChartOf(asker)) && (extends(o.name.Name, ref.Name) || extends(ref.Name, o.name.Name))
	})
}

func extends(long, short string) bool {
	return strings.HasPrefix(long, short+"-") || strings.HasSuffix(long, "-"+short)
}
