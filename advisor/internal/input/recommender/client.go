// Package recommender asks the HTTP service in a WPA's spec.recommender for a
// replica count, within the limits that Tidemark's operator has set.
package recommender

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/netfault"
)

const (
	callTimeout = 10 * time.Second
	// maxReplyBytes is generous: a reply is a few hundred bytes.
	maxReplyBytes = 64 << 10
	userAgent     = "tidemark"
)

// Client is safe for concurrent use, and one slow call delays no other.
type Client struct {
	allowed     allowList
	files       certFiles
	defaultTLS  wpav1alpha1.TLSConfig
	clusterName string
	transports  *transportPool
	telemetry   telemetry
}

// New returns a client that tells recommenders that it runs in clusterName.
func New(options Options, clusterName string, registerer prometheus.Registerer) (*Client, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	allowed, err := newAllowList(options.AllowedURLs)
	if err != nil {
		return nil, err
	}
	series, err := newTelemetry(registerer)
	if err != nil {
		return nil, fmt.Errorf("registering recommender metrics: %w", err)
	}
	return &Client{
		allowed:     allowed,
		files:       certFiles{allowedDirs: options.AllowedCertDirs},
		defaultTLS:  options.TLS,
		clusterName: clusterName,
		transports:  newTransportPool(),
		telemetry:   series,
	}, nil
}

// Recommend makes one call, of at most 10 s. Its errors are fit for a WPA's
// status: they hold neither the URL's credentials nor a file's contents.
func (c *Client) Recommend(ctx context.Context, request Request) (Reply, error) {
	called, err := parseEndpoint(request.Spec.URL)
	if err != nil {
		return Reply{}, fmt.Errorf("spec.recommender.url %w", err)
	}
	reply, err := c.call(ctx, called, request)
	if err != nil {
		return Reply{}, fmt.Errorf("recommender %.200s: %w", called.shown, err)
	}
	return reply, nil
}

func (c *Client) call(ctx context.Context, called endpoint, request Request) (Reply, error) {
	entry, err := c.allowed.entryFor(called)
	if err != nil {
		return Reply{}, err
	}
	var settings tlsSettings
	if called.scheme == "https" {
		if settings, err = loadTLSSettings(request.Spec.TLSConfig, c.defaultTLS, c.files); err != nil {
			return Reply{}, err
		}
	}
	transport, err := c.transports.get(settings)
	if err != nil {
		return Reply{}, err
	}
	question, err := encodeRequest(request, c.clusterName)
	if err != nil {
		return Reply{}, fmt.Errorf("encoding the request: %w", err)
	}
	asked := time.Now()
	answer, err := post(ctx, c.telemetry.instrument(entry, transport), request.Spec.URL, question)
	if err != nil {
		return Reply{}, err
	}
	return decodeReply(answer, asked)
}

func post(ctx context.Context, transport http.RoundTripper, address string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, describe(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", userAgent)

	client := http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, describe(err)
	}
	defer response.Body.Close()

	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch status := response.StatusCode; {
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return nil, fmt.Errorf("it answered %d, and redirects are not followed; put the final address in spec.recommender.url", status)
	case status != http.StatusOK:
		return nil, fmt.Errorf("it answered %d: %.200q", status, bytes.TrimSpace(answer))
	case err != nil:
		return nil, describe(err)
	case len(answer) > maxReplyBytes:
		return nil, fmt.Errorf("the reply is larger than the limit of %d KiB", maxReplyBytes>>10)
	}
	return answer, nil
}

func describe(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no reply in time (the limit is %v): %w", callTimeout, context.DeadlineExceeded)
	}
	return netfault.Cause(err)
}
