package dryrun

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes holds 10,000 WPAs with the longest names that Kubernetes allows.
const maxFileBytes = 4 << 20

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// No name can hold a separator, so a file's is the one next to its first mode.
	besideMode = regexp.MustCompile(`(?im)^[^#\n]*?(?:([,;\t|])[ "]*(?:enabled|disabled|true|false)\b|\b(?:enabled|disabled|true|false)[ "]*([,;\t|]))`)
)

// row is a line with something on it. Its cells are trimmed, and the last is not empty.
type row struct {
	line  int
	cells []string
}

// readRows reads CSV as shells and spreadsheets save it.
func readRows(input io.Reader) ([]row, error) {
	// PowerShell's > writes UTF-16, and Excel puts a mark before UTF-8.
	decoded := transform.NewReader(input, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	content, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; revert it in parts", maxFileBytes>>20)
	}
	text := lineEnds.Replace(string(content))
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text; save it as CSV in UTF-8")
	}

	reader := csv.NewReader(strings.NewReader(text))
	if match := besideMode.FindStringSubmatch(text); match != nil {
		reader.Comma = rune((match[1] + match[2])[0])
	}
	reader.Comment = '#'
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = reader.Comma != '\t' // it would swallow an empty cell's tab

	var rows []row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		excelHint := line == 1 && strings.HasPrefix(cells[0], "sep=")
		if cells = trim(cells); len(cells) > 0 && !excelHint {
			rows = append(rows, row{line: line, cells: cells})
		}
	}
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
