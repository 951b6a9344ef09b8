package lint

import (
	"cmp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

type objectKey struct {
	kind string
	types.NamespacedName
	// source is the object's file. With an empty source, the key finds the last object of that name in any file.
	source string
}

type targetKey struct{ namespace, group, kind, name string }

// input indexes the objects, to find those that refer to one another. An autoscaler that
// appears twice, as in the folders of two environments, does not compete with itself.
type input struct {
	directory
	// limitRanges holds the namespaces in which one may give containers their requests.
	limitRanges map[string]bool
	objects     map[objectKey]*object
	// policies holds the first for each autoscaler.
	policies map[autoscaler.Ref]*object
	// scalers holds the autoscalers that can scale each target, each name once.
	scalers map[targetKey][]string
	// namespaces holds, for each Helm chart, those that its autoscalers state.
	namespaces map[string]sets.Set[string]
}

func newInput(objects []*object) *input {
	in := &input{objects: map[objectKey]*object{}, policies: map[autoscaler.Ref]*object{}, scalers: map[targetKey][]string{}}
	in.directory, in.limitRanges = newDirectory(objects), map[string]bool{}
	in.namespaces = map[string]sets.Set[string]{}
	for _, o := range objects {
		if chart := o.Chart(); chart != "" && o.name.Namespace != "" && o.target.Name != "" {
			if in.namespaces[chart] == nil {
				in.namespaces[chart] = sets.New[string]()
			}
			in.namespaces[chart].Insert(o.name.Namespace)
		}
	}
	type scaler struct {
		target targetKey
		label  string
	}
	seen := map[scaler]bool{}
	for _, o := range objects {
		in.objects[objectKey{o.kind, o.name, ""}], in.objects[objectKey{o.kind, o.name, o.Source}] = o, o
		if o.kind == load.PolicyKind && in.policies[o.extends] == nil {
			in.policies[o.extends] = o
		}
		in.limitRanges[o.name.Namespace] = in.limitRanges[o.name.Namespace] || o.kind == "LimitRange"
		if o.ownHPA != "" && len(in.resolve(reference{"", asAutoscaler, hpa.Kind, types.NamespacedName{Namespace: o.name.Namespace, Name: o.ownHPA}}, o)) > 0 {
			continue // that HPA stands for it
		}
		if s := (scaler{in.targetKey(o), o.label()}); o.scales() && !seen[s] {
			seen[s], in.scalers[s.target] = true, append(in.scalers[s.target], s.label)
		}
	}
	return in
}

// find prefers an object in the same file as asker.
func (in *input) find(kind string, name types.NamespacedName, asker *object) *object {
	if found := in.objects[objectKey{kind, name, asker.Source}]; found != nil {
		return found
	}
	return in.objects[objectKey{kind, name, ""}]
}

func (o *object) scales() bool {
	return o.hpaPolicy != nil || o.rival || o.wpaPolicy != nil && !o.wpaSpec.DryRun
}

func (o *object) label() string {
	kind := map[string]autoscaler.Kind{hpa.Kind: autoscaler.KindHPA, wpav1alpha1.Kind: autoscaler.KindWPA}[o.kind]
	return autoscaler.Ref{Kind: cmp.Or(kind, autoscaler.Kind(o.kind)), Name: o.name.Name}.String()
}

// targetKey assumes the group apps where apiVersion is missing, which is nearly always right.
func (in *input) targetKey(o *object) targetKey {
	namespace, group := o.name.Namespace, "apps"
	// A chart often states its namespace in some templates only.
	if stated := in.namespaces[o.Chart()]; namespace == "" && stated.Len() == 1 {
		namespace = stated.UnsortedList()[0]
	}
	if o.target.APIVersion != "" {
		group = schema.FromAPIVersionAndKind(o.target.APIVersion, "").Group
	}
	return targetKey{namespace, group, strings.ToLower(o.target.Kind), o.target.Name}
}

func (in *input) rivalsOf(o *object) (rivals findings.Rivals) {
	if !o.scales() {
		return rivals
	}
	scalers := in.scalers[in.targetKey(o)]
	// Only the first few, or many autoscalers on one target would take quadratic time.
	for _, label := range scalers[:min(len(scalers), findings.MaxRivalsNamed+1)] {
		if label != o.label() {
			rivals.Names = append(rivals.Names, label)
		}
	}
	rivals.Count = len(scalers) - 1
	return rivals
}

// judge adds the findings that need the other objects.
func (in *input) judge(o *object) {
	switch {
	case o.wpaPolicy != nil:
		in.judgeWPA(o)
	case o.hpaPolicy != nil:
		in.judgeHPA(o)
	case o.kind == load.PolicyKind:
		in.judgePolicy(o)
	case o.ownHPA != "":
		in.judgeScaledObject(o)
	}
}

func (in *input) judgeWPA(o *object) {
	policy := *o.wpaPolicy
	if extension := in.policies[autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: o.name.Namespace, Name: o.name.Name}]; extension != nil {
		policy.Controls = in.find(load.PolicyKind, extension.name, o).controls
	}
	sources := make([]findings.Source, len(policy.Metrics))
	for i, metric := range policy.Metrics {
		if metric.Source == decision.External {
			sources[i] = in.sourceOf(o, i, metric.Name, o.wpaSpec.Metrics[i].External.MetricSelector)
		}
	}
	o.add(findings.WPA{Target: o.target, Policy: &policy, Sources: sources, Rivals: in.rivalsOf(o)}.Findings()...)
}

func (in *input) judgeHPA(o *object) {
	sources := make([]findings.Source, len(o.hpaPolicy.Metrics))
	for i, metric := range o.hpaPolicy.Metrics {
		if metric.Type == autoscalingv2.ExternalMetricSourceType {
			sources[i] = in.sourceOf(o, i, metric.Name, metric.Selector)
		}
	}
	// Where the API server refuses a target, how it would act does not matter.
	o.add(slices.DeleteFunc(findings.HPA{Target: o.target, Policy: o.hpaPolicy, Sources: sources, Rivals: in.rivalsOf(o)}.Findings(), func(found findings.Finding) bool {
		return found.Code == string(findings.TargetTypeMismatch) && o.refusedWithin(found.Field)
	})...)
}

func (in *input) judgePolicy(o *object) {
	if first := in.policies[o.extends]; first.name != o.name {
		o.add(findings.InvalidPolicy.Errorf("spec",
			"extends %.260s, as ScalingPolicy %.253s does, and only the older is in force; merge the two", o.extends, first.name.Name))
	}
	switch wpa, stock := in.find(wpav1alpha1.Kind, o.extends.NamespacedName(), o), in.find(hpa.Kind, o.extends.NamespacedName(), o); {
	case o.extends.Kind == autoscaler.KindHPA:
		if stock != nil && stock.hpaPolicy != nil {
			o.add(findings.ExtendedHPA{HPA: stock.hpaPolicy, Labels: stock.Object.GetLabels(), Policy: o.name.Name, Controls: &o.controls}.Findings()...)
		}
	case wpa != nil && wpa.wpaPolicy != nil:
		policy := *wpa.wpaPolicy
		policy.Controls = o.controls
		o.add(findings.Controls(&policy, nil)...)
	case wpa == nil && stock != nil:
		o.add(findings.InvalidPolicy.Warningf("spec",
			"extends the WPA %.253s, but that is an HPA here; set spec.autoscalerRef.kind to %s", o.extends.Name, hpa.Kind))
	}
}
