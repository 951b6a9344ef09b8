// Package trace reads a metric's history from the files that people export.
package trace

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// The limits of a file.
const (
	maxBytes     = 64 << 20
	maxLineBytes = 64 << 10
	maxLines     = 2_000_000
	maxColumns   = 256
	maxObjects   = 100_000 // in JSON
	maxTitleRows = 200
	maxStep      = 24 * time.Hour
	// MaxSpan is from the first time to the last.
	MaxSpan = 400 * 24 * time.Hour
)

const shorten = "export a shorter span, or one row a minute"

// Options resolve what is ambiguous in a file. Errors name them by the flags of kubectl-wpa.
type Options struct {
	// Decimal is '.' or ',', or 0 to go by the file.
	Decimal byte
	// DateOrder is for dates that end in the year; empty to go by the file.
	DateOrder DateOrder
	// Zone is that of times which have none; nil for UTC.
	Zone *time.Location
	// Series chooses one of several series in rows, by its name or a part of it.
	Series string
	// SeriesFlag is the flag that sets Series, if the file has one.
	SeriesFlag string
}

// Table is a file of times and values. A JSON reply has a row for each point.
type Table struct {
	// ZoneAssumed is true if times with no zone were taken for UTC.
	ZoneAssumed bool
	// Warnings are those of a reply, such as that a store did not answer.
	Warnings string

	options Options
	isReply bool
	// sharesTimes is true of a reply that has one list of times for several series.
	sharesTimes bool
	separator   rune
	header      []string
	rows        []row // in order of time
	// timeColumn may hold only the date, and then clockColumn is another.
	timeColumn, clockColumn int
}

type row struct {
	textfile.Row // Line is 0 in a JSON reply
	// index is the row's position in the file, among those of data.
	index int
	time  time.Time
}

func (r row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// place names the row in an error.
func (r row) place() string {
	if r.Line == 0 {
		return fmt.Sprint("point ", r.index+1)
	}
	return fmt.Sprint("line ", r.Line)
}

// Errorf returns an error that names the row.
func (r row) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", r.place(), fmt.Errorf(format, args...))
}

// Read takes CSV as people, spreadsheets and dashboards save it, or a JSON reply
// of Datadog or Prometheus. It refuses a file that can be read in two ways.
func Read(r io.Reader, options Options) (*Table, error) {
	text, err := textfile.Read(r, maxBytes, shorten)
	if err != nil {
		return nil, err
	}
	t := &Table{options: options}
	if replies, found := cutJSON(text); found {
		err = t.readReplies(replies)
	} else {
		err = t.readCSV(text)
	}
	if err != nil {
		return nil, err
	}
	for i := range t.rows {
		t.rows[i].index = i
	}
	if err := t.readTimes(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(t.rows, func(a, b row) int { return a.time.Compare(b.time) })
	if first, last := t.rows[0], t.rows[len(t.rows)-1]; last.time.Sub(first.time) > MaxSpan {
		return nil, fmt.Errorf("%s is at %s and %s at %s, over the limit of %d days; correct the stray time, or cut the file",
			first.place(), first.time.Format(time.RFC3339), last.place(), last.time.Format(time.RFC3339), MaxSpan/(24*time.Hour))
	}
	return t, nil
}

func (t *Table) readCSV(text string) error {
	// Before the split, which takes some fifty bytes for each field of a line.
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > maxLineBytes {
			return fmt.Errorf("the line that starts %.20q is over the limit of %d KiB; %s", line, maxLineBytes>>10, wantedRows)
		}
	}
	t.separator = findSeparator(text)
	rows, err := split(text, t.separator)
	if err != nil {
		return err
	}
	return t.findBody(rows)
}
