package delegate

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestBadFlagsNameTheirCause(t *testing.T) {
	const good = "url=https://localhost:6443,ca-file=ca.crt,name=a*"
	for flags, want := range map[string]string{
		"ca-file=ca.crt,name=a*":                     "url= is missing",
		"url=https://localhost,name=a*":              "ca-file= is missing",
		"url=https://localhost,ca-file=ca.crt":       "claims no metric",
		"url=http://localhost,ca-file=ca.crt,name=a": "verified TLS only",
		"url=https://me:hunter2@localhost":           "no user, path or query",
		"https://me:hunter2@localhost":               "must follow url=",
		"url=https://localhost/apis":                 "no user, path or query",
		"url=https://localhost:70000":                "not from 1 to 65535",
		good + ",b*":                                 `"b*" is not a field`,
		good + ",insecure=true":                      `"insecure" is not a field`,
		good + ",name=[":                             "not a pattern",
		good + ",name=":                              "not a pattern",
		good + ",name=DatadogMetric@*":               "would match nothing",
		good + ",selector-key=a=b":                   "not a label's key",
		good + ",cert-file=tls.crt":                  "must be given together",
		good + ",server-name=":                       "server-name= has no value",
		good + ",url=https://localhost:1":            "url= is given twice",
		good + " " + good:                            "number 2: localhost:6443 is given twice",
	} {
		var options Options
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		options.AddFlags(set)
		for value := range strings.FieldsSeq(flags) {
			if err := set.Set("delegate", value); err != nil {
				t.Fatal(err)
			}
		}
		if err := options.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", flags, err, want)
		}
	}
}

func TestOwners(t *testing.T) {
	router := newRouter(t,
		"url=https://localhost:1,ca-file=absent,name=Queue_*,name=s[0-9]-*",
		"url=https://localhost:2, ca-file=absent, selector-key=scaledobject.keda.sh/name, name=*_total")
	labelled := &metav1.LabelSelector{MatchLabels: map[string]string{"scaledobject.keda.sh/name": "web"}}
	expressed := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "scaledobject.keda.sh/name", Operator: "Exists"}}}
	for _, test := range []struct {
		name     string
		selector *metav1.LabelSelector
		want     string
	}{
		{"QUEUE_depth", nil, "localhost:1"},
		{"s0-cron", labelled, "localhost:1"},
		{"lag", labelled, "localhost:2"},
		{"lag", expressed, "localhost:2"},
		{"jobs_total", nil, "localhost:2"},
		{"my_queue_depth", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, ""},
		{"DatadogMetric@shop:jobs_total", labelled, "localhost:2"},
		{"DatadogMetric@shop:jobs_total", nil, ""},
	} {
		got := ""
		if router.Owns(test.name, test.selector) {
			got = router.owner(test.name, test.selector).host
		}
		if got != test.want {
			t.Errorf("%s belongs to %q, want %q", test.name, got, test.want)
		}
	}
	if new(Router).Owns("lag", labelled) {
		t.Error("a Router with no delegate owns a metric")
	}
}
