package delegate

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/internal/netfault"
)

// serviceAccount is in Tidemark's namespace, and may only read external metrics.
const serviceAccount = "tidemark-delegate"

const (
	// tokenLifetime is the shortest that Kubernetes grants.
	tokenLifetime = 10 * time.Minute
	// tokenRequestTimeout is under deadline, so that a read blames the cluster and not the delegate.
	tokenRequestTimeout = 3 * time.Second
	// tokenRequestInterval limits TokenRequests while they fail, or while a delegate refuses every token.
	tokenRequestInterval = time.Second
)

// tokenSource keeps one token of serviceAccount for all delegates. It renews
// the token in the background from half its life, so only a read that finds no
// valid token waits for the cluster.
type tokenSource struct {
	accounts  corev1.ServiceAccountInterface
	namespace string

	mutex sync.Mutex
	token string
	// These are by the local clock, which need not agree with the cluster's.
	requestedAt, renewAt, expiresAt time.Time
	// pending is closed when the TokenRequest under way ends, and is nil between requests.
	pending chan struct{}
	// failure is that of the latest TokenRequest.
	failure error
}

func (s *tokenSource) get(ctx context.Context) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.renewIfDue(ctx)
	if pending := s.pending; pending != nil && !time.Now().Before(s.expiresAt) {
		s.mutex.Unlock()
		select {
		case <-pending:
		case <-ctx.Done():
		}
		s.mutex.Lock()
	}
	switch {
	case time.Now().Before(s.expiresAt):
		return s.token, nil
	case s.failure != nil:
		return "", s.explain(s.failure)
	}
	return "", s.explain(context.DeadlineExceeded)
}

// replace renews a token that a delegate did not accept, as happens once its
// ServiceAccount has been recreated. Other delegates go on using it meanwhile.
func (s *tokenSource) replace(ctx context.Context, token string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if token == s.token {
		s.renewAt = time.Time{}
		s.renewIfDue(ctx)
	}
}

// renewIfDue needs the mutex.
func (s *tokenSource) renewIfDue(ctx context.Context) {
	now := time.Now()
	if s.pending != nil || now.Before(s.renewAt) || now.Sub(s.requestedAt) < tokenRequestInterval {
		return
	}
	s.pending, s.requestedAt = make(chan struct{}), now
	go s.renew(context.WithoutCancel(ctx))
}

func (s *tokenSource) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, tokenRequestTimeout)
	defer cancel()
	// No audience: a provider verifies tokens with a TokenReview for kube-apiserver's own.
	reply, err := s.accounts.CreateToken(ctx, serviceAccount, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds()))},
	}, metav1.CreateOptions{})

	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure = err; err == nil {
		s.token, s.renewAt, s.expiresAt = reply.Status.Token, s.requestedAt.Add(tokenLifetime/2), s.requestedAt.Add(tokenLifetime)
	}
	close(s.pending)
	s.pending = nil
}

func (s *tokenSource) explain(err error) *apierrors.StatusError {
	account := fmt.Sprintf("the ServiceAccount %s/%s", s.namespace, serviceAccount)
	switch {
	case apierrors.IsForbidden(err):
		return failf(reasonNoToken, "Tidemark may not request a token of %s to show it; apply this version's chart or install.yaml, "+
			"or grant Tidemark create on serviceaccounts/token for that name", account)
	case apierrors.IsNotFound(err):
		return failf(reasonNoToken, "%s, whose token it is shown, does not exist; apply this version's chart or install.yaml", account)
	}
	return failf(reasonNoToken, "kube-apiserver issued no token of %s to show it (%.300s); check kube-apiserver", account, netfault.Cause(err))
}

// tokenTransport adds the token to each request.
type tokenTransport struct {
	tokens *tokenSource
	next   http.RoundTripper
}

func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.tokens.get(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.tokens.replace(request.Context(), token)
	}
	return response, err
}
