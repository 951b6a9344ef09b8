package query

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var wellFormed = []string{
	"avg:a.b{*}",
	"sum:a{env:live,!zone:b} by {host,pod}.as_count().rollup(sum, 120)",
	"100*(avg:a{x:y}.rollup(avg,60)/max:a{x:y}.rollup(avg,60))",
	"top(avg:a{env IN (a, b) AND NOT zone:c} by {host}, 1, 'mean', \"desc\")",
	"avg:a{city:zürich}",
	strings.Repeat("abs(", MaxNesting-1) + "a{*}" + strings.Repeat(")", MaxNesting-1),
}

var malformed = map[string]string{ // to what the error says
	"":                            "empty",
	"avg:a":                       "no filter",
	"avg:a{*},avg:b{*}":           "at character 9, a comma starts a second query",
	"avg:a{*},":                   "comma",
	"abs(a{*}),abs(b{*})":         "comma",
	"avg:a{app:{{ .Values.x }}}":  "placeholder",
	"avg:a{x:y":                   "'{' is never closed",
	"abs(avg:a{*}":                "'(' is never closed",
	"a{*}),(b{*}":                 "no '(' to close",
	"abs(a{*)}":                   "no '(' to close",
	`a{*}",b{*}"`:                 "quote stands outside",
	`top(a{*},'),b{*},(')`:        "bracket stands inside quotes",
	"top(a{*},'mean":              "quote is never closed",
	`a{x:\}`:                      "U+005C",
	"a{x:y}\u200b":                "U+200B",
	"a{x:\xff}":                   "UTF-8",
	strings.Repeat("(", 33):       "limit of 32",
	strings.Repeat("a{*}+", 1000): "limit of 6997",
}

func TestCheck(t *testing.T) {
	for _, text := range wellFormed {
		if _, err := Check(text); err != nil {
			t.Errorf("Check(%q) = %v", text, err)
		}
	}
	for text, want := range malformed {
		if _, err := Check(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%.50q) = %v, want %q", text, err, want)
		}
	}
}

// splitBatch reads a batch as Datadog might, with or without regard for quotes.
func splitBatch(batch string, honourQuotes bool) (queries []string) {
	var depth, start int
	var quote rune
	for i, char := range batch {
		switch {
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case honourQuotes && (char == '"' || char == '\''):
			quote = char
		case strings.ContainsRune("({[", char):
			depth++
		case strings.ContainsRune(")}]", char):
			depth--
		case char == ',' && depth <= 0:
			queries, start = append(queries, batch[start:i]), i+1
		}
	}
	return append(queries, batch[start:])
}

func FuzzAcceptedQueryKeepsItsPlaceInABatch(f *testing.F) {
	for _, text := range wellFormed {
		f.Add(text, "east")
	}
	for text := range malformed {
		f.Add(text, "east")
	}
	f.Add("avg:a{site:%%env_SITE%%}", "x},b{y")
	f.Fuzz(func(t *testing.T, written, value string) {
		variables := Variables{ClusterName: value, Env: map[string]string{"SITE": value}}
		compiled, err := variables.Compile(written)
		if err != nil {
			return
		}
		want := []string{"first{a,b}", compiled.Sent, "last{c,d}"}
		for _, honourQuotes := range []bool{true, false} {
			if got := splitBatch(strings.Join(want, ","), honourQuotes); !slices.Equal(got, want) {
				t.Errorf("the batch splits into %q", got)
			}
		}
		if Size(compiled.Sent) > MaxSize || Parse(compiled.Sent).Rollup() < 0 {
			t.Errorf("size %d, rollup %s", Size(compiled.Sent), Parse(compiled.Sent).Rollup())
		}
	})
}

func TestClauses(t *testing.T) {
	for _, c := range []struct {
		text               string
		rollup             time.Duration
		grouped, upperCase bool
	}{
		{text: "avg:Big.Name{*}.rollup(30)", rollup: 30 * time.Second},
		{text: "sum:a{k:camelCase}by{pod}.rollup(sum, 120)", rollup: 2 * time.Minute, grouped: true, upperCase: true},
		{text: "a{x:y AND z IN (b)} by {pod} / b{*} by { pod }", grouped: true},
		{text: "default_zero(a{*} / b{*}).rollup(sum, 300)", rollup: 5 * time.Minute},
		{text: "a{*}.rollup(sum, monthly, 15)"},
		{text: "a{*}.as_rate()/b{*}.rollup(20)"},
		{text: "a{*}.rollup(10)/b{*}.rollup(20)"},
		{text: "a{c:%%env_SITE%%} by {pod,host}"},
		{text: "a{*} by {pod} / b{*} by {host}"},
		{text: "standby{pod}"},
	} {
		rollup, grouped, upperCase := Parse(c.text).Rollup(), Parse(c.text).checkGrouped() == nil, Parse(c.text).HasUpperCaseTag()
		if rollup != c.rollup || grouped != c.grouped || upperCase != c.upperCase {
			t.Errorf("%s: rollup %s, grouped %t, upper case %t", c.text, rollup, grouped, upperCase)
		}
	}
}
