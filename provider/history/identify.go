package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const podTag = "pod_name"

// lookBack is a span that ends now, in buckets that keep a reply small.
type lookBack struct{ span, bucket time.Duration }

var present = lookBack{time.Hour, 5 * time.Minute}

var errNoAgent = errors.New("no cluster has reported a workload to Datadog in the last hour; check that Datadog's Agent runs here, or set --cluster-name")

// deploymentsMetric is one that every cluster has, in far fewer series than CPU.
var deploymentsMetric = kinds[Deployment].statePrefix + measures[Replicas].metric

// Clues are what tells a cluster from the others of its Datadog organisation.
type Clues struct {
	// Pods are names from SamplePods.
	Pods []string
	// AgentsName is the one that the cluster's Agent is configured with, if that is known.
	AgentsName string
}

// sighting is one group of a reply. A tag that it lacks is empty.
type sighting struct {
	name, id, pod string
	// first and last are the starts of buckets.
	first, last time.Time
}

func isPod(s sighting) bool { return s.pod != "" }

// Identify returns the cluster that reports the pods, or else the one of the Agent's name. Failing both, it
// takes the organisation's only cluster, if Datadog names no pods. Its refusal is a *ClusterError.
func (c *Client) Identify(ctx context.Context, caller Caller, clues Clues) (Cluster, error) {
	queries := []string{present.query(deploymentsMetric, "*")}
	if len(clues.Pods) > 0 {
		filter, err := query.Filter(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{oneOf(podTag, clues.Pods...)}})
		if err != nil {
			return Cluster{}, err
		}
		queries = append(queries, present.query(measures[CPU].metric, filter, podTag))
	}
	seen, err := c.sight(ctx, caller, present, queries...)
	if err != nil {
		return Cluster{}, err
	}
	own := latestOf(clues.Pods, seen)
	name, proven := withMostPods(own)
	switch {
	case proven:
	case clues.AgentsName != "":
		name = ClusterNamed(clues.AgentsName).Name
	default:
		if name, err = c.onlyName(ctx, caller, seen); err != nil {
			return Cluster{}, err
		}
	}
	return c.amongNamesakes(ctx, caller, name, seen, own)
}

// latestOf leaves out a name or an ID that the pods no longer have.
func latestOf(pods []string, seen []sighting) []sighting {
	own := slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool { return !slices.Contains(pods, s.pod) })
	var newest time.Time
	for _, s := range own {
		if s.last.After(newest) {
			newest = s.last
		}
	}
	return slices.DeleteFunc(own, func(s sighting) bool { return newest.Sub(s.last) > present.bucket })
}

// withMostPods takes a vote, since a restored backup, or a tenant, can repeat another cluster's pod names.
func withMostPods(own []sighting) (name string, alone bool) {
	pods, most := map[string]sets.Set[string]{}, 0
	for _, s := range own {
		pods[s.name] = sets.New(s.pod).Union(pods[s.name])
	}
	for candidate, its := range pods {
		if its.Len() >= most {
			name, alone, most = candidate, its.Len() > most, its.Len()
		}
	}
	return name, alone
}

// onlyName is for Agents that name no pods. Where they do, a cluster must be shown to be this one.
func (c *Client) onlyName(ctx context.Context, caller Caller, seen []sighting) (string, error) {
	if len(namesOf(seen)) > 1 {
		return "", unknownAmong(namesOf(seen))
	}
	containers, err := c.sight(ctx, caller, present, present.query(measures[CPU].metric, "*", podTag))
	if failed, _ := errors.AsType[faultError](err); failed.fault.Kind == store.TooLarge { // so it names pods
		return "", unknownAmong(namesOf(seen))
	} else if err != nil {
		return "", err
	}
	switch seen = append(seen, containers...); {
	case len(seen) == 0:
		return "", errNoAgent
	case len(namesOf(seen)) > 1, slices.ContainsFunc(seen, isPod):
		return "", unknownAmong(namesOf(seen))
	}
	return seen[0].name, nil
}

func unknownAmong(names []string) error {
	return clusterErrorf(UnknownCluster, "no pod shows which of Datadog's clusters this is (%.300s); check that Datadog's Agent runs here, or set --cluster-name", strings.Join(names, ", "))
}

func namesOf(seen []sighting) []string {
	names := sets.New[string]()
	for _, s := range seen {
		names.Insert(cmp.Or(s.name, untagged))
	}
	return sets.List(names)
}

func (l lookBack) query(metric, filter string, groups ...string) string {
	return fmt.Sprintf("max:%s{%s} by {%s}.rollup(max, %d)", metric, filter, strings.Join(append(groups, clusterTag, clusterIDTag), ","), l.bucket/time.Second)
}

// sight returns the groups that any of the queries has had.
func (c *Client) sight(ctx context.Context, caller Caller, over lookBack, queries ...string) (seen []sighting, _ error) {
	now := c.clock.Now()
	// A reply starts with the first whole bucket.
	answers, err := c.groups(ctx, caller, datadog.Request{From: now.Add(-over.span - over.bucket), To: now, Queries: queries})
	for _, group := range slices.Concat(answers...) {
		seen = append(seen, sighting{tagValue(group, clusterTag), tagValue(group, clusterIDTag), tagValue(group, podTag), group.Points[0].Start, group.Points[len(group.Points)-1].Start})
	}
	return seen, err
}
