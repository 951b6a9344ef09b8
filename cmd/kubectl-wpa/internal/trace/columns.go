package trace

import (
	"fmt"
	"regexp"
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
	if rest := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return strings.EqualFold(t.name(c), other) && other != "" }); len(rest) > 0 {
		columns = rest
	}
	if len(columns) != 1 {
		return 0, t.rows[0].Errorf("several columns could hold the values: %s; choose one with %s", t.describe(columns), flag)
	}
	return columns[0], nil
}

// ColumnsBeside lists the columns of numbers other than the named ones. It is empty if there are none.
func (t *Table) ColumnsBeside(names ...string) string {
	return t.describe(slices.DeleteFunc(t.numeric(), func(column int) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			named, err := t.Column(name)
			return t.isReply || (err == nil && named == column)
		})
	}))
}

func (t *Table) width() (width int) {
	for _, r := range t.rows {
		width = max(width, len(r.Cells))
	}
	return width
}

// name is empty for a column that the header does not name.
func (t *Table) name(column int) string {
	if column < len(t.header) {
		return t.header[column]
	}
	return ""
}

func (t *Table) holdsTimes(column int) bool { return column == t.timeColumn || column == t.clockColumn }

// startsAsNumber also takes what cannot be read, such as "$5", "CHF 5" and "<1 ms".
var startsAsNumber = regexp.MustCompile(`^(?:[^\pL\d]{0,3}\d|\pL{1,4}(?:\p{Sc}|:? )\d[\d.,]*(?:$| ?[KMB]))`)

// numeric lists the columns that may be meant as values. It includes those that cannot be
// read or have only gaps, because leaving one out would choose its neighbour silently.
func (t *Table) numeric() []int {
	var likely, unlikely []int
	for column := range t.width() {
		has := func(test func(cell string) bool) bool {
			return slices.ContainsFunc(t.rows, func(r row) bool { return test(r.cell(column)) })
		}
		switch name := t.name(column); {
		case t.holdsTimes(column):
		case has(func(cell string) bool { return startsAsNumber.MatchString(cell) && !looksLikeDate(cell) }):
			// Labels that differ make the user choose a series. One that never does may be a steady demand.
			isLabel := namesLabel.MatchString(name) && has(func(cell string) bool { return cell != t.rows[0].cell(column) })
			// A data frame's index is first, and has no name.
			if isIndex := column == 0 && t.header != nil && name == ""; isIndex || isLabel || namesRemark.MatchString(name) && has(isWord) {
				unlikely = append(unlikely, column)
			} else {
				likely = append(likely, column)
			}
		case name != "" && !namesLabel.MatchString(name) && !namesRemark.MatchString(name) && !has(func(cell string) bool { return !isMissing(cell) }):
			likely = append(likely, column)
		}
	}
	if len(likely) == 0 {
		return unlikely
	}
	return likely
}

func (t *Table) describe(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		if names[i] = strconv.Itoa(column + 1); t.name(column) != "" {
			names[i] = quote(t.name(column))
		}
	}
	return list(names)
}

// quote leaves the quotation marks inside a Prometheus series' name as they are, so that it can be copied.
func quote(name string) string {
	if strings.Contains(name, `"`) {
		return fmt.Sprintf("'%.200s'", name)
	}
	return fmt.Sprintf(`"%.200s"`, name)
}

func list(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
