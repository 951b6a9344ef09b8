package trace

import (
	"errors"
	"slices"
	"strings"
)

// findBody tells the header and the data from titles and footers.
func (t *Table) findBody(rows []row) error {
	first, err := t.firstData(rows)
	if err != nil {
		return err
	}
	// Rows with a time but no value are data too, and so are those whose time is mistyped.
	start, column := first, findTime(rows[first].Cells)
	for start > 0 && len(rows[start-1].Cells) > 1 && startsWithDigit(rows[start-1].cell(column)) {
		start--
	}
	t.findHeader(rows[:start], filled(rows[first].Cells))
	t.findTimeColumns(rows[first].Cells)

	end := len(rows)
	for end-1 > first && isFooter(rows[end-1], t.timeColumn) {
		end--
	}
	t.rows = slices.DeleteFunc(rows[start:end], func(r row) bool { return slices.Equal(r.Cells, t.header) })
	for _, r := range t.rows {
		if name := r.cell(t.timeColumn); t.timeColumn < len(t.header) && name != "" && name == t.header[t.timeColumn] {
			return r.Errorf("a second table starts here, with the header %.60q, so the file holds several series; export one, or join them by time", strings.Join(r.Cells, string(t.separator)))
		}
		if t.header != nil && filled(r.Cells[min(len(t.header), len(r.Cells)):]) > 0 {
			return r.Errorf("it has %d fields, and the header %d; quote any number that holds a %q, or name every column", len(r.Cells), len(t.header), t.separator)
		}
	}
	return nil
}

func (t *Table) firstData(rows []row) (int, error) {
	if len(rows) == 0 {
		return 0, errors.New("it is empty; " + wantedRows)
	}
	timed, titles := -1, 0
	for i := 0; i < len(rows) && titles < maxTitleRows; i++ {
		switch cells := rows[i].Cells; {
		case findTime(cells) < 0:
			titles++
		case isData(cells):
			return i, nil
		case timed < 0:
			timed = i
		}
	}
	text := func(r row) string { return strings.Join(r.Cells, string(t.separator)) }
	switch {
	case timed >= 0:
		return 0, rows[timed].Errorf("%.60q has a time but no number, like the rows after it; %s; %s", text(rows[timed]), wantedRows, unformat)
	case len(rows) == 1:
		return 0, rows[0].Errorf("no row of data follows %.60q; %s", text(rows[0]), wantedRows)
	}
	return 0, rows[1].Errorf("%.60q has no date or epoch, like the rows after it; %s", text(rows[1]), wantedRows)
}

const wantedRows = "write rows such as 2027-03-01T09:00:00Z,42, or with epoch seconds or milliseconds"

// findHeader takes the last row above the data that can name the columns, but prefers one that names a time to a row of units.
func (t *Table) findHeader(above []row, width int) {
	for _, r := range slices.Backward(above) {
		if filled(r.Cells) < min(width, 2) {
			continue
		}
		if named := slices.ContainsFunc(r.Cells, namesTime); named || t.header == nil {
			if t.header = r.Cells; named {
				return
			}
		}
	}
}

func (t *Table) findTimeColumns(cells []string) {
	t.timeColumn = findTime(cells)
	// A large value passes for an epoch, so a name counts for more than a position.
	for column, name := range t.header[:min(len(t.header), len(cells))] {
		if namesTime(name) && looksLikeTime(cells[column]) {
			t.timeColumn = column
			break
		}
	}
	t.clockColumn = t.timeColumn
	if date := cells[t.timeColumn]; looksLikeDate(date) && !strings.Contains(date, ":") {
		if column := slices.IndexFunc(cells, onlyClock.MatchString); column >= 0 {
			t.clockColumn = column
		}
	}
}

func namesTime(name string) bool {
	name = strings.ToLower(name)
	return name == "ts" || strings.HasPrefix(name, "time") || strings.HasPrefix(name, "date") || strings.HasPrefix(name, "epoch")
}

// isFooter is true of a note or a total, which has no time.
func isFooter(r row, timeColumn int) bool {
	return !startsWithDigit(r.cell(timeColumn)) && !looksLikeTime(r.cell(timeColumn))
}

func isData(cells []string) bool {
	timeColumn := findTime(cells)
	for column, cell := range cells {
		if timeColumn >= 0 && column != timeColumn && looksLikeNumber(cell) {
			return true
		}
	}
	return false
}

// findTime prefers a date to a number that may be an epoch. It returns -1 for neither.
func findTime(cells []string) int {
	if column := slices.IndexFunc(cells, looksLikeDate); column >= 0 {
		return column
	}
	return slices.IndexFunc(cells, looksLikeTime)
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
