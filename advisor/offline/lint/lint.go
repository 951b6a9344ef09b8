// Package lint applies the rules of package findings to files, and gives each
// object what the others in the same input tell of it.
package lint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// Finding is one with its place.
type Finding struct {
	File string `json:"file"`
	// Line is 0 where the whole file is at fault.
	Line int `json:"line,omitempty"`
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
}

// object is a document of a kind that is checked, and what could be read of it.
type object struct {
	load.Document
	kind  string
	name  types.NamespacedName
	found []findings.Finding

	// An autoscaler has a target, and one of the two policies if it is valid.
	target    findings.Target
	wpaSpec   wpav1alpha1.Spec
	wpaPolicy *decision.Policy
	hpaPolicy *hpa.Policy
	query     query.Summary
	// A ScalingPolicy has controls for the WPA that it extends.
	extends  types.NamespacedName
	controls decision.Controls
}

// Check lints documents, beside those that could not be read. namespace stands
// in for those that name none, and may be empty.
func Check(documents []load.Document, unreadable []*load.Unreadable, namespace string) Result {
	var result Result
	for _, failure := range unreadable {
		result.Findings = append(result.Findings, Finding{File: failure.Source, Line: failure.Line, Finding: findings.UnreadableManifest.Errorf("%s", failure.Message)})
	}
	var objects, rivals []*object
	for _, document := range documents {
		verdict := admit(document.Object)
		o := &object{Document: document, kind: verdict.Kind, found: verdict.Refusals, name: types.NamespacedName{
			Namespace: cmp.Or(document.Object.GetNamespace(), namespace), Name: document.Object.GetName(),
		}}
		if verdict.Kind == "" {
			// A DatadogPodAutoscaler is not checked, but can share a target with those that are.
			if target, scales := dpa.Read(document.Object); scales && dpa.Is(document.Object) {
				o.kind, o.target = dpa.Kind, target
				rivals = append(rivals, o)
			}
			result.Skipped++
			continue
		}
		o.read()
		objects = append(objects, o)
	}
	around := newInput(slices.Concat(objects, rivals))
	for _, o := range objects {
		around.judge(o)
		for _, finding := range o.found {
			result.Findings = append(result.Findings, Finding{
				File: o.Source, Line: o.LineOf(fieldOf(finding.Message)), Kind: o.kind, Namespace: o.name.Namespace, Name: o.name.Name, Finding: finding,
			})
		}
	}
	result.Checked = len(objects)
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return result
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

var firstWord = regexp.MustCompile(`^"?([^\s"]*)`)

// fieldOf returns the field that a message starts with.
func fieldOf(message string) string { return firstWord.FindStringSubmatch(message)[1] }

// addUnlessSaid leaves out a fault that the API server would have refused first.
func (o *object) addUnlessSaid(found ...findings.Finding) {
	refusals := o.found
	for _, finding := range found {
		if field := fieldOf(finding.Message); !slices.ContainsFunc(refusals, func(refusal findings.Finding) bool {
			return refusal.Code != string(findings.UnknownField) && strings.HasPrefix(fieldOf(refusal.Message), field)
		}) {
			o.found = append(o.found, finding)
		}
	}
}
