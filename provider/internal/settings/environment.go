package settings

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

const agentPrefix = "DD_EXTERNAL_METRICS_PROVIDER_"

// variables stand in for flags that are not given. The first that is set wins.
var variables = []struct {
	flag  string
	names []string
}{
	{"datadog-site", []string{"DD_SITE"}},
	{"datadog-url", []string{agentPrefix + "ENDPOINT", "DATADOG_HOST"}},
	{"batch-size", []string{agentPrefix + "CHUNK_SIZE"}},
	{"max-parallel-requests", []string{agentPrefix + "MAX_PARALLEL_QUERIES"}},
	{"aggregator", []string{"DD_EXTERNAL_METRICS_AGGREGATOR"}},
	{"rollup", []string{agentPrefix + "ROLLUP"}},
	{"cluster-name", []string{"DD_CLUSTER_NAME"}},
	{"refresh-period", []string{agentPrefix + "REFRESH_PERIOD"}},
	{"max-age", []string{agentPrefix + "MAX_AGE"}},
	{"grace-period", []string{agentPrefix + "QUERY_VALIDITY_PERIOD"}},
	{"window", []string{agentPrefix + "BUCKET_SIZE"}},
	{"max-window", []string{agentPrefix + "MAX_TIME_WINDOW"}},
}

var (
	apiKeyVariables = []string{agentPrefix + "API_KEY", "DD_API_KEY"}
	appKeyVariables = []string{agentPrefix + "APP_KEY", "DD_APP_KEY"}
)

type environment func(name string) (string, bool)

// first returns the first of the variables that is not blank. Charts commonly
// render a setting that was left out as an empty variable.
func (env environment) first(names ...string) (name, value string) {
	for _, name := range names {
		if value, _ := env(name); strings.TrimSpace(value) != "" {
			return name, strings.TrimSpace(value)
		}
	}
	return "", ""
}

func (s *Settings) applyVariables(env environment) error {
	for _, v := range variables {
		flag := s.flags.Lookup(v.flag)
		name, value := env.first(v.names...)
		if name == "" || flag.Changed || v.flag == "datadog-url" && s.flags.Changed("datadog-site") {
			continue
		}
		text, want := value, "a whole number"
		if flag.Value.Type() == "duration" {
			want = "a number of seconds"
			if _, err := strconv.ParseFloat(value, 64); err == nil {
				text += "s"
			}
		}
		if err := flag.Value.Set(text); err != nil {
			return fmt.Errorf("%s is %q; set it to %s", name, value, want)
		}
		s.origins[v.flag] = name
	}
	if s.origins["batch-size"] != "" {
		s.BatchSize = min(max(s.BatchSize, 1), maxBatchSize) // as the Cluster Agent does
	}
	if s.origins["max-parallel-requests"] != "" {
		s.Parallel = min(max(s.Parallel, 1), maxParallel)
	}
	return nil
}

// readProxy prefers the Datadog Agent's variables to the standard ones.
func (s *Settings) readProxy(env environment) error {
	var httpsName, httpName string
	httpsName, s.Proxy.HTTPSProxy = env.first("DD_PROXY_HTTPS", "HTTPS_PROXY", "https_proxy")
	httpName, s.Proxy.HTTPProxy = env.first("DD_PROXY_HTTP", "HTTP_PROXY", "http_proxy")
	_, exceptions := env.first("DD_PROXY_NO_PROXY", "NO_PROXY", "no_proxy")
	s.Proxy.NoProxy = strings.Join(strings.Fields(exceptions), ",") // the Agent's list has spaces

	name, proxy := httpsName, s.Proxy.HTTPSProxy
	if strings.HasPrefix(s.BaseURL, "http:") {
		name, proxy = httpName, s.Proxy.HTTPProxy
	}
	if name == "" {
		return nil
	}
	// The HTTP client would ignore one that it cannot parse, and call Datadog directly.
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	if parsed, err := url.Parse(proxy); err != nil || parsed.Hostname() == "" {
		return fmt.Errorf("%s is not a proxy's URL; use the form http://[USER:PASSWORD@]HOST[:PORT], and percent-encode the password", name)
	}
	return nil
}

func loadKey(env environment, flag, path string, names []string) (*datadog.Key, error) {
	if path != "" {
		key, err := datadog.KeyFile(path)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		return key, nil
	}
	name, value := env.first(names...)
	if name == "" {
		return nil, fmt.Errorf("a Datadog key is missing; set %s or --%s", names[len(names)-1], flag)
	}
	key, err := datadog.FixedKey(value)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return key, nil
}

// allowVariables refuses any that holds a key, whatever it is called.
func (s *Settings) allowVariables(env environment) error {
	keyVariables := slices.Concat(apiKeyVariables, appKeyVariables)
	var keys []string
	for _, key := range []*datadog.Key{s.APIKey, s.AppKey} {
		if value, _ := key.Current(); value != "" { // it is the last good key even with an error
			keys = append(keys, value)
		}
	}
	for _, name := range keyVariables {
		if _, value := env.first(name); value != "" {
			keys = append(keys, value)
		}
	}

	s.Variables.Env = map[string]string{}
	for _, name := range s.allowedEnv {
		name = strings.TrimSpace(name)
		_, value := env.first(name)
		holds := func(key string) bool { return strings.Contains(value, key) }
		if slices.Contains(keyVariables, name) || slices.ContainsFunc(keys, holds) {
			return fmt.Errorf("--allow-env names %s, which holds a Datadog key; remove it", name)
		}
		s.Variables.Env[name] = value
	}
	return nil
}
