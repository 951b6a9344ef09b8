package scalehistory

import (
	"slices"
	"strconv"
	"strings"
)

// An autoscaler's scales differ in little but their numbers. So lines of text are
// stored as templates, in which a slot stands for each number, and a column of
// numbers for each slot. That gzips to a fraction of what the lines themselves do.
//
// The first line gives each row's template by index. Each template follows, with a
// line for each of its slots: the number in every row, or one number for all rows,
// or =N for the same as its column N.
const slot = "\x00" // JSON escapes this, tabs and line ends

type table struct {
	template string
	columns  [][]string
}

func toColumns(lines []string) string {
	var tables []*table
	indexes, order := map[string]int{}, make([]string, len(lines))
	for row, line := range lines {
		template, numbers := splitNumbers(line)
		index, known := indexes[template]
		if !known {
			index, indexes[template] = len(tables), len(tables)
			tables = append(tables, &table{template, make([][]string, len(numbers))})
		}
		order[row] = strconv.Itoa(index)
		for i, number := range numbers {
			tables[index].columns[i] = append(tables[index].columns[i], number)
		}
	}

	out := []string{strings.Join(order, " ")}
	for _, t := range tables {
		out = append(out, t.template)
		first := map[string]int{}
		for i, column := range t.columns {
			text := strings.Join(column, " ")
			switch earlier, repeated := first[text]; {
			case !slices.ContainsFunc(column, func(number string) bool { return number != column[0] }):
				text = column[0]
			case repeated:
				text = "=" + strconv.Itoa(earlier)
			default:
				first[text] = i
			}
			out = append(out, text)
		}
	}
	return strings.Join(out, "\n")
}

func splitNumbers(line string) (template string, numbers []string) {
	var rest strings.Builder
	rest.Grow(len(line))
	for {
		start := strings.IndexAny(line, "0123456789")
		if start < 0 {
			rest.WriteString(line)
			return rest.String(), numbers
		}
		after := strings.TrimLeft(line[start:], "0123456789.")
		rest.WriteString(line[:start])
		rest.WriteString(slot)
		numbers, line = append(numbers, line[start:len(line)-len(after)]), after
	}
}

// fromColumns returns nil for text that is damaged, or whose lines are over limit bytes in all.
func fromColumns(text string, limit int) (lines []string) {
	order, rest, _ := strings.Cut(text, "\n")
	tables := readTables(strings.Split(rest, "\n"))
	rows := make([]int, len(tables))
	for number := range strings.FieldsSeq(order) {
		index, err := strconv.Atoi(number)
		if err != nil || index < 0 || index >= len(tables) {
			return nil
		}
		line, valid := tables[index].line(rows[index], limit)
		if !valid {
			return nil
		}
		rows[index]++
		lines, limit = append(lines, line), limit-len(line)-1
	}
	return lines
}

func readTables(lines []string) (tables []table) {
	for len(lines) > 0 {
		t, slots := table{template: lines[0]}, strings.Count(lines[0], slot)
		if slots >= len(lines) {
			return nil
		}
		for _, text := range lines[1 : 1+slots] {
			column := strings.Split(text, " ")
			if number, repeated := strings.CutPrefix(text, "="); repeated {
				earlier, err := strconv.Atoi(number)
				if err != nil || earlier < 0 || earlier >= len(t.columns) {
					return nil
				}
				column = t.columns[earlier]
			}
			t.columns = append(t.columns, column)
		}
		tables, lines = append(tables, t), lines[1+slots:]
	}
	return tables
}

func (t table) line(row, limit int) (_ string, valid bool) {
	var line strings.Builder
	line.Grow(len(t.template) + 4*len(t.columns))
	rest := t.template
	for _, column := range t.columns {
		var before string
		before, rest, _ = strings.Cut(rest, slot)
		if len(column) > 1 && row >= len(column) || line.Len() > limit {
			return "", false
		}
		line.WriteString(before)
		line.WriteString(column[min(row, len(column)-1)])
	}
	line.WriteString(rest)
	return line.String(), line.Len() <= limit
}
