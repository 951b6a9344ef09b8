package query

import (
	"strings"
	"testing"
)

// valid are in the forms of public dashboards and manifests, and of Datadog's manual.
var valid = []string{
	"web.load{*}", "avg:web.load{*,*, env:prod , !zone:a}", "avg:Web.Load2_x{role}", "avg:web.load{env: prod}",
	"sum:trace.web.hits{resource_name:get_/cart/_id,http.status_code:5*}.as_count().rollup(sum, 60)",
	"avg:store.size{key:jobs:print:ready,arn:aws:sqs:,url:/a?b=c,owner:ops@example.com,@http.method:get}",
	"avg:a{(zone:*east* OR zone:*west*) AND NOT env:test AND tier NOT IN (a, b) and not (x:y)}", "avg:a{env in(a,b)}", `avg:a{name:"two words"}`,
	"p99.9:trace.web{*}", "stddev:trace.web{*}", "count(v: v<0.5):trace.web{*}.as_count() / count(v: v>=0 AND v<10):trace.web{*}.as_count()",
	"-avg:a{*} * -1.5e-3 - .5 + (1 - (b{*}/c{*}))*100", "timeshift(avg:a{*}, -3600)", "calendar_shift(avg:a{*}, '-1w', 'Europe/Paris')",
	"anomalies(avg:a{*}, 'agile', 2, direction='above', alert_window='last_15m', interval=60)", "moving_rollup(avg:a{*}.fill(last, 60), 300, 'max')",
	"max(avg:a{*} by {zone,host}.rollup(avg, 60), { zone })", "sum:a{*}.rollup(sum, weekly, monday).weighted()", "sum:queue.last_5m{window:last_5m}",
	"not_invented_yet(avg:a{*}, [1, 2], last_5m).nor_this(3)", "avg:a{name:a__b,dunder:__init__}", "avg:a{c:%%env_MY-SITE%%,%%env_MORE%%}",
	"avg:a{%%env_SCOPE%%}", "avg:a{%%env_K%%:a} / avg:b{c:%%tag_kube_cluster_name%%}", "avg:a{*} by {%%env_TAG%%}", "avg:a{c:%%env_A%%s%%env_B%%}",
	"count(v: 0<v AND v>1):a{*}", "1e-3-a{*}*+2", "avg:a{*} ** 2", "avg:a{*} * %%env_N%%", "avg:a{env:none}", "%%env_AGG%%:a{partition:-1,app:web-*,user:-,app:web-%%env_E%%}",
	"avg:a{b IN (c, d) AND NOT e:f}", `avg:a{b:"this and that",!c:or}`, `avg:a{b:"c:d e:f"}`, "avg:a{b: c, d: e}", "avg:a{*}%%env_ROLLUP%%", "not_invented_yet(avg:a{*} over 5)",
}

func TestNoValidQueryIsRefusedOrDoubted(t *testing.T) {
	for _, text := range valid {
		tree, err := Check(text)
		if name, _ := tree.ImpossibleName(); err != nil || name != "" || tree.Doubt()+tree.Misspelling() != "" {
			t.Errorf("%s: error %v, name %q, doubt %q", text, err, name, tree.Doubt()+tree.Misspelling())
		}
	}
}

