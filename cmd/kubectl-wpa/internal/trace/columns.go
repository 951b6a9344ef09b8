package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Has reports whether the header names a column.
func (t *Table) Has(name string) bool { return len(t.named(name)) > 0 }

func (t *Table) named(name string) (columns []int) {
	for column, written := range t.header {
		if strings.EqualFold(written, name) {
			columns = append(columns, column)
		}
	}
	return columns
}

// Column finds a column by its name, or by its position from 1.
func (t *Table) Column(name string) (int, error) {
	columns := t.named(name)
	if position, err := strconv.Atoi(name); err == nil && len(columns) == 0 && position >= 1 && position <= t.width() {
		columns = []int{position - 1}
	}
	switch {
	case len(columns) == 0:
		return 0, fmt.Errorf("it has no column %.40q; those with numbers are %s", name, t.describe(t.numeric()))
	case len(columns) > 1:
		return 0, fmt.Errorf("columns %d and %d are both named %.40q; give the position of one", columns[0]+1, columns[1]+1, name)
	case columns[0] == t.timeColumn:
		return 0, fmt.Errorf("column %.40q holds the times; those with numbers are %s", name, t.describe(t.numeric()))
	}
	return columns[0], nil
}

// OnlyColumn finds the column that has one of the usual names, or else the one
// column of numbers. The column named other does not count beside another.
func (t *Table) OnlyColumn(usual []string, other, flag string) (int, error) {
	var columns []int
	for _, name := range usual {
		columns = append(columns, t.named(name)...)
	}
	if len(columns) == 0 {
		columns = t.numeric()
	}
	// A header leaves a data frame's index unnamed.
	for _, name := range []string{"", other} {
		if rest := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return slices.Contains(t.named(name), c) }); len(rest) > 0 {
			columns = rest
		}
	}
	if len(columns) != 1 {
		return 0, t.rows[0].Errorf("several columns hold numbers: %s; choose one with %s", t.describe(columns), flag)
	}
	return columns[0], nil
}

func (t *Table) width() (width int) {
	for _, r := range t.rows {
		width = max(width, len(r.Cells))
	}
	return width
}

// numeric lists the columns with more numbers than words, or failing those, with any number.
func (t *Table) numeric() []int {
	var mostly, partly []int
	for column := range t.width() {
		if column == t.timeColumn || column == t.clockColumn {
			continue
		}
		const enough = 100
		numbers, words := 0, 0
		for _, r := range t.rows {
			if cell := r.cell(column); looksLikeNumber(cell) {
				numbers++
			} else if !isMissing(cell) {
				words++
			}
			if numbers+words == enough {
				break
			}
		}
		if numbers > words {
			mostly = append(mostly, column)
		} else if numbers > 0 {
			partly = append(partly, column)
		}
	}
	if len(mostly) == 0 {
		return partly
	}
	return mostly
}

func (t *Table) describe(columns []int) string {
	const most = 8
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		if column < len(t.header) && t.header[column] != "" {
			names = append(names, fmt.Sprintf("%.60q", t.header[column]))
		} else {
			names = append(names, strconv.Itoa(column+1))
		}
	}
	if len(columns) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}
