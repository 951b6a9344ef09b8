package lint_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// expect compares findings, written as "LINE Severity Code: message", with
// patterns in which … stands for anything, as it does at either end.
func expect(t *testing.T, name string, result lint.Result, want ...string) {
	t.Helper()
	var got strings.Builder
	for _, f := range result.Findings {
		fmt.Fprintf(&got, "%d %s %s: %s\n", f.Line, f.Severity, f.Code, f.Message)
	}
	pattern := ""
	for _, line := range want {
		pattern += strings.ReplaceAll(regexp.QuoteMeta("…"+line+"…\n"), "…", ".*")
	}
	if !regexp.MustCompile("^"+pattern+"$").MatchString(got.String()) || strings.Contains(got.String(), "%!") {
		t.Errorf("%s\ngot:\n%swant:\n%s", name, &got, strings.Join(want, "\n"))
	}
}

func checkPath(t *testing.T, path string) lint.Result {
	t.Helper()
	documents, err := manifest.ReadFiles([]string{path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return lint.Check(documents, nil, "", time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC))
}

func TestExamplesAreClean(t *testing.T) {
	result := checkPath(t, "../../../../manifests/examples")
	if expect(t, "examples", result); result.Checked == 0 || result.Skipped > 0 {
		t.Errorf("checked %d, and skipped %d", result.Checked, result.Skipped)
	}
}

func TestPublishedManifests(t *testing.T) {
	outcomes := map[string][]string{
		"ddm-camelcase-tag-value.yaml":         {"8 Warning UpperCaseTag: …in lower case"},
		"ddm-constant-formula.yaml":            nil,
		"ddm-delayed-cloud-count.yaml":         nil,
		"ddm-function-wrapped.yaml":            nil,
		"ddm-group-by-single-group.yaml":       nil,
		"ddm-ratio-mixed-rollups.yaml":         nil,
		"ddm-template-variables.yaml":          {"16 Warning NeedsServerFlag: …--allow-env=SITE_CLUSTER"},
		"ddm-top-level-comma.yaml":             {"8 Error InvalidSpec: …a comma starts a second query"},
		"ddm-unrendered-helm-placeholder.yaml": {"8 Error PastedQuery: …render the template"},
		"hpa-colon-in-tag-value.yaml":          {"15 Error InvalidMetric: …DatadogMetric with the query avg:store.list.length{key:jobs:print:ready}.rollup(30)"},
		"hpa-rate-as-count-fast-policy.yaml": {
			"8 Warning CountWithoutRollup", "31 Warning WindowShorterThanLag: …every 8s…compounds…to 30", "37 Warning WindowShorterThanLag",
		},
		"hpa-two-sharing-one-metric.yaml": {"15 Warning UnscopedMetric: …Till.Sales.Rate", "36 Warning UnscopedMetric"},
		"hpa-v2beta1-null-selector.yaml":  {"2 Error UnservedAPIVersion: …1.25", "15 Warning UnscopedMetric: …whole Datadog organisation"},
		"hpa-v2beta2-every-field.json": {
			"3 Error UnservedAPIVersion: …1.26", "Error UnknownField: …clusterName", "Error UnknownField: …managedFields",
			"Error InvalidSpec: spec.minReplicas", "Error MisspeltValue: spec.metrics[0].type",
		},
		"wpa-mixed-metrics-and-quantities.yaml": {"32 Warning MetricCannotMove: …sum of memory…algorithm: average"},
		"wpa-numeric-tolerance.yaml":            {"11 Warning WindowShorterThanLag: …is 20…to 30", `12 Error RefusedByAPIServer: …quote it: "0.02"`},
		"wpa-one-watermark.yaml":                {`18 Warning BandTooNarrow: …from 1 to 2 replicas…"31.2" or less`},
		"wpa-openshift-unknown-field.yaml": {
			`10 Error RefusedByAPIServer: …"0.03"`, "11 Error UnknownField: …write readinessDelaySeconds", "17 Warning MetricCannotMove",
		},
		"wpa-pods-metric-type.yaml": {`21 Error InvalidSpec: spec.metrics[1] has type "Pods"…External and Resource`, "22 Error UnknownField"},
		"wpa-target-without-apiversion.yaml": {
			"10 Error RefusedByAPIServer", "11 Warning TargetWithoutAPIVersion: …apps/v1", "15 Warning BandTooNarrow: …or minReplicas to 2",
		},
		"wpa-three-on-one-target.yaml": {
			"12 Error SharedTarget: …WPA press-latency, WPA press-memory", "17 Warning PercentAsRawUnits: …75 cores",
			"33 Error SharedTarget", "38 Warning PercentAsRawUnits: …85 bytes", "54 Error SharedTarget",
		},
	}
	for _, path := range shareddata.Glob(t, "manifests/*") {
		want, known := outcomes[filepath.Base(path)]
		if !known {
			t.Errorf("%s has no outcome in this table", path)
		}
		expect(t, path, checkPath(t, path), want...)
	}
}

func TestMistakesFromPublicReports(t *testing.T) {
	outcomes := map[string][]string{
		"average-of-an-average.yaml":  {"10 Warning AveragedTwice: …use a Value target…sum:kubernetes.cpu.usage.total{kube_deployment:render}"},
		"convert-keeps-bad-kind.yaml": {"6 Error MisspeltValue: …write Deployment"},
		"convert-quoted-number.yaml":  {"7 Error RefusedByAPIServer: …without quotes"},
		"late-cloud-metric.yaml":      {"6 Warning MaxAgeTooShort: …10 minutes late…spec.maxAge to 30m"},
		"mistakes-across-objects.yaml": {
			"7 Warning ReplicasBesideAutoscaler: …HPA a", "17 Error SharedTarget: …ScaledObject a", "20 Warning TargetTooLow: …5%", "20 Warning NoResourceRequest: …container app",
			"26 Warning MisspeltReference: …b-typo", "28 Warning MisspeltReference: …shop/b-rsp…shop/b-rps", "43 Warning PolicyWithoutAutoscaler: …chekout",
			"44 Warning ScheduleInThePast: …sale", "49 Warning MaxAgeTooShort", "59 Warning ZeroNotTolerated",
		},
		// The end-to-end tests show the outcomes of these three.
		"negative-value-hpa.yaml": nil, "negative-value-wpa.yaml": {"11 Warning ZeroNotTolerated"}, "rollup-60-default-max-age.yaml": nil,
		"pasted-queries.yaml": {
			"6 Error PastedQuery: …$env", "12 Error PastedQuery: …$STAGE", "18 Error PastedQuery: …monitor…write only avg:kiosk.latency{env:prod},", "24 Error PastedQuery: …PromQL",
			`30 Warning PastedQuery: …"env:" with an empty`, "36 Error PastedQuery: …<stage>", "42 Warning ImpossibleMetricName: …write kiosk.queues.low_priority.size",
		},
		"target-type-and-field-disagree.yaml": {"9 Warning TargetTypeMismatch: …write averageValue"},
		"value-target-on-a-queue.yaml":        {"9 Warning MetricCannotMove: …use an AverageValue target"},
		"wrapped-by-clause.yaml":              {"6 Warning SeveralSeries: …pod_name", "12 Warning SeveralSeries: …host"},
	}
	for name, want := range outcomes {
		result := checkPath(t, filepath.Join("testdata", name))
		expect(t, name, result, want...)
		for _, f := range result.Findings {
			if rendered := name == "mistakes-across-objects.yaml"; rendered != (f.Template == "fleet/templates/a.yaml") {
				t.Errorf("%s:%d is from the template %q", name, f.Line, f.Template)
			}
		}
	}
}
