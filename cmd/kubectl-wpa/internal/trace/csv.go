package trace

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// The limits of a CSV file.
const (
	maxBytes     = 64 << 20
	maxLineBytes = 64 << 10
	maxLines     = 2_000_000
	maxColumns   = 256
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
}

// Table is a CSV file of times and values.
type Table struct {
	// ZoneAssumed is true if times with no zone were taken for UTC.
	ZoneAssumed bool

	options   Options
	separator rune
	header    []string
	rows      []row // in order of time
	// timeColumn may hold only the date, and then clockColumn is another.
	timeColumn, clockColumn int
}

type row struct {
	textfile.Row
	time time.Time
}

func (r row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// ReadCSV reads a file as people and spreadsheets save it, and refuses one that
// can be read in two ways.
func ReadCSV(r io.Reader, options Options) (*Table, error) {
	text, err := textfile.Read(r, maxBytes, shorten)
	if err != nil {
		return nil, err
	}
	// Before the split, which takes some fifty bytes for each field of a line.
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > maxLineBytes {
			return nil, fmt.Errorf("the line that starts %.20q is over the limit of %d KiB; %s", line, maxLineBytes>>10, wantedRows)
		}
	}
	t := &Table{options: options, separator: findSeparator(text)}
	rows, err := split(text, t.separator)
	if err != nil {
		return nil, err
	}
	if err := t.findBody(rows); err != nil {
		return nil, err
	}
	if err := t.readTimes(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(t.rows, func(a, b row) int { return a.time.Compare(b.time) })
	if first, last := t.rows[0], t.rows[len(t.rows)-1]; last.time.Sub(first.time) > MaxSpan {
		return nil, fmt.Errorf("line %d is at %s and line %d at %s, over the limit of %d days; correct the stray time, or cut the file",
			first.Line, first.time.Format(time.RFC3339), last.Line, last.time.Format(time.RFC3339), MaxSpan/(24*time.Hour))
	}
	return t, nil
}
