package settings

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

type env = map[string]string

func complete(t *testing.T, variables env, args ...string) (*Settings, error) {
	t.Helper()
	all := env{"DD_API_KEY": "api-secret", "DD_APP_KEY": "app-secret"}
	maps.Copy(all, variables)
	s, flags := New(), pflag.NewFlagSet("test", pflag.ContinueOnError)
	s.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return s, s.Complete(func(name string) (string, bool) { value, set := all[name]; return value, set })
}

func TestClusterAgentVariables(t *testing.T) {
	s, err := complete(t, env{
		"DD_SITE": "datadoghq.eu", "DD_CLUSTER_NAME": "east", "DD_EXTERNAL_METRICS_AGGREGATOR": "sum",
		agentPrefix + "API_KEY": " own-key\n", agentPrefix + "ROLLUP": "60", agentPrefix + "REFRESH_PERIOD": "15",
		agentPrefix + "MAX_AGE": "100", agentPrefix + "BUCKET_SIZE": "600", agentPrefix + "MAX_TIME_WINDOW": "3600",
		agentPrefix + "CHUNK_SIZE": "99", agentPrefix + "QUERY_VALIDITY_PERIOD": "0", agentPrefix + "MAX_PARALLEL_QUERIES": "",
		"DD_PROXY_HTTPS": "own", "HTTPS_PROXY": "standard", "http_proxy": "lower", "DD_PROXY_NO_PROXY": "a b",
	}, "--refresh-period=45s")
	if err != nil {
		t.Fatal(err)
	}
	apiKey, _ := s.APIKey.Current()
	for name, holds := range map[string]bool{
		"site":                           s.BaseURL == "https://api.datadoghq.eu",
		"proxies":                        s.Proxy.HTTPSProxy == "own" && s.Proxy.HTTPProxy == "lower" && s.Proxy.NoProxy == "a,b",
		"cluster name":                   s.Variables.ClusterName == "east",
		"aggregator and rollup":          s.Plain.Aggregator == "sum" && s.Plain.Rollup == time.Minute,
		"the provider's own key wins":    apiKey == "own-key",
		"a flag beats a variable":        s.RefreshPeriod == 45*time.Second,
		"max age is three rollups":       s.MaxAge == 3*time.Minute,
		"chunk size is clamped":          s.BatchSize == 35,
		"no grace":                       s.GracePeriod == 0,
		"an empty variable is not set":   s.Parallel == 10,
		"short windows are raised":       s.WindowFor(query.Buckets{}, time.Minute, 0) == 10*time.Minute,
		"maxAge widens the window":       s.WindowFor(query.Buckets{}, 13*time.Minute, 0) == 13*time.Minute,
		"timeWindow comes before maxAge": s.WindowFor(query.Buckets{}, 30*time.Minute, 20*time.Minute) == 20*time.Minute,
		"long windows are capped":        s.WindowFor(query.Buckets{}, 0, 48*time.Hour) == time.Hour,
	} {
		if !holds {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

func TestParallelQueriesAreClamped(t *testing.T) {
	if s, err := complete(t, env{agentPrefix + "MAX_PARALLEL_QUERIES": "1000"}); err != nil || s.Parallel != 300 {
		t.Errorf("got %d, %v", s.Parallel, err)
	}
}

func TestBaseURL(t *testing.T) {
	const host, endpoint = "https://host.invalid", "https://endpoint.invalid/dd"
	for _, c := range []struct {
		variables env
		args      []string
		want      string
	}{
		{nil, nil, "https://api.datadoghq.com"},
		{env{"DD_SITE": "datadoghq.eu", "DATADOG_HOST": host}, nil, host},
		{env{"DATADOG_HOST": host, agentPrefix + "ENDPOINT": endpoint + "/"}, nil, endpoint},
		{env{"DATADOG_HOST": host}, []string{"--datadog-site=us5.datadoghq.com"}, "https://api.us5.datadoghq.com"},
		{env{"DD_SITE": "private.invalid"}, []string{"--datadog-url=" + host}, host},
	} {
		if s, err := complete(t, c.variables, c.args...); err != nil || s.BaseURL != c.want {
			t.Errorf("%v %v: got %q, %v; want %q", c.variables, c.args, s.BaseURL, err, c.want)
		}
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyFile, []byte("file-secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		variables  env
		args, want string
	}{
		{env{"DD_API_KEY": " "}, "", "DD_API_KEY or --api-key-file"},
		{env{"DD_APP_KEY": ""}, "", "DD_APP_KEY or --app-key-file"},
		{env{"DD_APP_KEY": "two secret\nlines"}, "", "DD_APP_KEY holds more than a key"},
		{nil, "--app-key-file=" + keyFile + ".gone", "--app-key-file"},
		{env{"DD_SITE": "datadog.com"}, "", "DD_SITE"},
		{env{"DATADOG_HOST": "host.invalid"}, "", "DATADOG_HOST"},
		{nil, "--datadog-url=https://me:secret@host.invalid", "--datadog-url"},
		{env{agentPrefix + "ROLLUP": "soon"}, "", agentPrefix + "ROLLUP"},
		{env{agentPrefix + "REFRESH_PERIOD": "0"}, "", agentPrefix + "REFRESH_PERIOD"},
		{env{"DD_EXTERNAL_METRICS_AGGREGATOR": "p99"}, "", "DD_EXTERNAL_METRICS_AGGREGATOR"},
		{env{"HTTPS_PROXY": "http://me:secret%zz@proxy.invalid"}, "", "HTTPS_PROXY is not"},
		{nil, "--max-parallel-requests=301", "--max-parallel-requests"},
		{nil, "--rollup=1500ms", "--rollup"},
		{nil, "--quota-share=75", "--quota-share"},
		{nil, "--quota-share=NaN", "--quota-share"},
		{nil, "--batch-size=36", "--batch-size"},
		{nil, "--allow-env=" + agentPrefix + "APP_KEY", "holds a Datadog key"},
		{env{"COPY": "key=app-secret"}, "--allow-env=COPY", "COPY, which holds a Datadog key"},
		{env{"COPY": "file-secret"}, "--allow-env=COPY --api-key-file=" + keyFile, "COPY, which holds a Datadog key"},
	} {
		_, err := complete(t, c.variables, strings.Fields(c.args)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%v %s: got %v, want one line with %q and no key", c.variables, c.args, err, c.want)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	New().flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "`--"+flag.Name+"`") })
	for _, v := range variables {
		for _, name := range v.names {
			names = append(names, strings.TrimPrefix(name, agentPrefix)+"`")
		}
	}
	for _, name := range names {
		if !strings.Contains(string(page), name) {
			t.Errorf("%s is not documented", name)
		}
	}
}

func TestOnlyAnAccessTokenNeedsNoAPIKey(t *testing.T) {
	for appKey, isToken := range map[string]bool{"ddpat_secret": true, "ddsat_secret\n": true, "secret": false} {
		s, err := complete(t, env{"DD_API_KEY": "", "DD_APP_KEY": appKey, "TEAM": "shop"}, "--allow-env=TEAM")
		if (err == nil) != isToken || s.APIKey != nil {
			t.Errorf("%q: got %v", appKey, err)
		}
	}
}

func TestAChosenRefreshPeriodIsNotHurried(t *testing.T) {
	for flags, want := range map[string]time.Duration{
		"": 8 * time.Second, "--refresh-period=30s": 8 * time.Second, "--refresh-period=2m": 2 * time.Minute, "--refresh-period=2m --min-refresh-period=1m": time.Minute,
	} {
		if s, err := complete(t, nil, strings.Fields(flags)...); err != nil || s.MinRefreshPeriod != want {
			t.Errorf("%q: got %s, %v", flags, s.MinRefreshPeriod, err)
		}
	}
}
