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

var errNoAgent = errors.New("no cluster has reported a workload to Datadog in the last hour; check that Datadog's Agent runs in this one")

// Clues are what tells a cluster from the others of its Datadog organisation.
type Clues struct {
	// Pods are names from SamplePods.
	Pods []string
	// AgentsName is the one that the cluster's Agent is configured with, if that is known.
	AgentsName string
}

// sighting is one group of a reply. A tag that it lacks is empty.
type sighting struct{ name, id, pod string }

// Identify returns the cluster that reports the pods, or else the one of the Agent's name. Failing both, it
// takes the organisation's only cluster, unless that has other pods. Its refusal is a *ClusterError.
func (c *Client) Identify(ctx context.Context, caller Caller, clues Clues) (Cluster, error) {
	// Every cluster has Deployments, and far fewer of them than containers.
	queries := []string{sightingsOf(kinds[Deployment].statePrefix+measures[Replicas].metric, "*")}
	if len(clues.Pods) > 0 {
		filter, err := query.Filter(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{oneOf(podTag, clues.Pods...)}})
		if err != nil {
			return Cluster{}, err
		}
		queries = append(queries, sightingsOf(measures[CPU].metric, filter, podTag))
	}
	seen, err := c.sight(ctx, caller, queries...)
	if err != nil {
		return Cluster{}, err
	}
	if cluster, proven := clusterOf(clues.Pods, seen); proven {
		return cluster, nil
	}
	if clues.AgentsName != "" {
		return ClusterNamed(clues.AgentsName), nil
	}
	return c.onlyCluster(ctx, caller, seen, len(clues.Pods) > 0)
}

// clusterOf goes by the most pods, since a restored backup, or a tenant, can repeat another cluster's names.
func clusterOf(pods []string, seen []sighting) (cluster Cluster, proven bool) {
	own := slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool { return !slices.Contains(pods, s.pod) })
	if cluster.Name, proven = withMostPods(own, func(s sighting) string { return s.name }); proven && isShared(cluster.Name, seen) {
		own = slices.DeleteFunc(own, func(s sighting) bool { return s.name != cluster.Name || s.id == "" })
		cluster.ID, proven = withMostPods(own, func(s sighting) string { return s.id })
	}
	return cluster, proven
}

func withMostPods(seen []sighting, keyOf func(sighting) string) (leader string, alone bool) {
	pods, most := map[string]sets.Set[string]{}, 0
	for _, s := range seen {
		pods[keyOf(s)] = sets.New(s.pod).Union(pods[keyOf(s)])
	}
	for key, its := range pods {
		if its.Len() >= most {
			leader, alone, most = key, its.Len() > most, its.Len()
		}
	}
	return leader, alone
}

// isShared does not count a missing ID, as one cluster can have older Agents beside newer ones.
func isShared(name string, seen []sighting) bool {
	ids := sets.New[string]()
	for _, s := range seen {
		if s.name == name && s.id != "" {
			ids.Insert(s.id)
		}
	}
	return ids.Len() > 1
}

// onlyCluster is for a user who may not list pods, and for Agents that do not name them.
func (c *Client) onlyCluster(ctx context.Context, caller Caller, seen []sighting, hasPods bool) (Cluster, error) {
	if len(namesOf(seen)) > 1 {
		return Cluster{}, &ClusterError{namesOf(seen)}
	}
	var groups []string
	if hasPods {
		groups = []string{podTag}
	}
	containers, err := c.sight(ctx, caller, sightingsOf(measures[CPU].metric, "*", groups...))
	if failed, _ := errors.AsType[faultError](err); failed.fault.Kind == store.TooLarge { // with pods, none of which is ours
		return Cluster{}, &ClusterError{namesOf(seen)}
	} else if err != nil {
		return Cluster{}, err
	}
	switch seen = append(seen, containers...); {
	case len(seen) == 0:
		return Cluster{}, errNoAgent
	case len(namesOf(seen)) > 1, isShared(seen[0].name, seen), slices.ContainsFunc(seen, func(s sighting) bool { return s.pod != "" }):
		return Cluster{}, &ClusterError{namesOf(seen)}
	}
	return Cluster{Name: seen[0].name}, nil
}

func namesOf(seen []sighting) []string {
	names := sets.New[string]()
	for _, s := range seen {
		names.Insert(cmp.Or(s.name, untagged))
	}
	return sets.List(names)
}

func sightingsOf(metric, filter string, groups ...string) string {
	return fmt.Sprintf("max:%s{%s} by {%s}.rollup(max, 300)", metric, filter, strings.Join(append(groups, clusterTag, clusterIDTag), ","))
}

// sight returns the groups that any of the queries has had in the last hour.
func (c *Client) sight(ctx context.Context, caller Caller, queries ...string) (seen []sighting, _ error) {
	now := c.clock.Now()
	answers, err := c.groups(ctx, caller, datadog.Request{From: now.Add(-time.Hour), To: now, Queries: queries})
	for _, group := range slices.Concat(answers...) {
		seen = append(seen, sighting{tagValue(group, clusterTag), tagValue(group, clusterIDTag), tagValue(group, podTag)})
	}
	return seen, err
}
