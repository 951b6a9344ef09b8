package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

// listingBuckets are few, so that one reply holds some 30,000 workloads.
const listingBuckets = 24

// ListWorkloads returns those of a namespace, or with "" of the cluster, whose replicas
// Datadog had in a span or shortly before it. It takes one request, and sorts them.
func (c *Client) ListWorkloads(ctx context.Context, caller Caller, cluster Cluster, namespace string, from, until time.Time) ([]Workload, error) {
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%.80q is not the name of a namespace; correct it", namespace)
	}
	filter, err := cluster.filter(namespace)
	span := min(until.Sub(from), c.clock.Since(from))
	if err != nil || span <= 0 {
		return nil, err
	}
	bucket := (span / listingBuckets).Truncate(time.Minute) + time.Minute
	// A reply starts with the first whole bucket.
	request, listed := datadog.Request{From: from.Add(-bucket), To: from.Add(span)}, []string{Deployment, StatefulSet}
	for _, kind := range listed {
		request.Queries = append(request.Queries, fmt.Sprintf("max:%s{%s} by {%s,%s}.rollup(max, %d)",
			kinds[kind].statePrefix+measures[Replicas].metric, filter, namespaceTag, kinds[kind].tag, bucket/time.Second))
	}
	answers, err := c.groups(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	for i, groups := range answers {
		for _, group := range groups {
			workload := Workload{Namespace: tagValue(group, namespaceTag), Kind: listed[i], Name: tagValue(group, kinds[listed[i]].tag)}
			if workload.Check() == nil && (namespace == "" || workload.Namespace == namespace) {
				workloads = append(workloads, workload)
			}
		}
	}
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return workloads, nil
}

// groups makes one request, and returns for each query the groups that have points.
func (c *Client) groups(ctx context.Context, caller Caller, request datadog.Request) (answers [][]datadog.Series, _ error) {
	reply, err := c.ask(ctx, turn{Caller: caller}, request)
	switch {
	case err != nil:
		return nil, err
	case reply.Fault.Failed():
		return nil, faultError{reply.Fault}
	}
	for _, answer := range reply.Answers {
		if answer.Unreadable {
			return nil, faultError{datadog.UnreadableFault}
		}
		answers = append(answers, slices.DeleteFunc(answer.Series, func(group datadog.Series) bool { return len(group.Points) == 0 }))
	}
	return answers, nil
}
