package trace

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

var (
	start = time.Date(2027, 3, 14, 13, 0, 0, 0, time.UTC) // 1805029200
	gap   = math.NaN()
)

func readColumn(text, name string, options Options) (timeseries.Series, Reading, error) {
	table, err := Read(strings.NewReader(text), options)
	if err != nil {
		return timeseries.Series{}, Reading{}, err
	}
	column, err := table.OnlyColumn([]string{"value", "demand"}, "replicas", "--column")
	if name != "" {
		column, err = table.Column(name)
	}
	if err != nil {
		return timeseries.Series{}, Reading{}, err
	}
	return table.Series(column)
}

func read(text string, options Options) (timeseries.Series, error) {
	series, _, err := readColumn(text, "", options)
	return series, err
}

func expect(t *testing.T, text string, options Options, want timeseries.Series) {
	t.Helper()
	got, err := read(text, options)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const a, b = "2027-03-14T13:00:00Z", "2027-03-14T13:01:00Z"
	const clean = "timestamp,value\n" + a + ",1234.5\n" + b + ",7\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                 clean,
		"no header":             a + ",1234.5\n" + b + ",7",
		"mark and CRLF":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 with tabs":      utf16,
		"decimal commas":        "sep=;\nZeit;Wert\n" + a + ";1.234,5\n" + b + ";7\n",
		"epochs, decimal comma": "1805029200;1234,5\n1805029260;7\n",
		"quoted thousands":      a + `,"1,234.5"` + "\n" + b + ",7\n",
		"spaced thousands":      a + ";1\u202f234,5\n" + b + ";7\n",
		"spaces between":        a + "  1234.5\n" + b + " 7\n",
		"titles and footers":    "The \"web\" export,\nMade,2027-04-01\n\n,\n# a remark\ntime,requests\nUTC,per second\n" + a + ",1234.5\n,\n" + b + ",7\nTotal,1241.5\n",
		"two files joined":      clean + clean,
		"joined with marks":     "\ufeff" + clean + "\ufeff" + clean + "\x1a",
		"joined with quotes":    "\ufeff\"time\",\"load\"\r\n" + a + ",1234.5\r\n\ufeff# part 2\r\n\ufeff\"time\",\"load\"\r\n\ufeff\"" + b + "\",7\r\n",
		"sixty seconds":         "2027-03-14T12:59:60Z,1234.5\n2027-03-14 13:00:60.000 UTC,7\n",
		"unsorted":              "timestamp,value\n" + b + ",7\n" + a + ",1234.5\n",
		"milliseconds":          "1805029200000,1234.5\n1805029260000,7\n",
		"nanoseconds":           "1805029200000000000,1234.5\n1805029260000000000,7\n",
		"offsets":               "2027-03-14T18:30:00+05:30,1234.5\n2027-03-14 08:01:00 -0500 EST,7\n",
		"no zone":               "2027-03-14 13:00,1234.5\n2027/3/14 13:01:00.000,7\n",
		"month first":           "3/14/27 1:00 PM,1234.5\n3/14/27 1:01 PM,7\n",
		"more layouts":          "14-Mar-27 1:00 p.m. GMT+0,1234.5\n20270314T130100Z,7\n",
		"day first":             "14/03/2027 13:00,1234.5\n14.03.2027 13:01,7\n",
		"named months":          `"Mar 14, 2027, 1:00:00 pm UTC",1234.5` + "\n" + `"Sun, 14 Mar 2027 13:01:00 GMT",7` + "\n",
		"date and time apart":   "Time,Date,Load\n13:00,2027-03-14,1234.5\n13:01,2027-03-14,7\n",
		"value first":           "load,when\n1234.5," + a + "\n7," + b + "\n",
		"extra columns":         "id,timestamp,note,value,errors\n1," + a + ",\"two\nlines\",1234.5,0\n2," + b + ",,7,1\n",
		"a data frame's index":  ",time,load\n0," + a + ",1234.5\n1," + b + ",7\n",
		"backtest's own":        "timestamp,demand,replicas\n" + a + ",1234.5,13\n" + b + ",7,13\n",
		"a dashboard's long form": "query,group,time,value\n\"sum:hits{env:prod,app:web}\",*,2027-03-14T13:00:00.000Z,1234.5\n" +
			"\"sum:hits{env:prod,app:web}\",*,2027-03-14T13:01:00.000Z,7\n",
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, text, Options{}, timeseries.Series{Start: start, Values: []float64{1234.5, 7}})
		})
	}
}

func TestAValueAsLargeAsAnEpochStaysAValue(t *testing.T) {
	expect(t, "bytes,time\n1500000000,1805029200\n1600000000,1805029260\n", Options{}, timeseries.Series{Start: start, Values: []float64{15e8, 16e8}})
}

func TestSteps(t *testing.T) {
	for name, test := range map[string]struct {
		seconds []int
		values  []string
		want    []float64
	}{
		"finer rows are averaged":          {[]int{0, 20, 40, 60, 80}, []string{"1", "2", "6", "", "8"}, []float64{3, 8}},
		"a coarser value holds":            {[]int{53, 173, 293}, []string{"1", "2", "3"}, []float64{1, 1, 2, 2, 3, 3}},
		"but not over a missing row":       {[]int{0, 120, 360, 480}, []string{"1", "2", "3", "4"}, []float64{1, 1, 2, 2, gap, gap, 3, 3, 4, 4}},
		"jitter leaves no gap":             {[]int{0, 59, 121, 180}, []string{"1", "3", "5", "7"}, []float64{2, 3, 5, 7}},
		"an empty value is a gap, not a 0": {[]int{0, 60, 120, 180}, []string{"", "0", "NaN", "4"}, []float64{gap, 0, gap, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			text := "time,value\n"
			for i, second := range test.seconds {
				text += fmt.Sprintf("%d,%s\n", start.Unix()+int64(second), test.values[i])
			}
			expect(t, text, Options{}, timeseries.Series{Start: start, Values: test.want})
		})
	}
}

