package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// spreadRule is a DoNotSchedule topology spread constraint.
type spreadRule struct {
	key                            string
	pods                           labels.Selector
	maxSkew, minDomains            int32
	honoursAffinity, honoursTaints bool
}

func compileSpread(from []corev1.TopologySpreadConstraint) (rules []spreadRule) {
	for _, written := range from {
		rules = append(rules, spreadRule{
			key: written.TopologyKey, pods: selectorOf(written.LabelSelector), maxSkew: written.MaxSkew, minDomains: ptr.Deref(written.MinDomains, 1),
			honoursAffinity: ptr.Deref(written.NodeAffinityPolicy, "") != corev1.NodeInclusionPolicyIgnore,
			honoursTaints:   ptr.Deref(written.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor,
		})
	}
	return rules
}

// counts reports whether the constraint counts pods of a shape. Under an empty selector, the scheduler counts none.
func (r *spreadRule) counts(shape *Shape) bool {
	return !r.pods.Empty() && r.pods.Matches(shape.Labels)
}

// outside stands for the domain of a node that a constraint leaves out.
const outside = -1

// skew counts the pods that one spread constraint selects, by topology domain.
type skew struct {
	*spreadRule
	// own is what the pod to be placed adds to its domain: 1 or 0.
	own int32

	domains  map[string]int32
	domainOf []int32 // by node, or outside
	count    []int32 // by domain
	// lowest is the least count, and atLowest is how many domains have it. When atLowest is 0, both are stale.
	lowest, atLowest int32
}

func newSkew(rule *spreadRule, shape *Shape) *skew {
	s := &skew{spreadRule: rule, domains: map[string]int32{}}
	if rule.counts(shape) {
		s.own = 1
	}
	return s
}

func (s *skew) addNode(value string, included bool) {
	if !included {
		s.domainOf = append(s.domainOf, outside)
		return
	}
	index, known := s.domains[value]
	if !known {
		index = int32(len(s.count))
		s.domains[value], s.count, s.atLowest = index, append(s.count, 0), 0
	}
	s.domainOf = append(s.domainOf, index)
}

func (s *skew) add(node int, pods int32) {
	domain := s.domainOf[node]
	if domain == outside {
		return
	}
	if s.atLowest > 0 && s.count[domain] == s.lowest {
		s.atLowest--
	}
	s.count[domain] += pods
}

func (s *skew) allows(node int) bool {
	domain := s.domainOf[node]
	return domain != outside && s.count[domain]+s.own-s.floor() <= s.maxSkew
}

// floor is the count that skew is measured from.
func (s *skew) floor() int32 {
	if s.atLowest == 0 {
		s.findLowest()
	}
	return s.lowest
}

func (s *skew) findLowest() {
	if len(s.count) < int(max(s.minDomains, 1)) { // the domains that are missing count as empty
		s.lowest, s.atLowest = 0, int32(len(s.count))+1
		return
	}
	s.lowest = slices.Min(s.count)
	for _, count := range s.count {
		if count == s.lowest {
			s.atLowest++
		}
	}
}
