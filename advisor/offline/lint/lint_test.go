package lint_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// expect compares findings, written as "LINE Severity Code: message", with
// patterns in which … stands for anything, as it does at either end.
func expect(t *testing.T, name string, result lint.Result, want ...string) {
	t.Helper()
	var got []string
	matches := len(result.Findings) == len(want)
	for i, f := range result.Findings {
		rest := fmt.Sprintf("%d %s %s: %s", f.Line, f.Severity, f.Code, f.Message)
		got = append(got, rest)
		if matches = matches && !strings.Contains(rest, "%!"); matches {
			for fragment := range strings.SplitSeq(want[i], "…") {
				var found bool
				_, rest, found = strings.Cut(rest, fragment)
				matches = matches && found
			}
		}
	}
	if !matches {
		t.Errorf("%s\ngot:  %s\nwant: %s", name, strings.Join(got, "\n      "), strings.Join(want, "\n      "))
	}
}

// chart marks a text as the output of Helm.
const chart = "# chart\n"

// checkText lints documents that each follow a line of ---.
func checkText(text string) lint.Result {
	var documents []load.Document
	line, template := 1, ""
	if strings.HasPrefix(text, chart) {
		template = "shop/templates/all.yaml"
	}
	for part := range strings.SplitSeq(text, "---\n") {
		object := &unstructured.Unstructured{}
		if yaml.Unmarshal([]byte(part), &object.Object) == nil && object.Object != nil {
			documents = append(documents, load.Document{Source: "f", Template: template, Line: line, Object: object})
		}
		line += strings.Count(part, "\n") + 1
	}
	return lint.Check(documents, nil, "", time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
}

func BenchmarkLint10000(b *testing.B) {
	var text strings.Builder
	for i := range 10_000 {
		text.WriteString(strings.Replace(wpa(band), "name: web", fmt.Sprint("name: web", i), 1)) // all on one target
	}
	for b.Loop() {
		if got := len(checkText(text.String()).Findings); got != 10_000 {
			b.Fatal(got)
		}
	}
}
