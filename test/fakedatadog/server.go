// Package fakedatadog stands in for Datadog's two metrics query APIs, following its
// documentation and recorded replies. No recording shows a batch or a reply
// with several series: those follow what Datadog's Cluster Agent expects.
//
// It checks a query's syntax, and filters by the tags that series have. It evaluates
// no arithmetic, and of the functions only default_zero. A test supplies the series
// for a query, and the server does the ingestion, bucketing, filling, grouping and batching.
package fakedatadog

import (
	"errors"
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
	// AccessToken needs no API key.
	AccessToken = "ddsat_stand-in"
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
	quota, quotaV2 quota
	stalls         []Delay
	skew           time.Duration
	requests       []Request
}

// Request records one call of a query endpoint.
type Request struct {
	V2             bool
	Time           time.Time
	APIKey, AppKey string
	From, To       time.Time
	// Queries is the batch, split at its top-level commas, or v2's formulas with their queries put in.
	Queries []string
	// Interval is the one that a v2 request states.
	Interval time.Duration
	// Status is the reply's HTTP status, or 0 if it was made to hang.
	Status int
}

// New returns a server with no series, no faults and no rate limits.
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

// ServeHTTP answers the query endpoints, the only ones that Tidemark calls.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.answer(r).send(w, r)
}

func (s *Server) answer(r *http.Request) reply {
	request := Request{APIKey: r.Header.Get("DD-API-KEY"), AppKey: r.Header.Get("DD-APPLICATION-KEY")}
	var malformed error
	switch r.Method + " " + r.URL.Path {
	case "GET /api/v1/query":
		malformed = request.readParameters(r.URL.Query())
	case "POST /api/v2/query/timeseries":
		malformed = request.readBody(r)
	default:
		return errorReply(http.StatusNotFound, "Not found")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Time = s.clock.Now()
	answer := s.answerQuery(request, len(r.URL.RequestURI()), malformed)
	request.Status = answer.status
	if answer.header.Get("Date") == "" { // a fault may have set its own
		answer.header.Set("Date", request.Time.Add(s.skew).UTC().Format(http.TimeFormat))
	}
	s.requests = append(s.requests, request)
	return answer
}

func (s *Server) answerQuery(request Request, urlLength int, malformed error) reply {
	if urlLength > maxURLLength {
		return rawReply(http.StatusRequestURITooLong, "")
	}
	if request.AppKey != AccessToken && (request.APIKey != s.apiKey || request.AppKey != s.appKey) {
		return errorReply(http.StatusForbidden, "Forbidden")
	}

	limit, answerBatch := &s.quota, s.answerBatch
	if request.V2 {
		limit, answerBatch = &s.quotaV2, s.answerFormulas
	}
	var answer reply
	switch allowed := limit.take(request.Time.Add(s.skew)); {
	case !allowed:
		answer = errorReply(http.StatusTooManyRequests, "Too many requests")
	case malformed != nil:
		answer = errorReply(http.StatusBadRequest, malformed.Error())
	default:
		answer = s.applyFault(request, answerBatch(request))
	}
	limit.describe(request.Time.Add(s.skew), answer.header)
	return answer
}

// readParameters leaves at zero what is missing or malformed.
func (r *Request) readParameters(parameters url.Values) error {
	if from, err := strconv.ParseInt(parameters.Get("from"), 10, 64); err == nil {
		r.From = time.Unix(from, 0)
	}
	if to, err := strconv.ParseInt(parameters.Get("to"), 10, 64); err == nil {
		r.To = time.Unix(to, 0)
	}
	if batch := parameters.Get("query"); batch != "" {
		r.Queries, _ = splitBatch(batch)
	}
	if len(r.Queries) == 0 || r.From.IsZero() || r.To.IsZero() {
		return errors.New("the parameters from, to and query are required")
	}
	return nil
}
