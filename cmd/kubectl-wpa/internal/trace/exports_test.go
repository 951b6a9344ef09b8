package trace

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// export is a file, what the user chose from it, and the right outcome.
type export struct {
	text, column, series string
	// want is the description of what was read or, without values, a part of the error.
	want   string
	values []float64
}

func (e export) check(t *testing.T, from time.Time) {
	t.Helper()
	got, reading, err := readColumn(e.text, e.column, Options{Series: e.series, SeriesFlag: "--series"})
	switch {
	case e.values == nil && (err == nil || !strings.Contains(err.Error(), e.want)):
		t.Errorf("got %v and the error %v, want an error with %s", got.Values, err, e.want)
	case e.values == nil:
	case err != nil:
		t.Error(err)
	case reading.String() != e.want:
		t.Errorf("read %s, want %s", reading, e.want)
	default:
		if diff := cmp.Diff(timeseries.Series{Start: from, Values: e.values}, got, cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func checkAll(t *testing.T, exports map[string]export) {
	for name, e := range exports {
		t.Run(name, func(t *testing.T) { e.check(t, start) })
	}
}

// minutes writes a header, and then one row a minute with its time in front.
func minutes(header string, rows ...string) string {
	for i, cells := range rows {
		header += fmt.Sprintf("\n2027-03-14 13:%02d:00,%s", i, cells)
	}
	return header
}

func TestADivisionByZeroIsAGap(t *testing.T) {
	checkAll(t, map[string]export{
		"in some rows": {text: minutes("Time,Checkout", "5", "Infinity", "+Inf", "∞", "7"), want: `column "Checkout"`, values: []float64{5, gap, gap, gap, 7}},
		"in all rows":  {text: minutes("Time,Checkout,Pods", "∞,3", "∞,4", "∞,5"), want: `"Checkout", "Pods"; choose one`},
	})
}

func TestSampleExports(t *testing.T) {
	checkout := []float64{640, 710, 880, 1020, 1310, 1450, 1200, 930}
	for _, e := range []export{
		{text: "grafana-subsecond.csv", want: `column "Checkout"`, values: []float64{675, 950, 1380, 1065}},
		{text: "grafana-undefined.csv", want: `column "Checkout"`, values: []float64{640, 710, 880, gap, 1310, 1450, 1200, 930}},
		{text: "grafana-units.csv", want: `column "Checkout", in req/s`, values: checkout},
		{text: "wrong-column-units.csv", want: `"Checkout", "Pods"; choose one with --column`},
		{text: "wrong-column-units.csv", column: "checkout", want: `column "Checkout", in req/s`, values: checkout},
		{text: "series-in-rows.csv", want: `several series: "east", "west"; choose one with --series`},
		{text: "series-in-rows.csv", series: "east", want: `series "east", column "Value"`, values: []float64{800, 800, 800, 800, 800, 800, 800, 800}},
		{text: "datadog-reply.json", want: `series "checkout.hits"`, values: checkout[:3]},
	} {
		t.Run(e.text, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + e.text)
			if err != nil {
				t.Fatal(err)
			}
			e.text = string(text)
			e.check(t, time.Date(2027, 4, 20, 14, 0, 0, 0, time.UTC))
		})
	}
}

func TestUnits(t *testing.T) {
	column := func(cells ...string) string { return minutes("Time,x", cells...) }
	checkAll(t, map[string]export{
		"short":              {text: column("900", "2.01 K", "1.5 Mil", "2 Bil"), want: `column "x"`, values: []float64{900, 2010, 1.5e6, 2e9}},
		"throughput":         {text: column("0", "3M ops/s", "1.2B ops/s", "No data"), want: `column "x", in ops/s`, values: []float64{0, 3e6, 1.2e9, gap}},
		"bytes":              {text: column("512 B", "1.5 KiB", "2 MB", "1 GiB"), want: `column "x", in B`, values: []float64{512, 1536, 2e6, 1 << 30}},
		"bits a second":      {text: column("900 b/s", "1.2 kb/s", "3 Mb/s"), want: `column "x", in b/s`, values: []float64{900, 1200, 3e6}},
		"quantities":         {text: column("250m", "2", "470Mi"), want: `column "x"`, values: []float64{0.25, 2, 470 << 20}},
		"percent":            {text: column("45.5%", "100 %"), want: `column "x", in %`, values: []float64{45.5, 100}},
		"m is no prefix":     {text: column("5 msg/s", "1K msg/s"), want: `column "x", in msg/s`, values: []float64{5, 1000}},
		"a decimal comma":    {text: column(`"1,02K req/s"`, "7\u00a0req/s"), want: `column "x", in req/s`, values: []float64{1020, 7}},
		"rescaled times":     {text: column("900 ms", "1.2 s"), want: `line 3: "1.2 s" is in another unit than "900 ms" on line 2; write all values in the metric's own unit; in Grafana, switch off "Formatted data"`},
		"bytes and bits":     {text: column("1 kB", "1 kb"), want: "another unit"},
		"an unknown prefix":  {text: column("900 Hz", "1.2 kHz"), want: "another unit"},
		"a mistyped digit":   {text: column("120", "12O"), want: "another unit"},
		"a doubtful point":   {text: column("930", "1.021"), want: `"1.021" may be 1.021 or 1021`},
		"a plain fraction":   {text: column("2", "1.021"), want: `column "x"`, values: []float64{2, 1.021}},
		"a settled fraction": {text: column("930", "1.021", "1.5"), want: `column "x"`, values: []float64{930, 1.021, 1.5}},
		"a doubtful comma":   {text: column(`"1,020 req/s"`), want: "may be 1020 or 1.02"},
	})
}

func TestNoColumnIsChosenSilently(t *testing.T) {
	const both = `"Checkout", "Pods"; choose one`
	exports := map[string]export{
		"a remark with a number":  {text: minutes("Time,Load,Note", "5,2nd deploy", "6,calm"), want: `column "Load"`, values: []float64{5, 6}},
		"named like a label":      {text: minutes("Time,Query,Pods", "5,7", "5,8"), want: `"Query", "Pods"`},
		"a count of comments":     {text: minutes("Time,Comments,Pods", "5,7", "6,7"), want: `"Comments", "Pods"`},
		"a series with no name":   {text: minutes("Time,,Pods", "5,7", "6,7"), want: `2, "Pods"`},
		"a column with no header": {text: minutes("", "5", "6"), want: "column 2", values: []float64{5, 6}},
		"only gaps":               {text: minutes("Time,Checkout,Pods", "null,7"), column: "Checkout", want: `column "Checkout" has only gaps`},
	}
	for _, cell := range []string{"$640", "R$640", "CHF 640", "rps: 640", "<1 ms", "00:01:20", "1 min 20 s", "0x280", "undefined", ""} {
		exports["beside "+cell] = export{text: minutes("Time,Checkout,Pods", cell+",7", cell+",8"), want: both}
	}
	exports["mostly words"] = export{text: minutes("Time,Checkout,Pods", "down,7", "down,7", "5,8"), want: both}
	checkAll(t, exports)
}

func TestNoSeriesAreMerged(t *testing.T) {
	const several = "several series"
	var unlabelled, newestFirst string
	for _, minute := range []int64{0, 2, 4, 6, 1, 3, 5, 7} {
		unlabelled += fmt.Sprintf("%d,%d\n", start.Unix()+60*minute, 800-minute%2*740)
		newestFirst += fmt.Sprintf("%d,%d\n", start.Unix()-60*minute, 800-minute%2*740)
	}
	staggered, comingAndGoing := "time,n,value\n", "time,n,value\n"
	for i := range int64(12) {
		staggered += fmt.Sprintf("%d,%d,%d\n", start.Unix()+30*i+i/2%2, i%2, 800-i%2*740)
		comingAndGoing += fmt.Sprintf("%d,%d,%d\n", start.Unix()+60*(i/2), i/4+i%2, 800-i%2*740)
	}
	inTurns := func(name, a, b string) string {
		return minutes("time,"+name+",value", slices.Repeat([]string{a + ",800", b + ",60"}, 4)...)
	}
	hosts := minutes("time,query,group,value", "hits,host:a,1", "hits,host:ab,2", "errors,host:a,3")
	checkAll(t, map[string]export{
		"under any header":         {text: minutes("time,region,hits", "EU,800", "NA,60", "EU,800", "NA,60"), want: `"EU", "NA"`},
		"one after the other":      {text: minutes("time,dc,hits", "east,800", "east,800", "west,60", "west,60"), want: several},
		"numbers under a name":     {text: minutes("time,shard,hits", "0,800", "1,60"), want: `"0", "1"`},
		"numbers at one time":      {text: "time,n,value\n1805029200,1,800\n1805029200,2,60\n1805029260,1,800\n1805029260,2,60\n", want: `"1", "2"`},
		"numbers within a minute":  {text: staggered, want: `"0", "1"`},
		"numbers that come and go": {text: comingAndGoing, want: `"0", "1", "2", "3"`},
		"one with no label":        {text: "time,dc,hits\n1805029200,,800\n1805029200,west,60\n", want: several},
		"no labels":                {text: unlabelled, want: `line 5: the times start again`},
		"no labels, newest first":  {text: newestFirst, want: `line 5: the times start again`},
		"zones":                    {text: inTurns("Zone", "1a", "1b"), want: `"1a", "1b"`},
		"tenants":                  {text: inTurns("tenant_id", "17", "18"), want: `"17", "18"`},
		"a word and no label":      {text: inTurns("dc", "", "west"), want: several},
		"a word and a number":      {text: inTurns("version", "canary", "2"), want: several},
		"true and false in turns":  {text: inTurns("canary", "true", "false"), want: several},
		"a count is no label":      {text: inTurns("pods", "7", "8"), want: `column "value"`, values: slices.Repeat([]float64{800, 60}, 4)},
		"a calendar is no label":   {text: minutes("time,value,dow,weekend", "1,Friday,False", "2,Friday,False", "3,Sat,True"), want: `column "value"`, values: []float64{1, 2, 3}},
		"two tables":               {text: minutes("Time,east", "800") + "\n\n" + minutes("Time,west", "60"), want: "line 4: a second table"},
		"chosen by a word":         {text: hosts, series: "hits host:a", want: `series "hits host:a", column "value"`, values: []float64{1}},
		"chosen too loosely":       {text: hosts, series: "host:a", want: `several series: "errors host:a", "hits host:a";`},
		"chosen wrongly":           {text: hosts, series: "host:c", want: `no series "host:c", only "errors host:a"`},
		"chosen from columns":      {text: minutes("time,hits", "1"), series: "hits", want: "choose a column with --column"},
		"remarks are no labels":    {text: minutes("time,hits,event,day", "1,deploy,Sun", "2,,Sun", "3,deploy,Mon"), want: `column "hits"`, values: []float64{1, 2, 3}},
	})
}

func TestSeriesSideBySide(t *testing.T) {
	const v2 = `{"data":{"attributes":{"series":[{"query_index":0},{"query_index":1}],"values":[[1,null,2,null,3,null,4],[7,7,7,7,7,7,7]],` +
		`"times":[1805029200000,1805029260000,1805029320000,1805029380000,1805029440000,1805029500000,1805029560000]}}}`
	held := []float64{1, 1, 2, 2, 3, 3, 4, 4}
	checkAll(t, map[string]export{
		"a coarser column":     {text: minutes("Time,x,Pods", "1,7", ",7", "2,7", ",7", "3,7", ",7", "4,7"), column: "x", want: `column "x"`, values: held},
		"a coarser query":      {text: v2, series: "query1", want: `series "query1"`, values: held},
		"true gaps":            {text: minutes("Time,x,Pods", "1,7", ",7", "2,7", "3,7", ",7", ",7", "4,7"), column: "x", want: `column "x"`, values: []float64{1, gap, 2, 3, gap, gap, 4}},
		"gaps in one series":   {text: minutes("Time,x", "1", "", "2", "", "3", "", "4"), want: `column "x"`, values: []float64{1, gap, 2, gap, 3, gap, 4}},
		"the same times twice": {text: minutes("Time,a,Time,b", "1,2027-03-14 13:00:00,2"), column: "b", want: `column "b"`, values: []float64{2}},
		"times of its own":     {text: minutes("Time,a,Time,b", "1,2027-03-14 15:00:00,2"), column: "b", want: "line 2: columns 1 and 3 hold different times"},
	})
}

func TestSamplesWithinASecond(t *testing.T) {
	thrice := func(moment string) string {
		return fmt.Sprintf("time,x\n%s,3\n%[1]s,3\n%[1]s,undefined\n%[1]s,9\n", moment)
	}
	exports := map[string]export{
		"beside other rows": {text: thrice("2027-03-14 13:00:10") + "2027-03-14 13:00:11,1\n", want: `column "x"`, values: []float64{4}},
		"beside a count":    {text: "time,x,pods\n1805029200,1,7\n1805029200,3,8\n1805029260,5,8\n1805029260,7,9\n", column: "x", want: `column "x"`, values: []float64{2, 6}},
	}
	for _, moment := range []string{"2027-03-14 13:00:10", "2027-03-14T14:00:10+01:00", "3/14/27 1:00 PM", "1805029200"} {
		exports[moment] = export{text: thrice(moment), want: `column "x"`, values: []float64{5}}
	}
	for _, moment := range []string{"2027-03-14T13:00:10.250Z", "2027-03-14T14:00:10.250+01:00", "1805029200000", "2027-03-14"} {
		exports[moment] = export{text: thrice(moment), want: "has the value 9 here and 3 on line 2"}
	}
	checkAll(t, exports)
}

func TestReplies(t *testing.T) {
	const (
		points     = `[[1805029200000.0,5.5],[1805029260000,null],[1.80502932E12,7]]`
		v1Series   = `{"metric":"hits","scope":"host:a","expression":"sum:hits{host:a}","interval":2,"unit":[{"name":"hit"},null],"pointlist":` + points + `}`
		v1         = `{"status":"ok","message":"","values":[],"times":[],"series":[` + v1Series + `]}`
		v2         = `{"errors":"","data":{"type":"timeseries_response","attributes":{"series":[{"group_tags":["host:a"],"query_index":0},{"group_tags":[],"query_index":1}],"times":[1805029200000,1805029260000,1805029320000],"values":[[5.5,null,7],[1,2,3]]}}}`
		promSeries = `[{"metric":{"job":"web","__name__":"hits"},"values":[[1805029200,"5.5"],[1805029260.25,"+Inf"],[1805029320,"7"]]},{"metric":{"job":"web-2"},"values":[[1805029200,"NaN"]]}]`
		prometheus = `{"status":"success","data":{"resultType":"matrix","result":` + promSeries + `}}`
		later      = `{"series":[{"expression":"sum:hits{host:a}","pointlist":[[1805029320000,7],[1805029380000,8]]}]}`
	)
	values := []float64{5.5, gap, 7}
	checkAll(t, map[string]export{
		"v1":                    {text: "\ufeff\r\n" + v1, want: `series "sum:hits{host:a}"`, values: values},
		"v1 in two parts":       {text: v1 + "\n" + later, want: `series "sum:hits{host:a}"`, values: append(values, 8)},
		"a list of replies":     {text: "[" + v1 + "," + later + "]", want: `series "sum:hits{host:a}"`, values: append(values, 8)},
		"in a code block":       {text: "```json\n// saved today\n" + v1 + "\n```\n", want: `series "sum:hits{host:a}"`, values: values},
		"after curl's headers":  {text: "HTTP/2 200\r\ncontent-type: application/json\r\n\r\n" + v1, want: `series "sum:hits{host:a}"`, values: values},
		"one series":            {text: v1Series, want: `series "sum:hits{host:a}"`, values: values},
		"only points":           {text: points, want: `series "{}"`, values: values},
		"equal names":           {text: `{"series":[` + v1Series + "," + v1Series + `]}`, want: `"sum:hits{host:a}", "sum:hits{host:a} (2)"`},
		"v2":                    {text: v2, want: `several series: "query1{host:a}", "query2"; choose one with --series`},
		"v2, chosen":            {text: v2, series: "host:a", want: `series "query1{host:a}"`, values: values},
		"Prometheus":            {text: prometheus, want: `several series: 'hits{job="web"}', '{job="web-2"}'`},
		"Prometheus, chosen":    {text: prometheus, series: "web", want: `series 'hits{job="web"}'`, values: values},
		"promtool":              {text: promSeries, series: "hits", want: `series 'hits{job="web"}'`, values: values},
		"a CSV header":          {text: minutes(`{job="web"},x`, "1"), want: `column "x"`, values: []float64{1}},
		"a failure":             {text: `{"status":"error","errorType":"bad_data","error":"parse error"}`, want: `failed with "parse error"`},
		"a partial failure":     {text: strings.Replace(v2, `"errors":""`, `"errors":"timeout"`, 1), want: `failed with "timeout"`},
		"a failure with points": {text: strings.Replace(v1, `"ok","message":""`, `"error","message":"timeout"`, 1), want: `failed with "timeout"`},
		"groups of one query":   {text: `{"series":[{"expression":"hits by {dc}","scope":"dc:a","pointlist":` + points + `}]}`, want: `series "hits by {dc} dc:a"`, values: values},
		"countless objects":     {text: "[" + strings.Repeat("{},", maxObjects) + "{}]", want: "over the limit of 100000 objects"},
		"countless nulls":       {text: `{"series":[` + strings.Repeat("null,", maxObjects) + v1Series + "]}", want: "JSON of another kind"},
		"countless numbers":     {text: "[[" + strings.Repeat("1,", 3*maxLines+1) + "1]]", want: "over the limit of 2000000 points"},
		"an instant query":      {text: `{"data":{"resultType":"vector","result":[{"metric":{},"value":[1805029200,"1"]}]}}`, want: "for one moment"},
		"a scalar query":        {text: `{"data":{"attributes":{"columns":[]}}}`, want: "for one moment"},
		"no series":             {text: `{"status":"ok","series":[]}`, want: "JSON with no points"},
		"a dashboard":           {text: `{"title":"web","panels":[]}`, want: "JSON of another kind"},
		"cut short":             {text: v1[:90], want: "damaged or cut short"},
		"lists that differ":     {text: strings.Replace(v2, "[1,2,3]", "[1]", 1), want: "differ in length"},
		"a negative value":      {text: strings.Replace(v1, ",7]", ",-7]", 1), want: `point 3: "-7" is negative`},
		"a point with no time":  {text: `[[null,1]]`, want: "point 1: it is not an epoch time"},
		"deep nesting":          {text: strings.Repeat("[", 1e5), want: "exceeded max depth"},
	})
}

func TestAReplysWarningsAreKept(t *testing.T) {
	const data = `"data":{"resultType":"matrix","result":[{"metric":{},"values":[[1805029200,"1"]]}]}}`
	for warnings, want := range map[string]string{`[]`: "", `["partial response"]`: `["partial response"]`} {
		if table, err := Read(strings.NewReader(`{"warnings":`+warnings+","+data), Options{}); err != nil || table.Warnings != want {
			t.Errorf("%s: got %+v and the error %v", warnings, table, err)
		}
	}
}

func TestRecordedReplies(t *testing.T) {
	refused := map[string]string{"v1-200-status-error": "Invalid query input", "v1-403": "Forbidden", "v1-429": "Too many requests", "v2/400": "validation failed", "v2/empty": "no points"}
	for _, path := range append(shareddata.Glob(t, "recordings/v1-*.json"), shareddata.Glob(t, "recordings/v2/*.json")...) {
		var recording struct{ Body json.RawMessage }
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &recording)
		}
		if err != nil {
			t.Fatal(err)
		}
		_, name, _ := strings.Cut(strings.TrimSuffix(path, ".json"), "recordings/")
		_, err = read(string(recording.Body), Options{})
		if want := refused[name]; (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got the error %v, want %q", name, err, want)
		}
	}
}
