package datadog

import (
	"net/http"
	"testing"
	"time"
)

func TestSkewFollowsTheDateHeader(t *testing.T) {
	sent := time.Date(2027, 3, 1, 12, 0, 0, 400e6, time.UTC)
	date := func(ahead time.Duration) string { return sent.Add(ahead).Format(http.TimeFormat) }
	var s skew
	for _, c := range []struct {
		name, date string
		took, want time.Duration
	}{
		{"clocks that agree", date(0), 0, 0},
		{"a slow reply is no skew", date(9 * time.Second), 9 * time.Second, 0},
		{"a minute ahead", date(time.Minute), 0, time.Minute},
		{"a second more or less changes nothing", date(61 * time.Second), 0, time.Minute},
		{"nor does a reply without a date", "", 0, time.Minute},
		{"behind", date(-400 * time.Second), 0, -400 * time.Second},
		{"mended", date(time.Second), 0, 0},
	} {
		if got := s.observe(t.Context(), http.Header{"Date": {c.date}}, sent, sent.Add(c.took)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
