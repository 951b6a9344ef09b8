package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	namespaceTag = "kube_namespace"
	containerTag = "kube_container_name"
	// untagged is the group of series that lack a tag.
	untagged = "N/A"
	// mostGroups keeps a query within query.MaxSize, however long the names are.
	mostGroups = 25
)

// Workload is an object of the API group apps, or an HPA.
type Workload struct {
	Namespace, Kind, Name string
	// Container, if set, is the only one whose CPU and memory count.
	Container string
}

// The kinds of Workload.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	HPA         = "HorizontalPodAutoscaler"
)

var kinds = map[string]struct{ tag, statePrefix string }{
	Deployment:  {"kube_deployment", "kubernetes_state.deployment"},
	StatefulSet: {"kube_stateful_set", "kubernetes_state.statefulset"},
	HPA:         {"horizontalpodautoscaler", "kubernetes_state.hpa"},
}

// Measure is something that Datadog's Agent reports of every workload.
type Measure string

// CPU is in cores and memory in bytes, each summed over all containers of all pods.
const (
	CPU            Measure = "cpu"
	CPURequests    Measure = "cpuRequests"
	Memory         Measure = "memory"
	MemoryRequests Measure = "memoryRequests"
	// Replicas is the count in the workload's spec.
	Replicas      Measure = "replicas"
	ReadyReplicas Measure = "readyReplicas"
	// CPUPeriods are those of CPU limits each second, and CPUThrottledPeriods the ones in which a limit was reached.
	CPUPeriods          Measure = "cpuPeriods"
	CPUThrottledPeriods Measure = "cpuThrottledPeriods"
)

// An HPA has only these. Target is the mean of its metrics' targets, which shows when one changes.
const (
	MinReplicas Measure = "minReplicas"
	MaxReplicas Measure = "maxReplicas"
	Target      Measure = "target"
)

var measures = map[Measure]struct {
	// metric follows the kind's statePrefix, if it starts with a dot.
	metric string
	// perUnit is how many of the metric's units make one of the measure's.
	perUnit float64
}{
	CPU:            {"kubernetes.cpu.usage.total", 1e9},
	CPURequests:    {"kubernetes.cpu.requests", 1},
	Memory:         {"kubernetes.memory.working_set", 1},
	MemoryRequests: {"kubernetes.memory.requests", 1},
	Replicas:       {".replicas_desired", 1},
	ReadyReplicas:  {".replicas_ready", 1},

	CPUPeriods:          {"kubernetes.cpu.cfs.periods", 1},
	CPUThrottledPeriods: {"kubernetes.cpu.cfs.throttled.periods", 1},

	MinReplicas: {".min_replicas", 1},
	MaxReplicas: {".max_replicas", 1},
	Target:      {".spec_target_metric", 1},
}

// UsualMeasures are those of a workload's size and use.
func UsualMeasures() []Measure {
	return []Measure{CPU, CPURequests, Memory, MemoryRequests, ReadyReplicas, Replicas}
}

// Measures returns all that there are, sorted.
func Measures() []Measure { return slices.Sorted(maps.Keys(measures)) }

// Check refuses a workload that Datadog has no history of, or whose name could be read as syntax.
func (w Workload) Check() error {
	const longestTag = 200
	kind, known := kinds[w.Kind]
	switch {
	case !known:
		return fmt.Errorf("the kind is %.80q, and only a Deployment or a StatefulSet has a history in Datadog", w.Kind)
	case len(validation.IsDNS1123Label(w.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(w.Name)) > 0 ||
		w.Container != "" && len(validation.IsDNS1123Label(w.Container)) > 0:
		return errors.New("the namespace or the name is not one that Kubernetes allows; correct it")
	case len(kind.tag+":"+w.Name) > longestTag:
		return fmt.Errorf("the name is cut short in Datadog, whose tags have %d characters, so it cannot be told from others", longestTag)
	}
	return nil
}

// workloadColumns returns the columns by workload and measure, and the terms that give them.
func (c Cluster) workloadColumns(workloads []Workload, wanted []Measure) (columns [][]*column, terms []term) {
	type key struct {
		Workload
		Measure
	}
	known, filling := map[key]*column{}, map[key]int{}
	columns = make([][]*column, len(workloads))
	for i, workload := range workloads {
		for _, measure := range wanted {
			added, repeated := known[key{workload, measure}]
			if !repeated {
				added = c.workloadColumn(workload, measure)
				known[key{workload, measure}] = added
			}
			if columns[i] = append(columns[i], added); repeated || added.Err != nil {
				continue
			}
			family := key{workload, measure}
			if !query.IsKeyword(workload.Name) { // which cannot stand in a list
				family.Name = ""
			}
			if at, begun := filling[family]; !begun || len(terms[at]) == mostGroups {
				filling[family], terms = len(terms), append(terms, nil)
			}
			terms[filling[family]] = append(terms[filling[family]], added)
		}
	}
	return columns, terms
}

func (c Cluster) workloadColumn(workload Workload, measure Measure) *column {
	if _, known := measures[measure]; !known {
		return &column{Series: Series{Err: fmt.Errorf("%.80q is not a measure; use one of %v", measure, Measures())}}
	}
	if ofHPA := measure == MinReplicas || measure == MaxReplicas || measure == Target; ofHPA != (workload.Kind == HPA) {
		return &column{Series: Series{Err: fmt.Errorf("a %.80s has no measure %s", workload.Kind, measure)}}
	}
	_, err := c.filter(metav1.NamespaceAll)
	if err = cmp.Or(workload.Check(), err); err != nil {
		return &column{Series: Series{Err: err}}
	}
	added := newColumn(c.textOf(term{{workload: workload, measure: measure}}))
	added.workload, added.measure = workload, measure
	return added
}

// textOf returns a term's query. Its workloads and the cluster's name have been checked.
func (c Cluster) textOf(t term) string {
	first := t[0]
	if first.measure == "" {
		return first.sent
	}
	kind, metric := kinds[first.workload.Kind], measures[first.measure].metric
	names := oneOf(kind.tag)
	for _, each := range t {
		names.Values = append(names.Values, each.workload.Name)
	}
	requirements, isState := []metav1.LabelSelectorRequirement{names}, strings.HasPrefix(metric, ".")
	if container := first.workload.Container; container != "" && !isState {
		requirements = append(requirements, oneOf(containerTag, container))
	}
	filter, _ := c.filter(first.workload.Namespace, requirements...)
	scope := "{" + filter + "} by {" + kind.tag + "}.fill(null).rollup(avg, 60)"
	switch {
	case first.measure == Target:
		return "avg:" + kind.statePrefix + metric + scope
	case isState:
		return "max:" + kind.statePrefix + metric + scope // two hosts report it while the check moves between them
	case first.measure == CPUPeriods || first.measure == CPUThrottledPeriods: // which are rates, and only gauges can be weighted
		return "sum:" + metric + scope
	}
	// Without fill(null), a pod would count for five minutes after its end, and
	// without weighted() as a whole one in its first and last minute.
	return "sum:" + metric + scope + ".weighted()"
}

// tagValue is empty for a group that lacks the tag.
func tagValue(group datadog.Series, key string) string {
	for _, tag := range group.Tags {
		if value, found := strings.CutPrefix(tag, key+":"); found && value != untagged {
			return value
		}
	}
	return ""
}
