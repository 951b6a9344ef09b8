// Package fakedatadog stands in for Datadog's metrics query API, following its
// documentation and recorded replies. No recording shows a batch or a reply
// with several series: those follow what Datadog's Cluster Agent expects.
//
// It checks a query's syntax but evaluates neither filters nor arithmetic, and
// of the functions only default_zero. A test supplies the series for a query,
// and the server does the ingestion, bucketing, filling, grouping and batching.
package fakedatadog

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// The keys that a new Server accepts.
const (
	APIKey = "stand-in-api-key"
	AppKey = "stand-in-app-key"
)

// maxURLLength is a guess. Datadog documents no limit, but its Cluster Agent
// stays under 7,000 characters to avoid a 414.
const maxURLLength = 8192

// Server is an http.Handler. All its methods are safe for concurrent use.
type Server struct {
	clock clock.PassiveClock

	mu             sync.Mutex
	apiKey, appKey string
	series         map[string][]Series
	rejections     map[string]string
	faults         []*activeFault
	quota          quota
	stalls         []Delay
	skew           time.Duration
	requests       []Request
}

// Request records one call of the query endpoint.
type Request struct {
	Time           time.Time
	APIKey, AppKey string
	From, To       time.Time
	// Queries is the batch, split at its top-level commas.
	Queries []string
	// Status is the reply's HTTP status, or 0 if it was made to hang.
	Status int
}

// New returns a server with no series, no faults and no rate limit.
func New(clock clock.PassiveClock) *Server {
	return &Server{
		clock:      clock,
		apiKey:     APIKey,
		appKey:     AppKey,
		series:     map[string][]Series{},
		rejections: map[string]string{},
	}
}

// SetKeys changes the keys that are accepted.
func (s *Server) SetKeys(apiKey, appKey string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apiKey, s.appKey = apiKey, appKey
}

// Requests returns the query requests received so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// RequestsFor returns those Requests that held a query or a metric name.
func (s *Server) RequestsFor(match string) []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return !r.Holds(match) })
}

// Holds reports whether the batch has this exact query, or one on this metric.
func (r Request) Holds(match string) bool {
	return slices.ContainsFunc(r.Queries, func(query string) bool { return slices.Contains(matchesOf(query), match) })
}

// ServeHTTP answers the query endpoint, the only one that Tidemark calls.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.answer(r).send(w, r)
}

func (s *Server) answer(r *http.Request) reply {
	if r.Method != http.MethodGet || r.URL.Path != "/api/v1/query" {
		return errorReply(http.StatusNotFound, "Not found")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	request := Request{Time: s.clock.Now(), APIKey: r.Header.Get("DD-API-KEY"), AppKey: r.Header.Get("DD-APPLICATION-KEY")}
	request.readParameters(r.URL.Query())
	answer := s.answerQuery(request, len(r.URL.RequestURI()))
	request.Status = answer.status
	if answer.header.Get("Date") == "" { // a fault may have set its own
		answer.header.Set("Date", request.Time.Add(s.skew).UTC().Format(http.TimeFormat))
	}
	s.requests = append(s.requests, request)
	return answer
}

func (s *Server) answerQuery(request Request, urlLength int) reply {
	if urlLength > maxURLLength {
		return rawReply(http.StatusRequestURITooLong, "")
	}
	if request.APIKey != s.apiKey || request.AppKey != s.appKey {
		return errorReply(http.StatusForbidden, "Forbidden")
	}

	var answer reply
	switch allowed := s.quota.take(request.Time.Add(s.skew)); {
	case !allowed:
		answer = errorReply(http.StatusTooManyRequests, "Too many requests")
	case len(request.Queries) == 0 || request.From.IsZero() || request.To.IsZero():
		answer = errorReply(http.StatusBadRequest, "The parameters from, to and query are required")
	default:
		answer = s.applyFault(request, s.answerBatch(request))
	}
	s.quota.describe(request.Time.Add(s.skew), answer.header)
	return answer
}

// readParameters leaves at zero what is missing or malformed.
func (r *Request) readParameters(parameters url.Values) {
	if from, err := strconv.ParseInt(parameters.Get("from"), 10, 64); err == nil {
		r.From = time.Unix(from, 0)
	}
	if to, err := strconv.ParseInt(parameters.Get("to"), 10, 64); err == nil {
		r.To = time.Unix(to, 0)
	}
	if batch := parameters.Get("query"); batch != "" {
		r.Queries, _ = splitBatch(batch)
	}
}
