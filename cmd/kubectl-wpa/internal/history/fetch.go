// Package history fetches the past of metrics and workloads from Datadog: through
// Tidemark where that runs, and otherwise with the user's keys. It keeps what it
// has fetched in a private cache.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

const (
	day = 24 * time.Hour
	// longestSpan takes 90 requests of the organisation's quota for a plain name.
	longestSpan = 90 * day
)

// Flags choose the source.
type Flags struct{ ClusterName, URL string }

// Add declares them.
func (f *Flags) Add(flags *pflag.FlagSet) {
	flags.StringVar(&f.ClusterName, "cluster-name", "", "The cluster's kube_cluster_name in Datadog; by default, it is found")
	flags.StringVar(&f.URL, "datadog-url", "", "Read history from this base URL, with DD_API_KEY and DD_APP_KEY, even where Tidemark runs")
}

// Want names one series: a Measure of a Workload, or else a metric in the Workload's namespace.
type Want struct {
	history.Workload
	Measure history.Measure

	// Query is the metric's, with its variables unexpanded. Without one, Unresolved says why.
	Query      string
	Unresolved error
	// Autoscaler, as NAME or hpa:NAME, lets Tidemark resolve the metric: the one at
	// Index among its External ones, or else Extra.
	Autoscaler string
	Index      int
	Extra      *v1alpha1.MetricIdentifier
}

// Series covers a whole span, with gaps where Datadog has no value, unless it has an error.
type Series struct {
	timeseries.Series
	Query string
	// Step is how long each of Datadog's points stood for, where that is known.
	Step time.Duration
	// Cluster is a workload's kube_cluster_name, where the source tells it.
	Cluster string
	Err     error
}

// backend is Tidemark or Datadog.
type backend interface {
	// batchOf is the same for metrics that can be fetched together.
	batchOf(Want) string
	// fetch takes metrics of one batch, or each of some measures of one workload after another.
	fetch(ctx context.Context, wants []Want, from, until time.Time, progress func(share float64)) ([]Series, error)
}

// Source supplies one span of history.
type Source struct {
	From, Until time.Time
	// ThroughTidemark is false where the user's keys are used.
	ThroughTidemark bool
	// Now is when it was opened.
	Now time.Time

	cluster string
	backend backend
	cache   cache
}

// Open rounds the span down to minutes, and ends it now at the latest. progress is told of waits.
func (f Flags) Open(ctx context.Context, env plugin.Environment, cluster plugin.Cluster, from, until time.Time, progress *plugin.Progress) (*Source, error) {
	s := &Source{From: from.UTC().Truncate(time.Minute), Until: until.UTC().Truncate(time.Minute), Now: env.Clock.Now(), cluster: f.ClusterName}
	if s.Until.After(s.Now) {
		s.Until = s.Now.UTC().Truncate(time.Minute)
	}
	switch span := s.Until.Sub(s.From); {
	case span <= 0:
		return nil, errors.New("the span of history is empty; start it at least a minute before its end, and in the past")
	case span > longestSpan:
		return nil, fmt.Errorf("at most %d days of history can be fetched; ask for fewer", longestSpan/day)
	}
	tidemark, err := connect(cluster, f.ClusterName, clock.RealClock{}, progress)
	if err != nil {
		return nil, err
	}
	// Behind a proxy, several clusters have one address.
	where := []string{cluster.Config.Host, cluster.Context, f.ClusterName}
	keys := history.Config{APIKey: env.Getenv("DD_API_KEY"), AppKey: env.Getenv("DD_APP_KEY"), Site: env.Getenv("DD_SITE"), URL: f.URL}
	_, absent := cluster.Discovery.ServerResourcesForGroupVersion(v1alpha1.GroupVersion.String())
	switch {
	case f.URL == "" && absent == nil && (keys.AppKey == "" || tidemark.admits(ctx, s.From)):
		s.ThroughTidemark, s.backend, s.cache = true, tidemark, openCache(cluster.CacheDir, s.Now, where...)
		return s, nil
	case keys.AppKey == "" && f.URL != "":
		return nil, errors.New("--datadog-url needs keys; set DD_API_KEY and DD_APP_KEY")
	case keys.AppKey == "":
		return nil, fmt.Errorf("there is no source of history, as Tidemark does not answer in this cluster (%w); set DD_API_KEY, DD_APP_KEY and DD_SITE to read it from Datadog", absent)
	}
	client, err := history.New(keys)
	datadog := &direct{client: client, kube: cluster.Client}
	if f.ClusterName != "" {
		datadog.cluster = new(history.ClusterNamed(f.ClusterName))
	} else {
		datadog.agentsName = agentsClusterName(ctx, cluster)
	}
	// The keys stand for the organisation. Only a hash of them reaches the disk.
	s.backend, s.cache = datadog, openCache(cluster.CacheDir, s.Now, append(where, keys.Site, keys.URL, keys.APIKey, keys.AppKey)...)
	return s, err
}

