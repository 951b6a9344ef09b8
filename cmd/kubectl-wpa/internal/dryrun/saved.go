package dryrun

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

const lineForm = "namespace,name,enabled|disabled"

// modesByWord has spec.dryRun's own values too.
var modesByWord = map[string]mode{"enabled": enabled, "true": enabled, "disabled": disabled, "false": disabled}

// savedMode is one line of what `list -o csv` prints.
type savedMode struct {
	wpa  types.NamespacedName
	mode mode
	line int
}

// readSaved returns the whole file or an error, never a part.
func readSaved(input io.Reader) ([]savedMode, error) {
	rows, err := readRows(input)
	if err != nil {
		return nil, err
	}
	var saved []savedMode
	seen := map[types.NamespacedName]savedMode{}
	columns := layout{namespace: 0, name: 1, mode: 2, width: 3}
	for _, row := range withoutTitle(rows) {
		if isHeader(row) {
			if columns, err = layoutOf(row.Cells); err != nil {
				return nil, row.Errorf("%w", err)
			}
			continue
		}
		entry, err := columns.parse(row)
		if err != nil {
			return nil, row.Errorf("%w", err)
		}
		if earlier, repeated := seen[entry.wpa]; !repeated {
			seen[entry.wpa], saved = entry, append(saved, entry)
		} else if earlier.mode != entry.mode {
			return nil, fmt.Errorf("line %d has %s %s, but line %d has it %s; remove one", entry.line, entry.wpa, entry.mode, earlier.line, earlier.mode)
		}
	}
	if len(saved) == 0 {
		return nil, errors.New("it lists no WPA; save one " + lineForm + " a line with `kubectl wpa dry-run list -o csv`")
	}
	return saved, nil
}

// withoutTitle drops what stands above a header, unless any of it could be a WPA's line.
func withoutTitle(rows []textfile.Row) []textfile.Row {
	header := slices.IndexFunc(rows, isHeader)
	if header < 0 || slices.ContainsFunc(rows[:header], func(r textfile.Row) bool { return len(r.Cells) >= 3 || hasMode(r) }) {
		return rows
	}
	return rows[header:]
}

func hasMode(r textfile.Row) bool {
	return slices.ContainsFunc(r.Cells, func(cell string) bool {
		_, isMode := modesByWord[strings.ToLower(cell)]
		return isMode
	})
}

func isHeader(r textfile.Row) bool {
	return columnNamed(r.Cells, "namespace") >= 0 && columnNamed(r.Cells, "name") >= 0 && !hasMode(r)
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

func columnNamed(header []string, names ...string) int {
	return slices.IndexFunc(header, func(cell string) bool {
		return slices.Contains(names, withoutSeparators.Replace(strings.ToLower(cell)))
	})
}

// layout says which column holds what, and how many there are.
type layout struct{ namespace, name, mode, width int }

func layoutOf(header []string) (layout, error) {
	found := layout{
		namespace: columnNamed(header, "namespace"),
		name:      columnNamed(header, "name"),
		// Not "enabled", which over true and false could as well be about scaling.
		mode:  columnNamed(header, "dryrun", "mode", "state", "status", "enabled|disabled"),
		width: len(header),
	}
	if found.mode < 0 {
		return layout{}, errors.New(`the header has no column "dry-run"; give that name to the one with enabled or disabled`)
	}
	return found, nil
}

func (l layout) parse(r textfile.Row) (savedMode, error) {
	if len(r.Cells) <= max(l.namespace, l.name, l.mode) || len(r.Cells) > l.width {
		return savedMode{}, fmt.Errorf("%.80q is not of the form %s", strings.Join(r.Cells, ","), lineForm)
	}
	namespace, name, word := r.Cells[l.namespace], r.Cells[l.name], r.Cells[l.mode]
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return savedMode{}, fmt.Errorf("%.80q is not a namespace's name, which has lower-case letters, digits and dashes", namespace)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return savedMode{}, fmt.Errorf("%.80q is not a WPA's name, which has lower-case letters, digits, dashes and dots", name)
	}
	wanted, known := modesByWord[strings.ToLower(word)]
	if !known {
		return savedMode{}, fmt.Errorf("%.80q is neither enabled nor disabled", word)
	}
	return savedMode{wpa: types.NamespacedName{Namespace: namespace, Name: name}, mode: wanted, line: r.Line}, nil
}
