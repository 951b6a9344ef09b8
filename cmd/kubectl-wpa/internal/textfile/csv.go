package textfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// CSV is a dialect in which rows may differ in length, and # starts a comment.
type CSV struct {
	Separator rune
	// LazyQuotes lets a quotation mark stand anywhere, as in a title.
	LazyQuotes bool
}

// Row is a record, and the line where it starts.
type Row struct {
	Line  int
	Cells []string
}

// Errorf returns an error that names the row's line.
func (r Row) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", r.Line, fmt.Errorf(format, args...))
}

// encoding/csv does not end a line at a lone CR, which Excel for Mac writes. Joined
// files keep their byte-order marks, and Windows' copy ends a file with ^Z.
var plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "")

// Rows yields the rows that are not empty, with their cells trimmed. It ends with the first error.
func (c CSV) Rows(text string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		reader := csv.NewReader(strings.NewReader(plainLines.Replace(text)))
		reader.Comma, reader.Comment, reader.FieldsPerRecord, reader.LazyQuotes = c.Separator, '#', -1, c.LazyQuotes
		reader.TrimLeadingSpace = c.Separator != '\t' // it would swallow an empty cell's tab
		for {
			row, err := readRow(reader)
			if err == nil && strings.Join(row.Cells, "") == "" {
				continue
			}
			if errors.Is(err, io.EOF) || !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func readRow(reader *csv.Reader) (row Row, err error) {
	if row.Cells, err = reader.Read(); err != nil {
		return row, err
	}
	row.Line, _ = reader.FieldPos(0)
	for i, cell := range row.Cells {
		if strings.ContainsRune(cell, 0) {
			return row, row.Errorf("it is not text in UTF-8, nor in UTF-16 with a byte-order mark; save it as CSV UTF-8")
		}
		row.Cells[i] = strings.TrimSpace(cell)
	}
	return row, nil
}
