package query

import "testing"

func TestFormulaKeepsOnlyFunctionsAndArithmetic(t *testing.T) {
	for text, want := range map[string]string{
		"avg:a.b{*}.rollup(30)":                         "<avg:a.b{*}.rollup(30)>",
		"avg:my-app.load{*}.rollup(30)-sum:b-c{*}-d{*}": "<avg:my-app.load{*}.rollup(30)>-<sum:b-c{*}>-<d{*}>",
		"sum: a{*} / avg : b{*}":                        "<sum: a{*}> / <avg : b{*}>",
		"abs(count(v: v>=0.5):trace.web{*}.as_rate())":  "abs(<count(v: v>=0.5):trace.web{*}.as_rate()>)",
		"a{env:x}":       "<a{env:x}>",
		"1e-3-a{*}*1E+2": "1e-3-<a{*}>*1E+2",
		"p99.9:trace.web{a:b AND c IN (d,e)} by {pod}.fill(null)":        "<p99.9:trace.web{a:b AND c IN (d,e)} by {pod}.fill(null)>",
		"sum:a{*}.as_count() by {host}":                                  "<sum:a{*}.as_count() by {host}>",
		"100*default_zero(sum:a{*}.as_count())/sum:b{*}.rollup(sum, 60)": "100*default_zero(<sum:a{*}.as_count()>)/<sum:b{*}.rollup(sum, 60)>",
		"top(avg:a{*} by {host}, 1, 'max', 'desc')-1.5e3-avg:b{*}":       "top(<avg:a{*} by {host}>, 1, 'max', 'desc')-1.5e3-<avg:b{*}>",
	} {
		if got := Parse(text).Formula(func(term string) string { return "<" + term + ">" }); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
