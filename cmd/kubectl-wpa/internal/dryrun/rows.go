package dryrun

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// maxFileBytes holds 10,000 WPAs with the longest names that Kubernetes allows, in UTF-16.
const maxFileBytes = 8 << 20

// No name can hold a separator, so a file's is the one next to its first mode.
var besideMode = regexp.MustCompile(`(?im)^[^#\n]*?(?:([,;\t|])[ "]*(?:enabled|disabled|true|false)\b|\b(?:enabled|disabled|true|false)[ "]*([,;\t|]))`)

// row is a line with something on it. Its cells are trimmed, and the last is not empty.
type row struct {
	line  int
	cells []string
}

// readRows reads CSV as shells and spreadsheets save it.
func readRows(input io.Reader) ([]row, error) {
	text, err := textfile.Read(input, maxFileBytes)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; revert it in parts", maxFileBytes>>20)
	case errors.Is(err, textfile.ErrNotText):
		return nil, errors.New("it is not text; save it as CSV in UTF-8")
	case err != nil:
		return nil, err
	}

	dialect := textfile.CSV{Separator: ','}
	if match := besideMode.FindStringSubmatch(text); match != nil {
		dialect.Separator = rune((match[1] + match[2])[0])
	}
	var rows []row
	for record, err := range dialect.Rows(text) {
		if err != nil {
			return nil, err
		}
		excelHint := record.Line == 1 && strings.HasPrefix(record.Cells[0], "sep=")
		if cells := trim(record.Cells); len(cells) > 0 && !excelHint {
			rows = append(rows, row{line: record.Line, cells: cells})
		}
	}
	return rows, nil
}

func trim(cells []string) []string {
	filled := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			filled = i + 1
		}
	}
	return cells[:filled]
}