var pasted = map[string]string{ // to what the error says
	"sum:a{$env,$service}": "$env, a dashboard's", "sum:a{env:$env.value}": "$env.value,", "sum:a{*} by {$group}": "$group,", "sum:$metric{*}": "$metric,",
	"sum:a{*}.rollup(sum, $__interval)": "$__interval,", "sum:a{env:${STAGE}}": "${STAGE},", "sum:a{env:$(STAGE)}": "$(STAGE),", "sum:a{env:${var.env}}": "${var.env},",
	"sum:a{env:<stage>}": "placeholder <stage>", "<CUSTOM_QUERY>": "placeholder <CUSTOM_QUERY>", "sum:a{env:<%= env %>}": "placeholder <%= env %>",
	"sum:a{env:{{ $.Values.env }}}": "placeholder {{ $.Values.env }}", "sum:a{env:[[env]]}": "placeholder [[env]]", "sum:a{env:#{env}}": "placeholder #{env}",
	"sum:a{env:__ENV__}": "placeholder __ENV__", "sum:a{env:@ENV@}": "placeholder @ENV@", "sum:a{env:%ENV%}": "placeholder %ENV%", "sum:a{env:%s}": "placeholder %s",
	"sum:a{env:%stage%}": "placeholder %stage%", "sum:a{env:{% env %}}": "placeholder {% env %}", `sum:a{env:"$E"}`: "$E,", "sum:a{a:b AND !env:$E}": "$E,",
	"sum:a{a:b$c,env:$E}": "$E,", "sum:a.$part{*}": "$part,", "sum:a{app:web-$(E)}": "$(E),", "sum:a{app:web-<no value>}": "is unset",
	"sum:a{c:%%env_C%%,env:$E}": "$E,", "sum:a{env:<no value>}": "is unset", "sum:a{env:%!s(<nil>)}": "%!s(<nil>), which a template",

	`sum(rate(hits_total{job="web"}[2m]))`: "PromQL", "rate(hits_total[5m])": "PromQL", `up{job=~"web:.*"}`: "PromQL", `job:hits:rate5m{job="web"}`: "PromQL",
	`sum by (pod) (depth{queue != 'a'}) > 3`: "PromQL", `{__name__="up"}`: "PromQL", "sum by (pod) (depth)": "PromQL", "rate(hits{}[$__rate_interval])": "PromQL",

	"avg(last_10m):avg:a{env:prod} > 2": "write only avg:a{env:prod},", "avg:a{*} / avg:b{*} >= 0.9": "write only avg:a{*} / avg:b{*},", "max(last_1h):a{*}": "write only a{*},",
	"pct_change(avg(last_5m),last_1d):sum:a{*}.as_count() < -50": "write only sum:a{*}.as_count(),", "sum(current_1d):(sum:a{*} + 1) * 2 == 0": "write only (sum:a{*} + 1) * 2,",
	"max(next_1w):forecast(avg:a{*}, 'linear', 1) >= 9": "write only forecast(", `logs("status:error").index("*").rollup("count").last("5m") > 1`: "generate a metric",

	"sum:{env:prod}": "no metric name", "“sum:a{env:prod}”": "typographic quotes",
}

