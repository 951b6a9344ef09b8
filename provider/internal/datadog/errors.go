package datadog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/netfault"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func classifyError(err error, timeout time.Duration) store.Fault {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return store.Fault{Kind: store.TooLarge}
	case errors.Is(err, context.DeadlineExceeded):
		return NoAnswer(timeout)
	}
	return store.Fault{Kind: store.Outage, Detail: netfault.Cause(err).Error()}
}

// NoAnswer is the fault of a query that has waited too long for its reply.
func NoAnswer(timeout time.Duration) store.Fault {
	return store.Fault{Kind: store.Outage, Detail: fmt.Sprintf("no answer within %s", timeout)}
}

// classifyStatus quotes a body only for Rejected, which is reported only for a
// query that was sent alone: any other body might echo a neighbour's query.
func classifyStatus(code int, body []byte) store.Fault {
	status := fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	switch code {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong:
		var refusal struct{ Errors []string }
		if code == http.StatusBadRequest && json.Unmarshal(body, &refusal) == nil && len(refusal.Errors) > 0 {
			status = strings.Join(refusal.Errors, "; ")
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
