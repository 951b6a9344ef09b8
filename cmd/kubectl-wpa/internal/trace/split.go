package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// findSeparator returns the one that finds the most rows of data near the top.
func findSeparator(text string) rune {
	const sampleBytes = 32 << 10
	best, most := ',', 0
	// In a tie the comma loses, as it may be a decimal one.
	for _, separator := range "\t;|, " {
		rows, _ := split(text[:min(len(text), sampleBytes)], separator)
		found := 0
		for _, r := range rows {
			if isData(r.Cells) {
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

// split applies the limits on rows. After an error it returns the rows before it.
func split(text string, separator rune) ([]row, error) {
	dialect := textfile.CSV{Separator: separator, LazyQuotes: true}
	var rows []row
	for r, err := range dialect.Rows(text) {
		switch {
		case err != nil:
			return rows, err
		case r.Line > maxLines:
			return rows, fmt.Errorf("it is over the limit of %d lines; %s", maxLines, shorten)
		case slices.ContainsFunc(r.Cells, func(cell string) bool { return swallowsRow(cell, separator) }):
			return rows, r.Errorf("a quotation mark opens a field that runs on into the next rows; close it or remove it")
		case len(r.Cells) > maxColumns:
			return rows, r.Errorf("it has %d fields, over the limit of %d; keep only the columns of time and value", len(r.Cells), maxColumns)
		}
		rows = append(rows, row{Row: r})
	}
	return rows, nil
}

// swallowsRow reports whether a quoted cell has run on over a row of data.
func swallowsRow(cell string, separator rune) bool {
	_, rest, broken := strings.Cut(cell, "\n")
	if !broken {
		return false
	}
	next, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	return len(cell) > maxLineBytes || isData(strings.SplitN(next, string(separator), maxColumns))
}
