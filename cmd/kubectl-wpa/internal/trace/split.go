package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

func readText(r io.Reader) (string, error) {
	switch text, err := textfile.Read(r, maxBytes); {
	case errors.Is(err, textfile.ErrTooLarge):
		return "", fmt.Errorf("it is over the limit of %d MiB; export a shorter span, or one row a minute", maxBytes>>20)
	case errors.Is(err, textfile.ErrNotText):
		return "", errors.New("it is not text in UTF-8, nor in UTF-16 with a byte-order mark; save it as CSV UTF-8")
	case err != nil:
		return "", err
	default:
		return text, checkLines(text)
	}
}

func checkLines(text string) error {
	count := 0
	for line := range strings.Lines(text) {
		if count++; count > maxLines {
			return fmt.Errorf("it is over the limit of %d lines; export a shorter span, or one row a minute", maxLines)
		}
		if len(line) > maxLineBytes {
			return fmt.Errorf("line %d: it is over the limit of %d KiB; %s", count, maxLineBytes>>10, wantedRows)
		}
	}
	return nil
}

// findSeparator returns the one that finds the most rows of data near the top.
func findSeparator(text string) rune {
	const sampleBytes = 32 << 10
	best, most := ',', 0
	// In a tie the comma loses, as it may be a decimal one.
	for _, separator := range "\t;|, " {
		rows, _ := split(text[:min(len(text), sampleBytes)], separator)
		found := 0
		for _, r := range rows {
			if isData(r.cells) {
				found++
			}
		}
		// A space also stands inside dates and notes, so it is the last resort.
		if found > most && (separator != ' ' || most == 0) {
			best, most = separator, found
		}
	}
	return best
}

// split leaves out empty rows and comments. After an error it returns the rows before it.
func split(text string, separator rune) ([]row, error) {
	dialect := textfile.CSV{Separator: separator, LazyQuotes: true}
	var rows []row
	for record, err := range dialect.Rows(text) {
		if err != nil {
			return rows, err
		}
		cells := record.Cells
		r := row{line: record.Line, cells: cells}
		if len(cells) > maxColumns {
			return rows, r.errorf("it has %d fields, over the limit of %d; keep only the columns of time and value", len(cells), maxColumns)
		}
		for i, cell := range cells {
			if swallowsRow(cell, separator) {
				return rows, r.errorf("a quotation mark opens a field that runs on into the next rows; close it or remove it")
			}
			cells[i] = strings.TrimSpace(cell)
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

func swallowsRow(cell string, separator rune) bool {
	_, rest, broken := strings.Cut(cell, "\n")
	if !broken {
		return false
	}
	next, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	return len(cell) > maxLineBytes || isData(strings.SplitN(next, string(separator), maxColumns))
}
