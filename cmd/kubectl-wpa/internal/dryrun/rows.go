package dryrun

import (
	"io"
	"regexp"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// maxFileBytes holds 10,000 WPAs with the longest names that Kubernetes allows, in UTF-16.
const maxFileBytes = 8 << 20

// No name can hold a separator, so a file's is the one next to its first mode.
var besideMode = regexp.MustCompile(`(?i)(?:^|[\r\n])[^#\r\n]*?(?:([,;\t|])[ "]*(?:enabled|disabled|true|false)\b|\b(?:enabled|disabled|true|false)[ "]*([,;\t|]))`)

// readRows reads CSV as shells and spreadsheets save it. No row ends in an empty cell.
func readRows(input io.Reader) (rows []textfile.Row, err error) {
	text, err := textfile.Read(input, maxFileBytes, "revert it in parts")
	if err != nil {
		return nil, err
	}
	dialect := textfile.CSV{Separator: ','}
	if match := besideMode.FindStringSubmatch(text); match != nil {
		dialect.Separator = rune((match[1] + match[2])[0])
	}
	for row, err := range dialect.Rows(text) {
		if err != nil {
			return nil, err
		}
		for row.Cells[len(row.Cells)-1] == "" {
			row.Cells = row.Cells[:len(row.Cells)-1]
		}
		if excelHint := row.Line == 1 && strings.HasPrefix(row.Cells[0], "sep="); !excelHint {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
