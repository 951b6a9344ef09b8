// Package history reads the past from Datadog's v2 API, minute by minute: that
// of queries, and the CPU, memory and replicas of workloads. The server and the
// plugin both call it, and it keeps to a budget of its own.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settings"
)

// Config says how to reach Datadog.
type Config struct {
	// APIKey is not needed where AppKey is an access token.
	APIKey, AppKey string
	// Site defaults to datadoghq.com. URL, if set, replaces the site's.
	Site, URL string
	// Proxy defaults to what HTTPS_PROXY and NO_PROXY say.
	Proxy *url.URL
	// Transport, if set, replaces the network.
	Transport http.RoundTripper
}

// Client is safe for concurrent use. All its calls share one budget.
type Client struct {
	datadog   *datadog.Client
	clock     clock.Clock
	queue     *queue
	batchSize int
	replied   func(datadog.Reply, time.Duration)
}

// New returns a client for a program other than the server. It takes a quarter
// of the rate limit at most, and leaves the last quarter to live autoscalers.
func New(config Config) (*Client, error) {
	const timeout = 30 * time.Second
	s := settings.New()
	reach := datadog.Config{Proxy: *httpproxy.FromEnvironment(), Timeout: timeout, Connections: s.Parallel, Transport: config.Transport}
	if config.Proxy != nil {
		reach.Proxy = httpproxy.Config{HTTPProxy: config.Proxy.String(), HTTPSProxy: config.Proxy.String()}
	}
	var err error
	if reach.BaseURL, err = config.baseURL(); err != nil {
		return nil, err
	}
	if reach.AppKey, err = datadog.FixedKey(config.AppKey); err != nil {
		return nil, fmt.Errorf("the application key %w", err)
	}
	if !reach.AppKey.IsAccessToken() {
		if reach.APIKey, err = datadog.FixedKey(config.APIKey); err != nil {
			return nil, fmt.Errorf("the API key %w", err)
		}
	}
	limits := quota.Config{Share: 0.25, Reserve: 0.25, Pause: 10 * time.Second}
	return ForProvider(datadog.NewClient(reach), s, limits, clock.RealClock{}, func(datadog.Reply, time.Duration) {}), nil
}

// ForProvider is the server's constructor, as it has keys, a cap and telemetry to
// share. Only package provider can call it. replied is told of every request.
func ForProvider(client *datadog.Client, s *settings.Settings, limits quota.Config, clock clock.Clock, replied func(datadog.Reply, time.Duration)) *Client {
	return &Client{
		datadog: client, clock: clock, queue: newQueue(quota.NewBudget(limits), s.Parallel, clock),
		batchSize: s.BatchSize, replied: replied,
	}
}

func (c Config) baseURL() (string, error) {
	if c.URL == "" {
		site, sites := cmp.Or(c.Site, "datadoghq.com"), datadog.Sites()
		if !slices.Contains(sites, site) {
			return "", fmt.Errorf("%q is not a Datadog site; use one of %s", site, strings.Join(sites, ", "))
		}
		return "https://api." + site, nil
	}
	// The error leaves out the URL, which might hold a password.
	base, err := url.Parse(c.URL)
	if err != nil || base.Scheme != "https" && base.Scheme != "http" || base.Hostname() == "" || base.User != nil || strings.ContainsAny(c.URL, "?#") {
		return "", errors.New("the URL for Datadog is not a base URL; use the form https://HOST[:PORT][/PREFIX]")
	}
	return strings.TrimRight(c.URL, "/"), nil
}
