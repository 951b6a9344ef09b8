// Package datadog makes one query request and classifies whatever comes back.
package datadog

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	ddapi "github.com/DataDog/datadog-api-client-go/v2/api/datadog"
	"golang.org/x/net/http/httpproxy"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

const (
	// MaxReplyBytes caps a reply after decompression. A full batch of series with
	// the most points that Datadog returns is about 2 MiB.
	MaxReplyBytes = 8 << 20

	maxDetailBytes = 500
)

// Sites returns those that the Datadog client knows.
func Sites() []string {
	sites := ddapi.NewConfiguration().Servers[0].Variables["site"].EnumValues
	return slices.Compact(slices.Sorted(slices.Values(sites)))
}

// Config says how to reach Datadog.
type Config struct {
	BaseURL string
	// APIKey is nil where AppKey is an access token.
	APIKey, AppKey *Key
	Proxy          httpproxy.Config
	// Timeout bounds a whole call, reading the reply included.
	Timeout time.Duration
	// Connections is how many are kept open between calls.
	Connections int
	// Transport, if set, replaces the network, and so Proxy and Connections.
	Transport http.RoundTripper
	// Clock is the one that requests and points are timed by. The default is the real one.
	Clock clock.PassiveClock
}

// Request asks for several queries over one span of time.
type Request struct {
	API      API
	From, To time.Time
	Queries  []string
	// Interval, which only V2 takes, is the width of buckets for which a query states
	// no rollup. With 0 it is the one that V1 would choose for the span.
	Interval time.Duration
}

// Client is safe for concurrent use. It never retries: only its caller knows
// whether the quota allows that.
type Client struct {
	config Config
	api    *ddapi.APIClient
	skew   skew
}

// NewClient makes no request.
func NewClient(config Config) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	proxyFor := config.Proxy.ProxyFunc()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) }
	transport.MaxIdleConnsPerHost = config.Connections
	// Without pings, calls would share a dead HTTP/2 connection until TCP gives up.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: config.Timeout, PingTimeout: config.Timeout / 2}

	settings := ddapi.NewConfiguration()
	settings.UserAgent = "tidemark " + settings.UserAgent
	settings.HTTPClient = &http.Client{
		Transport: cappedTransport{cmp.Or[http.RoundTripper](config.Transport, transport)},
		// Go would send the key headers on to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	config.Clock = cmp.Or[clock.PassiveClock](config.Clock, clock.RealClock{})
	return &Client{config: config, api: ddapi.NewAPIClient(settings)}
}

// Query makes one request.
func (c *Client) Query(ctx context.Context, request Request) Reply {
	apiKey, appKey := currentKey(ctx, c.config.APIKey), currentKey(ctx, c.config.AppKey)
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()

	reply := Reply{API: request.API}
	sent, ahead := c.config.Clock.Now(), c.Skew()
	request.From, request.To = request.From.Add(ahead), request.To.Add(ahead)
	//nolint:bodyclose // call has read and closed it.
	response, body, err := c.call(ctx, request, apiKey, appKey)
	switch {
	case response != nil && response.StatusCode >= http.StatusMultipleChoices:
		reply.Fault = classifyStatus(response.StatusCode, body)
	case err != nil:
		reply.Fault = classifyError(err, c.config.Timeout)
	default:
		match := matchV1
		if request.API == V2 {
			match = matchV2
		}
		reply.Answers, reply.Fault = match(body, request)
		if !reply.Fault.Failed() { // an error page may be a proxy's, with the proxy's date
			toLocalTime(reply.Answers, c.skew.observe(ctx, response.Header, sent, c.config.Clock.Now()))
		}
	}
	if response != nil {
		reply.StatusCode, reply.RateLimit = response.StatusCode, parseRateLimit(response.Header)
	}
	reply.Fault.Detail = printable(strings.NewReplacer(cmp.Or(apiKey, appKey), "[key]", appKey, "[key]").Replace(reply.Fault.Detail))
	return reply
}

// call leaves the body undecoded. The client's own types decode each series three
// times over, and importing those of v2 would add 1.3 million lines to the build.
func (c *Client) call(ctx context.Context, request Request, apiKey, appKey string) (*http.Response, []byte, error) {
	address, headers := c.config.BaseURL+request.API.Endpoint(), map[string]string{"Accept": "application/json", "DD-APPLICATION-KEY": appKey}
	if apiKey != "" {
		headers["DD-API-KEY"] = apiKey
	}
	var prepared *http.Request
	var err error
	if request.API == V2 {
		headers["Content-Type"] = "application/json"
		prepared, err = c.api.PrepareRequest(ctx, address, http.MethodPost, encodeV2(request), headers, nil, nil, nil)
	} else {
		prepared, err = c.api.PrepareRequest(ctx, address, http.MethodGet, nil, headers, url.Values{
			"from":  {strconv.FormatInt(request.From.Unix(), 10)},
			"to":    {strconv.FormatInt(request.To.Unix(), 10)},
			"query": {strings.Join(request.Queries, ",")},
		}, nil, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	response, err := c.api.CallAPI(prepared)
	if err != nil {
		return nil, nil, err
	}
	body, err := ddapi.ReadBody(response)
	return response, body, err
}

func currentKey(ctx context.Context, key *Key) string {
	value, err := key.Current()
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot read a key file; using the key last read from it")
	}
	return value
}

// printable makes someone else's words fit in a one-line message.
func printable(words string) string {
	words = strings.Join(strings.Fields(words), " ")
	if len(words) > maxDetailBytes {
		words = words[:maxDetailBytes] + "…"
	}
	return strings.ToValidUTF8(words, "")
}

type cappedTransport struct{ next http.RoundTripper }

func (t cappedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxReplyBytes)
	}
	return response, err
}
