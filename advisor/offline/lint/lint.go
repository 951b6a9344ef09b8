// Package lint applies the rules of package findings to files. It judges each
// object together with the others in the same input.
package lint

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Finding is a finding with the file, line and object that it is about.
type Finding struct {
	File string `json:"file"`
	// Line is 0 where the whole file is at fault.
	Line int `json:"line,omitempty"`
	// Template is the Helm template that rendered the document, if that is known.
	Template string `json:"template,omitempty"`
	// Kind, Namespace and Name are empty for a document that cannot be read.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	findings.Finding
}

// Result is what was found, by file and line.
type Result struct {
	Findings []Finding
	// Checked and Skipped count objects. Those of other kinds are skipped.
	Checked, Skipped int
	// Waived counts the findings that an annotation has left out.
	Waived int
}

// object is a document, and what could be read of it.
type object struct {
	load.Document
	kind  string
	name  types.NamespacedName
	found []findings.Finding
	// referred is set if another object names this one.
	referred bool
	// rival is set for another project's autoscaler that scales its target. ownHPA is the HPA that it makes for that.
	rival    bool
	ownHPA   string
	triggers []findings.Trigger

	// An autoscaler has a target, and one of the two policies if it is valid.
	target    findings.Target
	wpaSpec   wpav1alpha1.Spec
	wpaPolicy *decision.Policy
	hpaPolicy *hpa.Policy
	query     query.Summary
	// A ScalingPolicy has controls for the autoscaler that it extends.
	extends  autoscaler.Ref
	controls decision.Controls
}

// Check lints documents, and reports those that could not be read. namespace is
// the default for objects that name none, and may be empty.
func Check(documents []load.Document, unreadable []*load.Unreadable, namespace string, now time.Time) Result {
	var result Result
	for _, failure := range unreadable {
		result.Findings = append(result.Findings, Finding{
			File: failure.Source, Line: failure.Line, Template: failure.Template, Finding: findings.UnreadableManifest.Errorf("", "%s", failure.Message),
		})
	}
	objects := make([]*object, len(documents))
	for i, document := range documents {
		k, checked := kindOf(document.Object)
		objects[i] = &object{Document: document, kind: cmp.Or(k.name, document.Object.GetKind()), name: types.NamespacedName{
			Namespace: cmp.Or(document.Object.GetNamespace(), namespace), Name: document.Object.GetName(),
		}}
		switch written := document.Object.GroupVersionKind(); {
		case checked:
			result.Checked++
			objects[i].admit(k)
			objects[i].read()
		case written.Kind == load.ScaledObjectKind && written.Group == "keda.sh":
			result.Checked++
			objects[i].readScaledObject()
		default:
			result.Skipped++
			objects[i].readOther()
		}
	}
	around := newInput(objects)
	for _, o := range objects {
		around.judge(o)
		around.judgeTarget(o)
		around.judgeReferences(o)
		o.add(findings.PastSchedules(o.controls.Schedules, now)...)
	}
	for _, o := range objects {
		result.add(o)
	}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return result
}

func (r *Result) add(o *object) {
	waivers := findings.WaiversOf(o.Object.GetAnnotations())
	for _, finding := range slices.Concat(o.found, waivers.Misspelt(o.found)) {
		if waivers.Cover(finding.Code) {
			r.Waived++
			continue
		}
		r.Findings = append(r.Findings, Finding{
			File: o.Source, Line: o.LineOf(finding.Field), Template: o.Template, Kind: o.kind, Namespace: o.name.Namespace, Name: o.name.Name, Finding: finding,
		})
	}
}

// readOther reads what an object that is not checked can tell about those that are.
func (o *object) readOther() {
	switch written := o.Object.GroupVersionKind().GroupKind(); {
	case dpa.Is(o.Object):
		o.target, o.rival = dpa.Read(o.Object)
	case slices.ContainsFunc(kinds, func(k kind) bool { return k.name == o.kind }): // another project's of the same name
		o.kind = written.Kind + "." + written.Group
	}
}

func (o *object) read() {
	switch o.kind {
	case wpav1alpha1.Kind:
		o.readWPA()
	case hpa.Kind:
		o.readHPA()
	case load.PolicyKind:
		o.readPolicy()
	case load.CapacityKind:
		o.readCapacityProvider()
	case ddmv1alpha1.Kind:
		o.query = query.SummarizeDatadogMetric(o.Object)
		o.addUnlessSaid(findings.DatadogMetric(o.query)...)
	}
}

func (o *object) add(found ...findings.Finding) { o.found = append(o.found, found...) }

func (o *object) has(code findings.Code) bool {
	return slices.ContainsFunc(o.found, func(found findings.Finding) bool { return found.Code == string(code) })
}

// addUnlessSaid leaves out findings about a field in which the API server would have refused something first.
func (o *object) addUnlessSaid(found ...findings.Finding) {
	o.add(slices.DeleteFunc(found, func(finding findings.Finding) bool { return o.refusedWithin(finding.Field) })...)
}

// refusedWithin reports whether a finding so far is about the value of a field, or about a value within it.
func (o *object) refusedWithin(path fields.Path) bool {
	return slices.ContainsFunc(o.found, func(refusal findings.Finding) bool {
		return refusal.Code != string(findings.UnknownField) && path.Contains(refusal.Field)
	})
}
