package leader

import (
	"errors"
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// ErrNotLeading is the error of a write that Guard refused.
var ErrNotLeading = errors.New("the write was not sent, because this replica does not hold the Lease")

// Guard wraps a client's transport so that it sends writes only while the Lease
// is certainly held. A process that was frozen wakes believing that it leads,
// and its writers can run before the election does; the clock knows at once.
func (e *Elector) Guard(next http.RoundTripper) http.RoundTripper {
	return &guard{next: next, lock: e.lock}
}

type guard struct {
	next http.RoundTripper
	lock *observedLock
}

var _ utilnet.RoundTripperWrapper = (*guard)(nil)

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.Method == http.MethodHead || g.lock.held() {
		return g.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close() // as a RoundTripper must, even when it fails
	}
	return nil, ErrNotLeading
}

func (g *guard) WrappedRoundTripper() http.RoundTripper { return g.next }
