package shareddata

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Trace reads a demand trace minute by minute. Its rows are a header and then
// "timestamp,value", in order of time. A value holds for the time between the
// first two rows, and minutes that no row covers are NaN.
func Trace(t testing.TB, path string) timeseries.Series {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	minuteOf := func(row []string) time.Time {
		moment, err := time.Parse(time.RFC3339, row[0])
		if err != nil {
			t.Fatal(err)
		}
		return moment.Truncate(time.Minute)
	}
	series := timeseries.Series{Start: minuteOf(rows[1])}
	step := int(minuteOf(rows[2]).Sub(series.Start) / time.Minute)
	for _, row := range rows[1:] {
		value, err := strconv.ParseFloat(cmp.Or(row[1], "NaN"), 64)
		if err != nil {
			t.Fatal(err)
		}
		for series.Time(len(series.Values)).Before(minuteOf(row)) {
			series.Values = append(series.Values, math.NaN())
		}
		series.Values = append(series.Values, slices.Repeat([]float64{value}, step)...)
	}
	return series
}
