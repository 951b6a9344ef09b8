package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/provider/history"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// direct reads from Datadog with the user's keys.
type direct struct {
	client *history.Client
	kube   dynamic.Interface
	// agentsName is the Cluster Agent's for the cluster, and cluster is nil until it is given or found.
	agentsName string
	cluster    *history.Cluster
	// refusal is kept, so that it is not asked for again by each query.
	refusal error
}

func (*direct) batchOf(Want) string { return "" }

func (d *direct) fetch(ctx context.Context, wants []Want, from, until time.Time, progress func(float64)) (all []Series, err error) {
	all = make([]Series, len(wants))
	request := history.Request{From: from, Until: until, Progress: func(done, total int) { progress(float64(done) / float64(total)) }}
	if wants[0].Measure != "" {
		request.Workloads, request.Measures = gridOf(wants)
		if request.Cluster, err = d.findCluster(ctx, wants[0].Namespace); err != nil {
			return nil, err
		}
	} else {
		for i, want := range wants {
			sent, err := d.expand(ctx, want)
			request.Queries, all[i].Err = append(request.Queries, sent), cmp.Or(want.Unresolved, err)
		}
	}
	result, err := d.client.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, series := range append(result.Queries, slices.Concat(result.Workloads...)...) {
		all[i] = Series{series.Series, series.Query, series.Step, request.Cluster.Name, cmp.Or(all[i].Err, series.Err)}
	}
	return all, nil
}

// expand fills in only the cluster's name. The user's own environment is no part of a query that somebody else wrote.
func (d *direct) expand(ctx context.Context, want Want) (_ string, err error) {
	var cluster history.Cluster
	if strings.Contains(want.Query, query.ClusterNamePlaceholder) {
		if cluster, err = d.findCluster(ctx, want.Namespace); err != nil && d.agentsName == "" {
			return "", err
		}
	}
	compiled, err := query.Variables{ClusterName: cmp.Or(cluster.Name, d.agentsName)}.Compile(want.Query)
	return compiled.Sent, err
}

func (d *direct) findCluster(ctx context.Context, namespace string) (history.Cluster, error) {
	if d.cluster != nil {
		return *d.cluster, d.refusal
	}
	pods, err := history.SamplePods(ctx, d.kube, namespace)
	if err != nil {
		return history.Cluster{}, err
	}
	cluster, err := d.client.Identify(ctx, history.Caller{}, history.Clues{Pods: pods, AgentsName: d.agentsName})
	if err == nil || history.IsClusterError(err) {
		d.cluster, d.refusal = &cluster, err
	}
	return cluster, err
}