func TestOptionsSettleWhatIsOpen(t *testing.T) {
	const text = "01/02/2027 10:00;1.234\n"
	expect(t, text, Options{Decimal: '.', DateOrder: MonthFirst}, timeseries.Series{Start: time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC), Values: []float64{1.234}})
	expect(t, text, Options{Decimal: ',', DateOrder: DayFirst, Zone: time.FixedZone("", 3600)}, timeseries.Series{Start: time.Date(2027, 2, 1, 9, 0, 0, 0, time.UTC), Values: []float64{1234}})
}

func TestRefusals(t *testing.T) {
	const head = "time,load\n1805029200,5\n"
	for _, test := range []struct{ text, want string }{
		{"", "it is empty"},
		{"time,load\n", "line 1: no row of data"},
		{"time,load\n46460.54,5\n46460.55,5\n", `line 2: "46460.54,5" has no date or epoch`},
		{"time,load\n1805029200,$5\n", `line 2: "1805029200,$5" has a time but no number`},
		{"time,load\n202703141300,5\n", `line 2: "202703141300,5" has no date or epoch`},
		{"PK\x03\x04\x00", "save it as CSV UTF-8"},
		{head + "1805029260,\"1,234\"\n", `line 3: "1,234" may be 1234 or 1.234, and no other row tells; pass --decimal`},
		{"1805029200;1.234\n", `line 1: "1.234" may be 1.234 or 1234`},
		{"1805029200;1,5\n1805029260;2.5\n", `line 2: "2.5" does not have the decimal mark ','`},
		{head + "1805029260,1,5\n", "line 3: it has 3 fields, and the header 2"},
		{head + "1805029260,-1\n", "line 3: \"-1\" is negative"},
		{head + "1805029260,#REF!\n", "line 3: \"#REF!\" is not a number"},
		{head + "1805029260,1e200\n", "line 3: \"1e200\" is over the limit"},
		{head + "1805029260,\"6\n1805029320,7\n", "line 3: a quotation mark"},
		{head + "soon,6\n1805029320,7\n", `line 3: "soon" is not a time`},
		{head + "1805029260,5\n1805029200,6\n", `line 4: "1805029200" has the value 6 here and 5 on line 2`},
		{"group,time,value\nhost:a,1805029200,5\nhost:b,1805029200,6\n", `several series: "host:a", "host:b"`},
		{"time,hits,errors\n1805029200,5,1\n", `line 2: several columns could hold the values: "hits", "errors"; choose one with --column`},
		{"1805029200,5,1\n", "several columns could hold the values: 2, 3"},
		{"time,load\n01/01/2027 23:59,5\n01/02/2027 00:00,5\n", `line 3: "01/02/2027 00:00" may have the day or the month first`},
		{"time,load\n2027-02-30T00:00:00Z,5\n2027-03-01T00:00:00Z,5\n", "line 2: \"2027-02-30T00:00:00Z\" is not a time"},
		{"2027-03-01 25:00,5\n", "is no time of day"},
		{"2027-03-01 10:00 CST,5\n", `"CST", which is no certain zone`},
		{head + "2027-03-14 13:01,6\n", "line 3: \"2027-03-14 13:01\" has no zone, but line 2 has one"},
		{head + "1905029200,6\n", "over the limit of 400 days"},
		{head + "1805629200,6\n", "hours apart, over the limit of 24"},
		{head + strings.Repeat("1,", maxColumns), "line 3: it has 257 fields"},
		{head + strings.Repeat("9", maxLineBytes+1), `the line that starts "99999999999999999999" is over the limit of 64 KiB`},
		{strings.Repeat("\n", maxLines) + head, "over the limit of 2000000 lines"},
	} {
		if _, err := read(test.text, Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want an error with %q", test.text, err, test.want)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(endless{}, Options{}); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestTimesAlignsByTheClock(t *testing.T) {
	got := timeseries.Series{Start: start, Values: []float64{1, 2, 3, 4}}.Times(timeseries.Series{Start: start.Add(time.Minute), Values: []float64{10, 20}}).Trimmed()
	if diff := cmp.Diff(timeseries.Series{Start: start.Add(time.Minute), Values: []float64{20, 60}}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("title\ntime;value\n14.03.2027 13:00;1,5\n14.03.2027 13:05;\n")
	f.Add("Date,Time,x\n3/14/27,1:00 PM,\"1,234.5\"\n")
	f.Add("1805029200,5\n1805029260000,6e3\n")
	f.Add("Series;Time;Value\na;1805029200;1.5K req/s\na;1805029200;undefined\n")
	f.Add(`{"series":[{"metric":"a","pointlist":[[1805029200000.0,1],[1805029260000,null]]}]}`)
	f.Add(`{"data":{"attributes":{"series":[{}],"times":[1805029200000],"values":[[1]]}}}`)
	f.Add(`{"data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[[1805029200,"1"]]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		series, err := read(text, Options{})
		if err != nil {
			return
		}
		for _, value := range series.Values {
			if value < 0 || math.IsInf(value, 0) {
				t.Fatalf("read the value %v", value)
			}
		}
		if series.Known() == 0 || series.Start.Second() != 0 {
			t.Fatalf("read %d values from %s", series.Known(), series.Start)
		}
	})
}