// Cluster is the name of the one whose workloads were read, or "" if it has none that is known.
func (s *Source) Cluster() string { return s.cluster }

// Fetch returns a series for each want. A series that fails costs no other its values. The error, which
// those that it cost have too, says that no workload's history can be trusted to be this cluster's.
func (s *Source) Fetch(ctx context.Context, wants []Want, progress func(share float64)) ([]Series, error) {
	all, kept := make([]Series, len(wants)), make([]entry, len(wants))
	for i, want := range wants {
		kept[i] = s.cache.read(want)
	}
	var refusal error
	done := 0
	for _, b := range s.batches(wants, kept) {
		report := func(share float64) { progress((float64(done) + share*float64(len(b.indexes))) / float64(len(wants))) }
		fetched, err := s.fetchBatch(ctx, b, wants, kept, report)
		if history.IsClusterError(err) {
			refusal = err
		}
		for j, i := range b.indexes {
			if all[i].Err = err; err == nil {
				all[i] = s.join(wants[i], kept[i], fetched[j])
			}
			s.cluster = cmp.Or(all[i].Cluster, s.cluster)
		}
		report(1)
		done += len(b.indexes)
	}
	for i := range all {
		if refusal != nil && wants[i].Measure != "" {
			all[i] = Series{Err: refusal}
		}
	}
	return all, refusal
}

// batch is wants that are fetched together, from one time on.
type batch struct {
	indexes []int
	from    time.Time
}

// batches keeps the measures of a workload together, as gridOf needs.
func (s *Source) batches(wants []Want, kept []entry) (batches []*batch) {
	measures, from := map[history.Workload][]int{}, func(i int) time.Time { return kept[i].lacksFrom(s.From) }
	byKey := map[string]*batch{}
	add := func(key string, indexes ...int) {
		since := from(slices.MinFunc(indexes, func(a, b int) int { return from(a).Compare(from(b)) }))
		if key += since.String(); byKey[key] == nil {
			byKey[key] = &batch{from: since}
			batches = append(batches, byKey[key])
		}
		byKey[key].indexes = append(byKey[key].indexes, indexes...)
	}
	for i, want := range wants {
		if want.Measure != "" {
			measures[want.Workload] = append(measures[want.Workload], i)
		}
	}
	for i, want := range wants {
		if indexes := measures[want.Workload]; want.Measure != "" && indexes[0] == i {
			var key string
			for _, index := range indexes {
				key += string(wants[index].Measure) + ","
			}
			add(key, indexes...)
		}
	}
	for i, want := range wants {
		if want.Measure == "" {
			add(s.backend.batchOf(want), i)
		}
	}
	return batches
}

// fetchBatch starts again, without the cache, if a series has come to have another query.
func (s *Source) fetchBatch(ctx context.Context, b *batch, wants []Want, kept []entry, progress func(float64)) ([]Series, error) {
	if !b.from.Before(s.Until) {
		return make([]Series, len(b.indexes)), nil
	}
	var asked []Want
	for _, i := range b.indexes {
		asked = append(asked, wants[i])
	}
	fetched, err := s.backend.fetch(ctx, asked, b.from, s.Until, progress)
	changed := false
	for j, series := range fetched {
		if old := &kept[b.indexes[j]]; series.Err == nil && old.Query != "" && old.Query != series.Query {
			*old, changed = entry{}, true
		}
	}
	if changed && b.from.After(s.From) {
		return s.backend.fetch(ctx, asked, s.From, s.Until, progress)
	}
	return fetched, err
}

// join lays what was fetched over what was kept, and keeps the result.
func (s *Source) join(want Want, old entry, fetched Series) Series {
	if fetched.Err != nil {
		return fetched
	}
	joined := Series{Series: old.series().Between(s.From, s.Until), Query: cmp.Or(fetched.Query, old.Query), Step: cmp.Or(fetched.Step, old.Step), Cluster: cmp.Or(fetched.Cluster, old.Cluster)}
	if fetched.Values != nil {
		joined.Overlay(fetched.Series)
		s.cache.write(want, old, joined)
	}
	return joined
}

// gridOf splits the wants of a batch into its workloads and its measures.
func gridOf(wants []Want) (workloads []history.Workload, measures []history.Measure) {
	for i, want := range wants {
		if want.Workload == wants[0].Workload {
			measures = append(measures, want.Measure)
		}
		if i == 0 || want.Workload != wants[i-1].Workload {
			workloads = append(workloads, want.Workload)
		}
	}
	return workloads, measures
}
