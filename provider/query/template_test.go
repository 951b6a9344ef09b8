package query

import (
	"strings"
	"testing"
)

var variables = Variables{ClusterName: "East-Live", Env: map[string]string{
	"TEAM": "payments", "UNSET": "", "TRICKY": "secret},b{y", "NESTED": "%%env_TEAM%%", "SCOPE": "{env:prod}",
}}

func TestCompile(t *testing.T) {
	for written, want := range map[string]string{
		"  avg:a{*}\n\t/  avg:b{*}\n":                   "avg:a{*} / avg:b{*}",
		"a{c:%%tag_kube_cluster_name%%,t:%%env_TEAM%%}": "a{c:East-Live,t:payments}",
		"avg:a%%env_SCOPE%%":                            "avg:a{env:prod}",
		"a{t:%%env_NESTED%%}":                           "a{t:%%env_TEAM%%}",
	} {
		got, err := variables.Compile(written)
		if err != nil || got.Sent != want || strings.Contains(got.Shown, "payments") {
			t.Errorf("Compile(%q) = %+v, %v; want %q sent", written, got, err, want)
		}
	}
	for written, want := range map[string]string{
		"a{k:%%env_DD_API_KEY%%}":  "--allow-env=DD_API_KEY",
		"avg:a.%%env_TEAM%%":       "without a filter",
		"a{k:%%env_UNSET%%}":       "set UNSET",
		"a{k:%%tag_zone%%}":        "not a known variable",
		"a{k:%%env_TEAM}":          "starts no variable",
		"a{k:%%env_TRICKY%%}":      "once its variables are expanded",
		strings.Repeat(" ", 1<<20): "longer than the limit",
	} {
		got, err := variables.Compile(written)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || got.Sent != "" {
			t.Errorf("Compile(%.40q) = %+v, %v; want %q", written, got, err, want)
		}
	}
	if _, err := (Variables{}).Compile("a{c:%%tag_kube_cluster_name%%}"); err == nil || !strings.Contains(err.Error(), "--cluster-name") {
		t.Errorf("without a cluster name, got %v", err)
	}
}

func TestConceal(t *testing.T) {
	const shown = "a{c:%%tag_kube_cluster_name%%,t:%%env_TEAM%%}"
	for words, want := range map[string]string{
		"cannot parse a{c:East-Live,t:payments}": "cannot parse " + shown,
		"no match at 'live,t:paym'":              "no match at '%%tag_kube_cluster_name%%,t:%%env_TEAM%%'",
		"cannot deliver payment to eastern":      "cannot deliver payment to eastern",
		"zürich has no variable":                 "zürich has no variable",
	} {
		if got := variables.Conceal(words, shown); got != want {
			t.Errorf("Conceal(%q) = %q, want %q", words, got, want)
		}
	}
}

func TestConcealingTwiceChangesNothing(t *testing.T) {
	v := Variables{ClusterName: "kube", Env: map[string]string{"UNUSED": "parse"}}
	const shown = "a{c:%%tag_kube_cluster_name%%}"
	once := v.Conceal("cannot parse a{c:kube}", v.UsedBy("a{c:kube}"))
	if twice := v.Conceal(once, shown); once != "cannot parse "+shown || twice != once {
		t.Errorf("got %q, and then %q", once, twice)
	}
}
