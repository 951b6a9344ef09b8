package trace

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	// Not "pod", "node" or "host", which may as well head a count.
	namesLabel  = regexp.MustCompile(`(?i)^(series|group|query|scope|tags?|labels?|shard|partition|instance|status|(status[ _]?)?(code|class)|quantile|zone|az|port|(tenant|customer|shard|partition|host|node|pod|instance)[ _]?id)$`)
	namesRemark = regexp.MustCompile(`(?i)^(notes?|comments?|remarks?|description|annotations?|(week)?day|month)$`)
	// What a spreadsheet or a data frame derives from the time: its weekday, its month, whether it is a holiday.
	calendarWord = regexp.MustCompile(`(?i)^((mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|week(day|end)|true|false|yes|no|` +
		`jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)$`)
)

// oneSeries returns the table with only the rows of one series, and its name, which is empty
// if the rows have none. Where there are several, the options must choose.
func (t *Table) oneSeries(valueColumn int) (*Table, string, error) {
	var labels []int
	for column := range t.width() {
		if column != valueColumn && !t.holdsTimes(column) && t.isLabel(column) {
			labels = append(labels, column)
		}
	}
	var names []string
	rows := map[string][]row{}
	for _, r := range t.rows {
		cells := make([]string, len(labels))
		for i, column := range labels {
			cells[i] = r.cell(column)
		}
		name := strings.TrimSpace(strings.Join(cells, " "))
		if rows[name] = append(rows[name], r); len(rows[name]) == 1 {
			names = append(names, name)
		}
	}
	slices.Sort(names)

	wanted, remedy := t.options.Series, "export only one, or their sum"
	if t.options.SeriesFlag != "" {
		remedy = "choose one with " + t.options.SeriesFlag + ", or export their sum"
	}
	if !t.isReply {
		remedy += "; if the rows are all one series, remove column " + t.describe(labels)
	}
	switch matches := matching(names, wanted); {
	case len(matches) == 1:
		one := *t
		one.rows = rows[matches[0]]
		return &one, matches[0], nil
	case len(labels) == 0:
		return nil, "", fmt.Errorf("its rows name no series, so none is %.40q; choose a column with --column instead", wanted)
	case len(matches) == 0:
		return nil, "", fmt.Errorf("it has no series %.40q, only %s", wanted, quoteAll(names))
	default:
		return nil, "", fmt.Errorf("it holds several series: %s; %s", quoteAll(matches), remedy)
	}
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return list(quoted)
}

// matching prefers a whole name to whole words of one, and those to any part.
func matching(names []string, wanted string) []string {
	if wanted == "" {
		return names
	}
	const start, end = `(^|[\s,:={"])`, `($|[\s,{}"])`
	literal := regexp.QuoteMeta(strings.ToValidUTF8(wanted, ""))
	for _, pattern := range []string{"^" + literal + "$", "(?i)" + start + literal + end, "(?i)" + literal} {
		fits := regexp.MustCompile(pattern)
		if matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits.MatchString(name) }); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// isLabel reports whether a column says which series a row belongs to.
func (t *Table) isLabel(column int) bool {
	if name := t.name(column); namesLabel.MatchString(name) || namesRemark.MatchString(name) {
		return namesLabel.MatchString(name)
	}
	cells := sets.New[string]()
	for _, r := range t.rows {
		// Labels recur, unlike identifiers and most measurements.
		if cells.Insert(r.cell(column)); cells.Len() > max(2, len(t.rows)*2/3) {
			return false
		}
	}
	// A word for a gap may be a label too, as the region NA is.
	if all := cells.UnsortedList(); slices.ContainsFunc(all, isWord) {
		onlyNames := !cells.Has("") && !slices.ContainsFunc(all, looksLikeNumber) && slices.ContainsFunc(all, func(cell string) bool { return !calendarWord.MatchString(cell) })
		if onlyNames || t.takesTurns(column, cells.Len(), time.Hour) {
			return true
		}
	}
	// A count of pods can flap from minute to minute, which takes two for a cycle.
	return t.takesTurns(column, cells.Len(), 90*time.Second) || t.tellsRowsApart(column, cells.Len())
}

// tellsRowsApart reports whether a column's numbers, such as those of shards, differ among rows of one time:
// all of them at once, or some at most times.
func (t *Table) tellsRowsApart(column, values int) bool {
	var apart int
	for group := range t.byTime() {
		if len(group) < 2 || len(group) == len(t.rows) {
			continue
		}
		together := sets.New[string]()
		for _, r := range group {
			together.Insert(r.cell(column))
		}
		if together.Len() > 1 && together.Len() == values {
			return true
		}
		if together.Len() == len(group) {
			apart += len(group)
		}
	}
	return 4*apart >= 3*len(t.rows)
}

// takesTurns reports whether a column's few values follow each other in a cycle of at most longest. Remarks and calendars do not.
func (t *Table) takesTurns(column, values int, longest time.Duration) bool {
	const leastCycles = 3
	var inTurn int
	for i := values; i < len(t.rows); i++ {
		now, before := t.rows[i], t.rows[i-values]
		if cell := now.cell(column); cell == before.cell(column) && cell != t.rows[i-1].cell(column) && now.time.Sub(before.time) <= longest {
			inTurn++
		}
	}
	return len(t.rows) >= leastCycles*values && 4*inTurn >= 3*(len(t.rows)-values)
}

func isWord(cell string) bool {
	return !isMissing(cell) && !looksLikeNumber(cell) && !looksLikeDate(cell) && !onlyClock.MatchString(cell)
}

// byTime yields the rows that have the same time.
func (t *Table) byTime() iter.Seq[[]row] {
	return func(yield func([]row) bool) {
		for rest := t.rows; len(rest) > 0; {
			size := 1
			for size < len(rest) && rest[size].time.Equal(rest[0].time) {
				size++
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// checkInterleaved refuses series that follow each other in the file with no label. Each is a
// long run of rising or of falling times, and in order of time their rows alternate. A shuffled file has short runs.
func (t *Table) checkInterleaved() error {
	const shortestRun = 4
	inFile := slices.SortedFunc(slices.Values(t.rows), func(a, b row) int { return cmp.Compare(a.index, b.index) })
	var direction int
	for i, r := range inFile[1:] {
		direction += r.time.Compare(inFile[i].time)
	}
	var starts []row
	for i, r := range inFile[1:] {
		if direction*r.time.Compare(inFile[i].time) < 0 {
			starts = append(starts, r)
		}
	}
	runs, switches, last := len(starts)+1, 0, 0
	if runs == 1 || runs*shortestRun > len(t.rows) {
		return nil
	}
	for group := range t.byTime() {
		run, _ := slices.BinarySearchFunc(starts, group[0].index+1, func(r row, index int) int { return cmp.Compare(r.index, index) })
		if run != last {
			switches, last = switches+1, run
		}
	}
	// Each row that is merely out of place makes one run and two switches.
	if switches <= 2*runs {
		return nil
	}
	return starts[0].Errorf("the times start again at %.40q and fall between the earlier ones, as if the file held several series; export only one, or sort the rows by time if they are one",
		t.timeText(starts[0]))
}
