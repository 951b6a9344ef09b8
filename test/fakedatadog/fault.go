package fakedatadog

import (
	"maps"
	"net/http"
	"slices"
	"sync"
)

// Fault spoils the reply to a request that has valid keys and is within quota.
type Fault struct {
	// Status, if set, replaces the reply's status, and Body then replaces its body.
	Status int
	Body   string
	// Header is added to the reply's.
	Header http.Header
	// Padding is a number of spaces to send before the body, which stays valid.
	Padding int
	// Hang sends nothing until the client gives up, or until the fault is
	// cleared, which ends the request with a 504.
	Hang bool
	// OnlyV2 spares v1.
	OnlyV2 bool
}

// Outage is a 503 with an HTML body.
func Outage() Fault {
	return Fault{
		Status: http.StatusServiceUnavailable,
		Header: http.Header{"Content-Type": {"text/html"}},
		Body:   "<html><body>Service unavailable</body></html>",
	}
}

// Garbage is a 200 whose JSON breaks off.
func Garbage() Fault {
	return Fault{Status: http.StatusOK, Body: `{"status":"ok","series":[{"pointl`}
}

// Oversized is the right reply, grown to over 256 MiB.
func Oversized() Fault {
	return Fault{Padding: 256 << 20}
}

// Hang is no reply at all.
func Hang() Fault {
	return Fault{Hang: true}
}

type activeFault struct {
	Fault
	match   string
	cleared chan struct{}
}

// Fail applies a fault to all requests, until restore is called.
func (s *Server) Fail(fault Fault) (restore func()) {
	return s.FailFor("", fault)
}

// FailFor applies a fault to the requests that hold a query or a metric name,
// until restore is called. Of several faults, the newest applies.
func (s *Server) FailFor(match string, fault Fault) (restore func()) {
	active := &activeFault{Fault: fault, match: match, cleared: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, active)

	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.faults = slices.DeleteFunc(s.faults, func(f *activeFault) bool { return f == active })
		close(active.cleared)
	})
}

// Reject makes a query, or any on a metric, invalid until restore is called.
// As with a syntax error, its whole batch fails with the message.
func (s *Server) Reject(match, message string) (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejections[match] = message

	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.rejections, match)
	}
}

func (s *Server) applyFault(request Request, answer reply) reply {
	for _, fault := range slices.Backward(s.faults) {
		if fault.match != "" && !request.Holds(fault.match) || fault.OnlyV2 && !request.V2 {
			continue
		}
		if fault.Hang {
			return reply{header: http.Header{}, hangUntil: fault.cleared}
		}
		if fault.Status != 0 {
			answer = rawReply(fault.Status, fault.Body)
		}
		maps.Copy(answer.header, fault.Header)
		answer.padding = fault.Padding
		break
	}
	return answer
}