func TestPastedQueriesAreRefusedWithTheirCause(t *testing.T) {
	for text, want := range pasted {
		if _, err := Check(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnEmptyTagIsDoubtedButSent(t *testing.T) {
	for _, text := range []string{"sum:a{env:}", "sum:a{env:,b:c}", "sum:a{b:c AND env: AND d:e}", "sum:a{b:c, !env: }", "sum:a{env IN ()}", "1 + abs(sum:a{(env:)})"} {
		if tree, err := Check(text); err != nil || !strings.Contains(tree.Doubt(), `"env:" with an empty`) {
			t.Errorf("%s: error %v, doubt %q", text, err, tree.Doubt())
		}
	}
}

// Whether Datadog cleans a filter as it cleans a tag is not published, so these may find data.
func TestAMarkThatARealTagCanHaveIsDoubtedButSent(t *testing.T) {
	for _, filter := range []string{
		"!executedversion:$LATEST", "consumergroup:$default", "topic:$SYS/broker", "instance:mssql$express", "class:main$", "app:web-$ENV",
		"resource_name:get_/users/<id>", `resource_name:"GET /users/<id>"`, "url:/%D0%BF%ABC%", "name:o’reilly", "off:50%s",
	} {
		if tree, err := Check("sum:a{" + filter + "}"); err != nil || !strings.Contains(tree.Doubt(), "placeholder") {
			t.Errorf("%s: error %v, doubt %q", filter, err, tree.Doubt())
		}
	}
}

func TestOtherDoubts(t *testing.T) {
	for text, want := range map[string]string{
		"sum:a{}": "a gap in sum:a{},", "sum:a{*} by {}": "a gap", "sum:a{*}.rollup(sum, )": "a gap", "abs(sum:a{*} / )": "a gap in sum:a{*} /,", "* sum:a{*}": "a gap",
		"sum:web..hits{*}": "a gap", "sum:web.{*}": "a gap", `sum:a{env:""}`: "an empty name or value", "sum:a{env:[stage]}": "placeholder", "sum:a{env:< stage >}": "placeholder",
		"sum:a{*} by (host)": "write by {TAG}", "avg(a{b:c}) by (pod)": "write by {TAG}", "sum:a{*} by host": "write by {TAG}",
		"sum:a{*} / query2": "has query2,", "abs(a - sum:b{*})": "has a,", "sum:a{*} / sum:b": "has sum:b,", "(sum:a{*} > 100)": "as a monitor would",
		"sum:a{NOT b:c,d:e}": "AND for each comma", "sum:a{b IN (c,d),e:f}": "AND for each comma",
		"sum:a{b:c AND !d:e}": "NOT for each !", "sum:a{b:c,(d:e or d:f)}": "AND for each comma", "sum:a{*} / sum:a{b IN (c,d) AND e:f,g:h}": "AND for each comma",
		"sum:a{env:prod service:web}": "only a space", "sum:a{b:c AND d:e -f:g}": "only a space", "sum:a{env:(prod OR test)}": "write TAG IN (A, B)",
		"avg a{*}": "no operator", "sum:a{*} sum:b{*}": "no operator", "sum:a{*} # busy": "no operator", "sum:a{*};": "no operator", "`sum:a{*}`": "no operator", "sum:a{*} BY {host}": "no operator",
	} {
		if tree, err := Check(text); err != nil || !strings.Contains(tree.Doubt(), want) {
			t.Errorf("%s: error %v, doubt %q; want %q", text, err, tree.Doubt(), want)
		}
	}
}

func TestMisspellingsAreSent(t *testing.T) {
	for text, want := range map[string]string{
		"average:a{*}": `aggregator "average"`, "sum:a{*} / abs(total:b{*})": `aggregator "total"`, "AVG:a{*}": `aggregator "AVG"`, "95p:a{*}": `aggregator "95p"`,
		"sum:a{service:web-}": `"service:web-", which seems to lack`, "sum:a{env:prod AND service:-web}": `"service:-web"`, "sum:a{app IN (a, b-)}": `"app:b-"`,
	} {
		if tree, err := Check(text); err != nil || !strings.Contains(tree.Misspelling(), want) {
			t.Errorf("%s: error %v, misspelling %q; want %q", text, err, tree.Misspelling(), want)
		}
	}
}

func TestAVariablesCapitalsAreNoUpperCaseTag(t *testing.T) {
	for filter, want := range map[string]bool{"app:web-$ENV": false, "app:%%env_APP%%": false, "app:Web-$ENV": true} {
		if got := Parse("sum:a{" + filter + "}").HasUpperCaseTag(); got != want {
			t.Errorf("%s: got %v", filter, got)
		}
	}
}

func TestImpossibleNames(t *testing.T) {
	for text, want := range map[string][2]string{
		"avg:q.low-priority.size{*}": {"q.low-priority.size", "q.low_priority.size"}, "2-abs(my-app.load{*})": {"my-app.load", "my_app.load"},
		"avg:a{*}-avg:web load{*}": {"web load", "web_load"}, "avg:web/load{*}": {"web/load", "web_load"}, "avg:größe{*}": {"größe", "gr_e"},
		"avg:5xx.count{*}": {"5xx.count"}, "avg:.load{*}": {".load"}, "avg:web.*.load{*}": {"web.*.load"}, "sum:web.load by {host}": {"web.load by"},
	} {
		if name, stored := Parse(text).ImpossibleName(); [2]string{name, stored} != want {
			t.Errorf("%s: got %q and %q, want %q", text, name, stored, want)
		}
	}
}

func TestOpenGroup(t *testing.T) {
	for want, texts := range map[string][]string{
		"host": {
			"a{*} by {host}", "a{*}.as_count() by {host}", "100 * (1 - ewma_5(default_zero(a{*} by {host})))", "a{*} / b{*} by {host}",
			"a{zone:b} by {zone, host}", "a{host:web-*} by {host}", "a{!host:a} by {host}", "a{NOT host:a} by {host}", "a{host:a,host:b} by {host}",
			"a{host:a OR env:b} by {host}", "a{host IN (a,b)} by {host}", "a{host NOT IN (a)} by {host}", "a{NOT (host:a)} by {host}",
			"top(a{*} by {host}, 5, 'max', 'desc')", "top10(a{*} by {host})", "sum(a{*} by {pod,host}, {host})",
		},
		"": {
			"a{*}", "a{host:a} by {host}", "a{(x:y OR x:z) AND host IN (a)} by {host}", "a{host:%%env_H%%} by {host}", "a{%%env_H%%} by {host}",
			"a{host:a} by {host} / b{*} by {host}", "abs(top(a{*} by {host}, 1, 'max', 'desc'))", "count_nonzero(a{*} by {host})",
			"sum(a{*} by {host})", "sum(a{zone:a} by {zone,host}, {zone})", "not_invented_yet(a{*} by {host})",
		},
	} {
		for _, text := range texts {
			if got := Parse(text).OpenGroup(); got != want {
				t.Errorf("%s: got %q, want %q", text, got, want)
			}
		}
	}
}

func FuzzTreeHoldsTheWholeText(f *testing.F) {
	for _, text := range append(valid, "a{*}),(:", "(:a", "\x00", strings.Repeat("(-", 3000)) {
		f.Add(text)
	}
	for text := range pasted {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, written string) {
		text, _ := Normalize(written)
		tree := Parse(text)
		if got := tree.Formula(func(metric string) string { return metric }); got != text {
			t.Errorf("%q became %q", text, got)
		}
		_ = []any{tree.Pasted(), tree.Buckets(), tree.Widened(), tree.OpenGroup(), tree.HasUpperCaseTag(), tree.Doubt(), tree.Misspelling()} // must not panic
	})
}
