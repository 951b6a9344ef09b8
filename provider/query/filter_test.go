package query

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestFilter(t *testing.T) {
	for selector, want := range map[string]string{
		"":                               "*",
		"b=Two,a=1,a.b=3":                "a.b:3,a:1,b:Two", // whole strings are sorted, and '.' is before ':'
		"env in (Live)":                  "env:Live",
		"env=live,env in (live)":         "env:live",
		"app=web,zone notin (East__1)":   "!zone:east_1,app:web",
		"canary,!debug":                  "!debug:*,canary:*",
		"app=web,zone in (b,A),!debug":   "NOT debug:* AND app:web AND zone IN (a,b)",
		"zone notin (a,b),env notin (c)": "NOT env:c AND zone NOT IN (a,b)",
		"env=live,env in (test)":         "env:live AND env:test",
		"zone notin (a),zone notin (b)":  "NOT zone:a AND NOT zone:b",
	} {
		parsed, err := metav1.ParseToLabelSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Filter(parsed); got != want || err != nil {
			t.Errorf("Filter(%q) = %q, %v; want %q", selector, got, err, want)
		}
	}
}

func TestFilterRefusesWhatItCannotExpress(t *testing.T) {
	label := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	for _, selector := range []*metav1.LabelSelector{
		label("a", ""), label("", "b"), label("a", "*"), label("!a", "b"), label("a", "b OR c:d"),
		label("a", "b},sum:other{*"), label("a", "%%env_X%%"), label("a", strings.Repeat("b", 199)),
		expression("a", "Gt", "1"), expression("a", "In"), expression("a", "NotIn"), expression("a", "Exists", "b"),
		expression("a", "In", "b", "c)"), expression("a", "In", "b", "OR"), expression("not", "In", "b", "c"),
	} {
		if got, err := Filter(selector); err == nil {
			t.Errorf("Filter(%v) = %q, want an error", selector, got)
		}
	}
}

func TestPlainNames(t *testing.T) {
	plain := Plain{Aggregator: "max", Rollup: time.Minute}
	if got, err := plain.Build("Nginx.net_1", "a:b"); got != "max:Nginx.net_1{a:b}.rollup(60)" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{"", "44", "a{*},sum:b", "a b", "a/b", "sum:a", "%%env_X%%", "é", strings.Repeat("a", 201)} {
		if got, err := plain.Build(name, "*"); err == nil {
			t.Errorf("Build(%q) = %q, want an error", name, got)
		}
	}
	if _, err := plain.Build("a", strings.Repeat("k:v,", 1000)); err == nil {
		t.Error("an oversized filter was accepted")
	}
}
