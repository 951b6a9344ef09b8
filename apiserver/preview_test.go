package apiserver

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestPreviewBecomesOnlyTheReadOfOneMetric(t *testing.T) {
	const preview = "/apis/advisor.tidemark.dev/v1alpha1/namespaces/shop/externalmetrics?fieldSelector=metadata.name%3D"
	// "" is a request that is passed on as it came.
	for uri, want := range map[string]string{
		preview + "datadogmetric@shop:load&labelSelector=a%3Db": "/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/datadogmetric@shop:load?labelSelector=a%3Db",

		preview:                  "",
		preview + "..":           "",
		preview + "load/status":  "",
		preview + "a%3Db%3Dc%5C": "",
		"/apis/advisor.tidemark.dev/v1alpha1/namespaces/shop/recommendations?fieldSelector=metadata.name%3Dweb": "",
	} {
		var got string
		withPreview(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { got = request.URL.RequestURI() })).
			ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, uri, nil))
		if got != cmp.Or(want, uri) {
			t.Errorf("%s became %s, want %q", uri, got, want)
		}
	}
}
