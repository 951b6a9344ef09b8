package datadog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	ddapi "github.com/DataDog/datadog-api-client-go/v2/api/datadog"
	"github.com/DataDog/datadog-api-client-go/v2/api/datadogV1"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const notAResult = "the reply is not a query result"

// notFinite finds a point that makes a whole reply undecodable.
var notFinite = regexp.MustCompile(`\d\s*,\s*-?(NaN|Infinity|[\d.]+[eE]\+?\d{3,})\s*\]`)

// classify quotes a reply's body only for Rejected, which is reported only for
// a query that was sent alone: any other body might echo a neighbour's query.
func classify(err error, response *http.Response, timeout time.Duration) store.Fault {
	var refusal ddapi.GenericOpenAPIError
	isRefusal := errors.As(err, &refusal)
	if response != nil && response.StatusCode >= http.StatusMultipleChoices {
		return classifyStatus(response.StatusCode, refusal)
	}
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return store.Fault{Kind: store.TooLarge}
	case errors.Is(err, context.DeadlineExceeded):
		return NoAnswer(timeout)
	case isRefusal && notFinite.Match(refusal.Body()):
		return store.Fault{Kind: store.Unusable, Detail: "the reply has a value that is not a finite number"}
	case isRefusal:
		return store.Fault{Kind: store.Outage, Detail: notAResult}
	}
	return store.Fault{Kind: store.Outage, Detail: networkCause(err)}
}

// NoAnswer is the fault of a query that has waited too long for its reply.
func NoAnswer(timeout time.Duration) store.Fault {
	return store.Fault{Kind: store.Outage, Detail: fmt.Sprintf("no answer within %s", timeout)}
}

func classifyStatus(code int, refusal ddapi.GenericOpenAPIError) store.Fault {
	status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	switch code {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong:
		if body, ok := refusal.Model().(datadogV1.APIErrorResponse); ok && len(body.Errors) > 0 {
			status = strings.Join(body.Errors, "; ")
		}
		return store.Fault{Kind: store.Rejected, Detail: status}
	case http.StatusUnauthorized, http.StatusForbidden:
		return store.Fault{Kind: store.BadKeys, Detail: status}
	case http.StatusUnprocessableEntity:
		return store.Fault{Kind: store.Unusable, Detail: status}
	case http.StatusTooManyRequests:
		return store.Fault{Kind: store.NoQuota, Detail: status}
	}
	return store.Fault{Kind: store.Outage, Detail: status}
}

// networkCause leaves out the URL, which holds the whole batch, and the local
// port, which would make each failure read differently.
func networkCause(err error) string {
	var inRequest *url.Error
	if errors.As(err, &inRequest) {
		err = inRequest.Err
	}
	var inDNS *net.DNSError
	var inSocket *net.OpError
	switch {
	case errors.As(err, &inDNS):
		return "cannot resolve " + inDNS.Name
	case errors.As(err, &inSocket):
		return inSocket.Op + ": " + inSocket.Err.Error()
	}
	return err.Error()
}
