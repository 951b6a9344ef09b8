package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// past is as far back as the plugin reads.
var past = lookBack{90 * 24 * time.Hour, 24 * time.Hour}

// amongNamesakes adds the ID of the cluster's own pods only where its name is not enough,
// since a node or a day for which the Agent sent no ID would go uncounted.
func (c *Client) amongNamesakes(ctx context.Context, caller Caller, name string, seen, own []sighting) (Cluster, error) {
	cluster := Cluster{Name: name}
	filter, err := cluster.filter(metav1.NamespaceAll)
	if err != nil {
		return Cluster{}, err
	}
	former, err := c.sight(ctx, caller, past, past.query(deploymentsMetric, filter))
	if err != nil {
		return Cluster{}, err
	}
	deployments := slices.DeleteFunc(slices.Concat(seen, former), isPod)
	switch ids := byID(name, own); {
	case succeedEachOther(byID(name, deployments)), isGainingID(ids, byID(name, slices.DeleteFunc(slices.Clone(seen), isPod)), byID(name, deployments)):
	case len(ids) == 1 && ids[0].id != "":
		cluster.ID = ids[0].id
	default:
		return Cluster{}, clusterErrorf(SharedName, "several clusters have had the name %.200[1]s in Datadog, and no pod shows which this is; "+
			"get the right to list pods and update Datadog's Agent, or set --cluster-name=%.200[1]s to add them all up", cmp.Or(name, untagged))
	}
	return cluster, nil
}

// byID merges the sightings of one name into one for each ID, oldest first.
func byID(name string, seen []sighting) []sighting {
	merged := map[string]sighting{}
	for _, s := range seen {
		if s.name != name {
			continue
		}
		if other, repeated := merged[s.id]; repeated {
			s.first, s.last = slices.MinFunc([]time.Time{s.first, other.first}, time.Time.Compare), slices.MaxFunc([]time.Time{s.last, other.last}, time.Time.Compare)
		}
		merged[s.id] = s
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b sighting) int { return cmp.Or(a.first.Compare(b.first), a.last.Compare(b.last)) })
}

// succeedEachOther reports whether each ID ended by the day after the next began, as when an Agent
// starts to send one, or a cluster is rebuilt. Nothing says that a cluster with no name was rebuilt.
func succeedEachOther(ids []sighting) bool {
	for i := 1; i < len(ids); i++ {
		before, after := ids[i-1], ids[i]
		if before.last.Sub(after.first) > past.bucket || after.last.Sub(before.last) <= present.bucket || before.name == "" && before.id != "" {
			return false
		}
	}
	return true
}

// isGainingID reports whether the cluster's Agents are just starting to send an ID, which is too recent
// for succeedEachOther: its own pods report both with and without it, and its Deployments never have at once.
func isGainingID(own, lately, ever []sighting) bool {
	if len(own) != 2 || len(lately) != 2 || len(ever) != 2 {
		return false
	}
	before, after := lately[0], lately[1]
	isOwn := func(id string) bool { return own[0].id == id || own[1].id == id }
	return before.id == "" && isOwn(before.id) && isOwn(after.id) && before.last.Sub(after.first) <= present.bucket
}
