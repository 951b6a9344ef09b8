package datadog

// API is one of Datadog's two query APIs, which have separate rate limits.
type API int

// The APIs.
const (
	// V1 is the one that Datadog's own Cluster Agent calls.
	V1 API = iota
	// V2 has by far the higher limit.
	V2
)

// Endpoint is the only path of the API that the client calls.
func (a API) Endpoint() string { return [...]string{"/api/v1/query", "/api/v2/query/timeseries"}[a] }

func (a API) String() string { return [...]string{"v1", "v2"}[a] }
