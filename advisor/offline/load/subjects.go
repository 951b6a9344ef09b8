package load

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// maxSubjects is the most autoscalers that are replayed side by side.
const maxSubjects = 16

// Subjects finds the autoscalers among documents, and gives each its
// ScalingPolicy. Documents with no source are live. It also returns an error
// for each autoscaler that cannot be replayed.
func Subjects(documents []Document) (subjects []Subject, refused []error) {
	pairs, refused := pair(documents)
	if len(pairs) > maxSubjects {
		return nil, []error{fmt.Errorf("there are %d autoscalers, over the limit of %d; give only those that follow this history's metric", len(pairs), maxSubjects)}
	}
	if len(pairs)+len(refused) == 0 {
		return nil, []error{errors.New("there is no WatermarkPodAutoscaler or HorizontalPodAutoscaler to replay; give a file that holds one")}
	}
	for i, label := range labels(pairs) {
		subject, err := pairs[i].compile()
		if err != nil {
			refused = append(refused, fmt.Errorf("%s%s cannot be replayed: %w", place(pairs[i].autoscaler), pairs[i].name(), err))
			continue
		}
		subject.Label = label
		subjects = append(subjects, subject)
	}
	return subjects, refused
}

// pairing is an autoscaler with the ScalingPolicy, if any, that extends it.
type pairing struct {
	autoscaler, policy *Document
}

// pair gives each autoscaler the ScalingPolicy that it would have if the files were applied. A policy in a file without its autoscaler
// is an alternative to any other policy, so each one makes a pairing.
func pair(documents []Document) (pairs []pairing, refused []error) {
	var loose, live []*Document
	for i := range documents {
		if kind := documents[i].Object.GetKind(); kind == wpav1alpha1.Kind || kind == hpa.Kind || kind == ScaledObjectKind {
			pairs = append(pairs, pairing{autoscaler: &documents[i]})
		}
	}
	for i := range documents {
		policy := &documents[i]
		if !isPolicy(policy.Object) {
			continue
		}
		beside := false
		for j, p := range pairs {
			if p.autoscaler.Source == policy.Source && p.policy == nil && extends(policy, p.autoscaler) {
				pairs[j].policy, beside = policy, true
			}
		}
		if policy.Source == "" {
			live = append(live, policy)
		} else if !beside {
			loose = append(loose, policy)
		}
	}

	originals := slices.Clone(pairs)
	for _, policy := range loose {
		matches := slices.DeleteFunc(slices.Clone(originals), func(p pairing) bool { return !extends(policy, p.autoscaler) })
		if bare := slices.DeleteFunc(slices.Clone(matches), func(p pairing) bool { return p.policy != nil || p.live() }); len(bare) > 0 {
			matches = bare
			pairs = slices.DeleteFunc(pairs, func(p pairing) bool { return slices.Contains(bare, p) })
		}
		if len(matches) == 0 {
			refused = append(refused, fmt.Errorf("%sScalingPolicy %.80q extends the %s %.80q, which was not given; add its file with -f, or name the live one",
				place(policy), policy.Object.GetName(), spec.Extended(policy.Object).Kind, spec.Extended(policy.Object).Name))
		}
		for _, match := range matches {
			pairs = append(pairs, pairing{match.autoscaler, policy})
		}
		if len(pairs) > maxSubjects {
			break
		}
	}
	// Applying an autoscaler alone leaves the live policy in place.
	for i, p := range pairs {
		if j := slices.IndexFunc(live, func(policy *Document) bool { return extends(policy, p.autoscaler) }); j >= 0 && p.policy == nil {
			pairs[i].policy = live[j]
		}
	}
	return pairs, refused
}

// isPolicy ignores other projects' kinds of that name, as lint does.
func isPolicy(object *unstructured.Unstructured) bool {
	return object.GetKind() == PolicyKind && MeantFor(object, policyv1alpha1.GroupVersion.Group)
}

func extends(policy, autoscaler *Document) bool { return Extends(policy.Object, autoscaler.Object) }

// Extends reports whether a ScalingPolicy names an object. One with no namespace may be in any.
func Extends(policy, object *unstructured.Unstructured) bool {
	named, kind := spec.Extended(policy), wpav1alpha1.Kind
	if named.Kind == autoscaler.KindHPA {
		kind = hpa.Kind
	}
	a, b := policy.GetNamespace(), object.GetNamespace()
	return object.GetKind() == kind && named.Name == object.GetName() && (a == b || a == "" || b == "")
}

func (p pairing) live() bool {
	return p.autoscaler.Source == "" && (p.policy == nil || p.policy.Source == "")
}

func (p pairing) name() string {
	name := fmt.Sprintf("%.80s", p.autoscaler.Object.GetName())
	if p.autoscaler.Object.GetKind() == hpa.Kind {
		name = recommendationv1alpha1.HPAPrefix + name
	}
	return printable.Text(name)
}

// origin is the file that sets this pairing apart.
func (p pairing) origin() string {
	switch {
	case p.live():
		return "live"
	case p.policy == nil || p.policy.Source == "" || p.policy.Source == p.autoscaler.Source:
		return p.autoscaler.Source
	case p.autoscaler.Source == "":
		return "live + " + p.policy.Source
	}
	return p.autoscaler.Source + " + " + p.policy.Source
}

// labels are names, with as much added as it takes to tell them apart.
func labels(pairs []pairing) []string {
	labels := make([]string, len(pairs))
	names, taken := map[string]int{}, map[string]int{}
	for _, p := range pairs {
		names[p.name()]++
	}
	for i, p := range pairs {
		if labels[i] = p.name(); names[labels[i]] > 1 {
			labels[i] += " (" + printable.Text(p.origin()) + ")"
		}
		if taken[labels[i]]++; taken[labels[i]] > 1 {
			labels[i] += " #" + strconv.Itoa(taken[labels[i]])
		}
	}
	return labels
}

func place(document *Document) string {
	if document.Source == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", printable.Text(document.Source), document.Line)
}
