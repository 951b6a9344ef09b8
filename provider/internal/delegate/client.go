package delegate

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/tidemark-autoscaler/tidemark/internal/netfault"
)

const (
	// deadline includes the wait for a turn.
	deadline      = 5 * time.Second
	maxReplyBytes = 1 << 20
	// Each read that is under way or waiting may hold one of the API server's 400
	// places, so a delegate that hangs must not be able to take most of them.
	maxInFlight = 32
	maxWaiting  = 64
	// maxPolling leaves the other half to requests.
	maxPolling = maxInFlight / 2
)

// client calls one delegate.
type client struct {
	settings
	transport          http.RoundTripper
	admitted, inFlight *semaphore.Weighted
	polling            *semaphore.Weighted
	telemetry          telemetry
}

func newClient(s settings, cluster *rest.Config, tokens *tokenSource, telemetry telemetry) *client {
	var next http.RoundTripper = &reloadingTransport{settings: s, ownCertificate: cluster.TLSClientConfig}
	if s.certFile == "" {
		next = tokenTransport{tokens, next}
	}
	return &client{
		settings:  s,
		transport: transport.NewUserAgentRoundTripper(cluster.UserAgent, next),
		admitted:  semaphore.NewWeighted(maxInFlight + maxWaiting),
		inFlight:  semaphore.NewWeighted(maxInFlight),
		polling:   semaphore.NewWeighted(maxPolling),
		telemetry: telemetry,
	}
}

func (c *client) get(ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (_ Value, failure *apierrors.StatusError) {
	defer func(start time.Time) { c.telemetry.observe(c.host, failure, time.Since(start)) }(time.Now())
	address, failure := c.address(namespace, name, selector)
	if failure != nil {
		return Value{}, failure
	}
	if !c.admitted.TryAcquire(1) {
		return Value{}, failf(reasonUnavailable, "%d reads are already waiting for it; check its pods and their load", maxInFlight+maxWaiting)
	}
	defer c.admitted.Release(1)

	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	code, body, err := c.fetch(ctx, address)
	switch {
	case err != nil:
		return Value{}, unanswered(ctx, err)
	case code != http.StatusOK:
		return Value{}, rejected(code, body)
	case len(body) > maxReplyBytes:
		return Value{}, failf(reasonUnusableReply, "its reply is over the limit of %d MiB; narrow the selector", maxReplyBytes>>20)
	}
	return sumItems(body, time.Now())
}

func (c *client) poll(ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (Value, *apierrors.StatusError) {
	start := time.Now()
	if c.polling.Acquire(ctx, 1) != nil {
		failure := failf(reasonUnavailable, "it is too slow for all the WPAs that read from it, %d at a time; check its pods and their load", maxPolling)
		c.telemetry.observe(c.host, failure, time.Since(start))
		return Value{}, failure
	}
	defer c.polling.Release(1)
	return c.get(ctx, namespace, name, selector)
}

func (c *client) address(namespace, name string, selector *metav1.LabelSelector) (*url.URL, *apierrors.StatusError) {
	// Escaping is not enough: a server decodes the path before it splits it, and
	// a name could then read another namespace's metrics.
	for _, segment := range []string{namespace, name} {
		if segment == "" || len(rest.IsValidPathSegmentName(segment)) > 0 {
			return nil, failf(reasonInvalidMetric, `%.200q cannot be a name: it must not be empty, "." or "..", or hold "/" or "%%"`, segment)
		}
	}
	address := &url.URL{Scheme: "https", Host: c.host,
		Path: strings.Join([]string{"/apis/external.metrics.k8s.io/v1beta1/namespaces", namespace, name}, "/")}
	if selector == nil {
		return address, nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, failf(reasonInvalidMetric, "its selector must be a valid label selector: %.300s", err)
	}
	if !parsed.Empty() {
		address.RawQuery = url.Values{"labelSelector": {parsed.String()}}.Encode()
	}
	return address, nil
}

// fetch reads one byte more than a reply may have. It uses the transport with
// no http.Client around it, so no redirect can lead the token elsewhere.
func (c *client) fetch(ctx context.Context, address *url.URL) (code int, body []byte, err error) {
	if err := c.inFlight.Acquire(ctx, 1); err != nil {
		return 0, nil, err
	}
	defer c.inFlight.Release(1)

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	return response.StatusCode, body, err
}

func unanswered(ctx context.Context, err error) *apierrors.StatusError {
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return failure
	}
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failf(reasonUntrusted, "its certificate was not accepted (%.300s); in --delegate, ca-file= must hold its authority, "+
			"and url= or server-name= a name in the certificate", unverified.Err)
	}
	if ctx.Err() != nil {
		return failf(reasonUnavailable, "no answer came in time (the limit is %s); check its pods, and any NetworkPolicy on the way", deadline)
	}
	return failf(reasonUnavailable, "it cannot be reached (%.300s); check its pods and Service, and url= in --delegate", netfault.Cause(err))
}
