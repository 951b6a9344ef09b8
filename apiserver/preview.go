package apiserver

import (
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

var previewPath = regexp.MustCompile(`^/apis/` + regexp.QuoteMeta(recommendationv1alpha1.Resource.GroupVersion().String()) +
	`/namespaces/([a-z0-9-]+)/` + registration.PreviewResource + `$`)

// withPreview lets an external metric be read through the advisor's APIService,
// so that a takeover can try each one while another provider still serves the
// HPAs. It wraps the whole chain: the request is authorized, audited and
// answered as the read of an external metric that it has become.
func withPreview(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if match := previewPath.FindStringSubmatch(request.URL.Path); match != nil && request.Method == http.MethodGet {
			query := request.URL.Query()
			if metric, named := previewedMetric(query.Get("fieldSelector")); named {
				query.Del("fieldSelector")
				request = request.Clone(request.Context())
				request.URL.Path, request.URL.RawPath = "/apis/external.metrics.k8s.io/v1beta1/namespaces/"+match[1]+"/"+metric, ""
				request.URL.RawQuery = query.Encode()
				request.RequestURI = request.URL.RequestURI()
			}
		}
		next.ServeHTTP(w, request)
	})
}

func previewedMetric(fieldSelector string) (metric string, named bool) {
	selector, err := fields.ParseSelector(fieldSelector)
	if err != nil {
		return "", false
	}
	metric, _ = selector.RequiresExactMatch(metav1.ObjectNameField)
	return metric, strings.Trim(metric, ".") != "" && !strings.Contains(metric, "/")
}
