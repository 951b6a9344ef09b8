package delegate

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// modestQuantity keeps from the parser what would take it minutes, such as
// 1e-999999999, and what it would take for zero, such as a lone point.
var modestQuantity = regexp.MustCompile(`^[-+]?\.?[0-9][0-9.]{0,63}([eE][-+]?[0-9]{1,2}|[a-zA-Z]{0,2})$`)

// valueList is not the API's own type, in which an absent value decodes as zero.
type valueList struct {
	Kind  string `json:"kind"`
	Items []struct {
		Timestamp metav1.Time     `json:"timestamp"`
		Value     json.RawMessage `json:"value"`
	} `json:"items"`
}

func sumItems(body []byte, now time.Time) (Value, *apierrors.StatusError) {
	var list valueList
	if err := json.Unmarshal(body, &list); err != nil || list.Kind != "ExternalMetricValueList" {
		return Value{}, failf(reasonUnusableReply, "its reply is not an ExternalMetricValueList; check that url= in --delegate is an external metrics provider")
	}
	if len(list.Items) == 0 {
		return Value{}, failf(reasonNoData, "it has no value; check the name and the selector against the delegate's own source")
	}
	var sum resource.Quantity
	oldest := now
	for _, item := range list.Items {
		text := strings.Trim(string(item.Value), `"`)
		quantity, ok := parseQuantity(text)
		if !ok {
			return Value{}, failf(reasonUnusableReply, "its value %.40q is not a finite quantity under 2^63; check the query behind the metric", text)
		}
		sum.Add(quantity)
		if !item.Timestamp.IsZero() && item.Timestamp.Time.Before(oldest) {
			oldest = item.Timestamp.Time
		}
	}
	if isTooLarge(sum) {
		return Value{}, failf(reasonUnusableReply, "its values add up to 2^63 or more; check the query behind the metric")
	}
	return Value{Value: figure.Float(sum), Timestamp: oldest}, nil
}

func parseQuantity(text string) (resource.Quantity, bool) {
	if !modestQuantity.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return resource.Quantity{}, false
	}
	// The int64 limits, in thousandths, are what Go programs make of NaN and infinity.
	if quantity.Cmp(*resource.NewMilliQuantity(math.MinInt64, resource.DecimalSI)) == 0 ||
		quantity.Cmp(*resource.NewMilliQuantity(math.MaxInt64, resource.DecimalSI)) == 0 {
		return resource.Quantity{}, false
	}
	return quantity, !isTooLarge(quantity)
}

func isTooLarge(quantity resource.Quantity) bool {
	return math.Abs(figure.Float(quantity)) >= math.MaxInt64
}

// rejected explains any answer but 200.
func rejected(code int, body []byte) *apierrors.StatusError {
	answer := fmt.Sprintf("it answered %d", code)
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Message != "" {
		answer += fmt.Sprintf(" (%.400q)", status.Message)
	}
	switch {
	case code == http.StatusUnauthorized:
		return failf(reasonRefused, "%s; it must accept this cluster's ServiceAccount tokens, or cert-file= in --delegate", answer)
	case code == http.StatusForbidden:
		return failf(reasonRefused, "%s; bind the ClusterRole tidemark-external-metrics-reader to the ServiceAccount %s, "+
			"or to the user of cert-file= in --delegate", answer, serviceAccount)
	case code == http.StatusNotFound:
		return failf(reasonNotFound, "%s; check the name, or narrow --delegate if the metric is Datadog's", answer)
	case code == http.StatusBadRequest:
		return failf(reasonInvalidMetric, "%s; check the name and the selector", answer)
	case code < http.StatusBadRequest:
		return failf(reasonUnusableReply, "%s, and Tidemark follows no redirect; point url= in --delegate at the provider itself", answer)
	}
	return failf(reasonUnavailable, "%s; see its log", answer)
}
