package compare

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

type report struct {
	TolerancePercent float64 `json:"tolerancePercent"`
	Agree            int     `json:"agree"`
	Differ           int     `json:"differ"`
	NotCompared      int     `json:"notCompared"`
	Comparisons      []row   `json:"comparisons"`

	showAll bool
}

func newReport(rows []row, o *options) *report {
	r := &report{TolerancePercent: o.tolerancePercent, Comparisons: append([]row{}, rows...), showAll: o.showAll}
	slices.SortStableFunc(r.Comparisons, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	for _, row := range rows {
		switch row.Result {
		case agrees:
			r.Agree++
		case differs:
			r.Differ++
		case notCompared:
			r.NotCompared++
		}
	}
	return r
}

func (r *report) WriteText(out io.Writer) error {
	table := &metav1.Table{}
	for _, name := range []string{"Namespace", "Object", "Figure", "Datadog", "Tidemark", "Result", "Why"} {
		table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: name})
	}
	for _, row := range r.Comparisons {
		if row.Result != agrees || r.showAll {
			table.Rows = append(table.Rows, metav1.TableRow{Cells: []any{
				row.Namespace, row.Kind + "/" + row.Name, cmp.Or(row.Figure, "-"), number(row.Datadog), number(row.Tidemark), row.Result,
				cmp.Or(join(row.Why, row.DecidingStep), "-"),
			}})
		}
	}
	if len(table.Rows) > 0 {
		if err := printers.NewTablePrinter(printers.PrintOptions{}).PrintObj(table, out); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	_, err := fmt.Fprintf(out, "Agree: %d. Differ: %d. Not compared: %d. Values may be %v%% apart; replicas must be equal.\n",
		r.Agree, r.Differ, r.NotCompared, r.TolerancePercent)
	return err
}

func number(value *float64) string {
	if value == nil {
		return "-"
	}
	if *value >= 1e6 && *value < 1e15 {
		return strconv.FormatFloat(*value, 'f', 0, 64)
	}
	return strconv.FormatFloat(*value, 'g', 7, 64)
}

func (r *report) outcome() error {
	switch {
	case r.Differ > 0:
		return fmt.Errorf("the two disagree in %d of %d comparisons", r.Differ, len(r.Comparisons))
	case r.NotCompared > 0:
		return plugin.Incomplete(fmt.Sprintf("%d of %d comparisons could not be made", r.NotCompared, len(r.Comparisons)))
	case r.Agree == 0:
		return plugin.Incomplete("there is nothing to compare; check --namespace, or use --all-namespaces")
	}
	return nil
}
