// Package settings reads the provider's flags, and the Cluster Agent's
// environment variables that stand in for them.
package settings

import (
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpproxy"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	maxBatchSize = 35
	maxParallel  = 300

	usualRefreshPeriod = 30 * time.Second
)

// Settings are valid once Complete has succeeded.
type Settings struct {
	BaseURL        string
	APIKey, AppKey *datadog.Key
	Proxy          httpproxy.Config
	// API is v1, v2 or auto.
	API       string
	Timeout   time.Duration
	BatchSize int
	Parallel  int

	Plain     query.Plain
	Variables query.Variables

	RefreshPeriod, MinRefreshPeriod time.Duration
	MaxAge                          time.Duration
	GracePeriod                     time.Duration
	Window, MaxWindow               time.Duration

	QuotaShare  float64
	HourlyCap   int
	MaxSlowdown time.Duration
	MaxAdHoc    int

	AllowCrossNamespace bool

	site                   string
	apiKeyFile, appKeyFile string
	allowedEnv             []string

	flags *pflag.FlagSet
	// origins has the variable that stood in for a flag, by the flag's name.
	origins map[string]string
}

// New returns the defaults.
func New() *Settings {
	f := pflag.NewFlagSet("provider", pflag.ContinueOnError)
	s := &Settings{flags: f, origins: map[string]string{}}

	f.StringVar(&s.apiKeyFile, "api-key-file", "", "File with the Datadog API key, re-read when it changes. Replaces DD_API_KEY.")
	f.StringVar(&s.appKeyFile, "app-key-file", "", "File with the Datadog application key or an access token, re-read when it changes. Replaces DD_APP_KEY.")
	f.StringVar(&s.site, "datadog-site", "datadoghq.com", "Datadog site, such as datadoghq.eu.")
	f.StringVar(&s.BaseURL, "datadog-url", "", "Base URL of the Datadog API, in place of the site's.")
	f.StringVar(&s.API, "datadog-api", "auto", "Datadog's query API for live values: v1, v2, or auto for v2 only while v1's rate limit would slow refreshes.")
	f.DurationVar(&s.Timeout, "datadog-timeout", 10*time.Second, "Deadline of each request to Datadog, and of a query's first result.")
	f.IntVar(&s.BatchSize, "batch-size", maxBatchSize, "Most queries in one request to Datadog, from 1 to 35.")
	f.IntVar(&s.Parallel, "max-parallel-requests", 10, "Most requests to Datadog in flight for autoscalers. Ad-hoc queries have as many again.")

	f.StringVar(&s.Plain.Aggregator, "aggregator", "avg", "How a plain metric name's series are combined: avg, sum, min or max.")
	f.DurationVar(&s.Plain.Rollup, "rollup", query.DefaultRollup, "Bucket width for plain metric names, in whole seconds.")
	f.StringVar(&s.Variables.ClusterName, "cluster-name", "", "The cluster's kube_cluster_name tag in Datadog, for %%tag_kube_cluster_name%% in queries. For workloads' history and forecasts, it is otherwise found by the cluster's pods.")
	f.StringSliceVar(&s.allowedEnv, "allow-env", nil, "Environment variables that queries may expand as %%env_NAME%%.")
	f.BoolVar(&s.AllowCrossNamespace, "allow-cross-namespace-references", false, "Let datadogmetric@NAMESPACE:NAME refer to a namespace other than the caller's.")

	f.DurationVar(&s.RefreshPeriod, "refresh-period", usualRefreshPeriod, "How often each query is refreshed while quota allows.")
	f.DurationVar(&s.MinRefreshPeriod, "min-refresh-period", 8*time.Second, "How often autoscalers' queries are refreshed while quota is ample. Defaults to --refresh-period if that is changed.")
	f.DurationVar(&s.MaxAge, "max-age", query.DefaultMaxAge, "Age of the oldest point to accept, unless a DatadogMetric sets its own. Raised to three rollups.")
	f.DurationVar(&s.GracePeriod, "grace-period", 0, "How long past its maximum age an accepted point is still served. Defaults to the refresh period.")
	f.DurationVar(&s.Window, "window", 5*time.Minute, "Least time that a query looks back.")
	f.DurationVar(&s.MaxWindow, "max-window", 24*time.Hour, "Most time that a query looks back.")

	f.Float64Var(&s.QuotaShare, "quota-share", 0.75, "Most of the organisation's rate limit to use, above 0 and up to 1.")
	f.IntVar(&s.HourlyCap, "max-requests-per-hour", 0, "Most requests that each replica makes to Datadog in an hour, whatever the rate limit. 0 means no cap.")
	f.DurationVar(&s.MaxSlowdown, "max-slowdown", 10*time.Minute, "Most that a shortage of quota adds to the life of a value.")
	f.IntVar(&s.MaxAdHoc, "max-adhoc-queries", 10000, "Most queries to keep fresh for requests that no autoscaler accounts for.")

	for _, v := range variables {
		f.Lookup(v.flag).Usage += " [$" + v.names[0] + "]"
	}
	return s
}

// AddFlags adds the flags to a command's.
func (s *Settings) AddFlags(flags *pflag.FlagSet) { flags.AddFlagSet(s.flags) }
