package apiserver

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"
)

// allowingCluster answers every SubjectAccessReview with yes.
type allowingCluster struct{ reviews int }

func (c *allowingCluster) RoundTrip(*http.Request) (*http.Response, error) {
	c.reviews++
	return &http.Response{
		StatusCode: http.StatusCreated,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(
			`{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "status": {"allowed": true}}`)),
	}, nil
}

func TestAuthorizationIsNotThrottled(t *testing.T) {
	// The bubble's clock moves only while something waits.
	synctest.Test(t, func(t *testing.T) {
		const metrics = 1000
		cluster := &allowingCluster{}
		checker, err := NewOptions().newAuthorizer(&rest.Config{Host: "cluster.test", Transport: cluster})
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		for i := range metrics {
			decision, _, err := checker.Authorize(t.Context(), authorizer.AttributesRecord{
				User: &user.DefaultInfo{Name: "hpa"}, ResourceRequest: true, Verb: "list", Resource: "metric" + strconv.Itoa(i),
			})
			if decision != authorizer.DecisionAllow {
				t.Fatalf("got decision %v, %v", decision, err)
			}
		}
		if waited := time.Since(start); waited != 0 || cluster.reviews != metrics {
			t.Errorf("%d reviews waited %v", cluster.reviews, waited)
		}
	})
}
