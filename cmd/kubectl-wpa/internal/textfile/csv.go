package textfile

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
)

// CSV is a dialect in which rows differ in length, and # starts a comment.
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

// Pasting columns leaves a byte-order mark inside a line, and Windows' copy ends a file with ^Z.
var strayMarks = strings.NewReplacer("\ufeff", "", "\x1a", "")

// Rows splits text from Read. It ends with the first error.
func (c CSV) Rows(text string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		reader := csv.NewReader(strings.NewReader(strayMarks.Replace(text)))
		reader.Comma, reader.Comment, reader.FieldsPerRecord, reader.LazyQuotes = c.Separator, '#', -1, c.LazyQuotes
		reader.TrimLeadingSpace = c.Separator != '\t' // it would swallow an empty cell's tab
		for {
			cells, err := reader.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Row{}, err)
				}
				return
			}
			if line, _ := reader.FieldPos(0); !yield(Row{line, cells}, nil) {
				return
			}
		}
	}
}
