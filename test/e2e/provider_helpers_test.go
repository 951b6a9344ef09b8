package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
)

func servedMetricPath(namespace, name, selector string) string {
	return fmt.Sprintf("/apis/external.metrics.k8s.io/v1beta1/namespaces/%s/%s?labelSelector=%s", namespace, name, url.QueryEscape(selector))
}

// providerServes checks that a path gives exactly one item, with this quantity.
func providerServes(t *testing.T, path, want string) func() error {
	return func() error {
		output, err := cluster.Kubectl(t.Context(), "get", "--raw", path)
		if err != nil {
			return err
		}
		var list externalv1beta1.ExternalMetricValueList
		if err := json.Unmarshal([]byte(output), &list); err != nil {
			return err
		}
		if len(list.Items) != 1 || list.Items[0].Value.String() != want {
			return fmt.Errorf("got %s, want one item of %s", output, want)
		}
		return nil
	}
}

// providerRefuses checks that kubectl fails on a path, and what it prints.
func providerRefuses(t *testing.T, path string, fragments ...string) func() error {
	return func() error {
		output, err := cluster.Kubectl(t.Context(), "get", "--raw", path)
		if err == nil {
			return fmt.Errorf("got %s, want an error", output)
		}
		for _, fragment := range fragments {
			if !strings.Contains(err.Error(), fragment) {
				return fmt.Errorf("want %q in: %w", fragment, err)
			}
		}
		return nil
	}
}

// datadogMetricsShow checks kubectl's table against a pattern, with each run of
// spaces as one.
func datadogMetricsShow(t *testing.T, namespace, pattern string, args ...string) func() error {
	return func() error {
		output, err := cluster.Kubectl(t.Context(), append([]string{"get", "datadogmetrics", "-n", namespace}, args...)...)
		if err == nil && !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(output), " ")) {
			err = fmt.Errorf("want %s in:\n%s", pattern, output)
		}
		return err
	}
}

// alwaysActiveMetric is a YAML document. spec is the inside of a flow mapping.
func alwaysActiveMetric(name, spec string) string {
	return fmt.Sprintf(`---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: %s
  annotations: {external-metrics.datadoghq.com/always-active: "true"}
spec: {%s}
`, name, spec)
}
