package lint

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

type report struct {
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
	Checked  int            `json:"checked"`
	Skipped  int            `json:"skipped"`
	Findings []lint.Finding `json:"findings"`
}

// newReport escapes for every format, since JSON leaves some control characters as they are.
func newReport(found []lint.Finding, checked, skipped int) *report {
	r := &report{Checked: checked, Skipped: skipped, Findings: []lint.Finding{}}
	for _, f := range found {
		f.File, f.Message = printable.Text(f.File), printable.Text(f.Message)
		f.Namespace, f.Name = printable.Text(fmt.Sprintf("%.63s", f.Namespace)), printable.Text(fmt.Sprintf("%.253s", f.Name))
		if r.Findings = append(r.Findings, f); f.Severity == recommendationv1alpha1.SeverityError {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
	return r
}

// WriteText starts each line with file:line, which editors and CI systems link.
func (r *report) WriteText(out io.Writer) error {
	text := bufio.NewWriter(out)
	for _, f := range r.Findings {
		place := f.File
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		fmt.Fprintf(text, "%s: %s %s", place, f.Severity, f.Code)
		if f.Kind != "" {
			fmt.Fprintf(text, " in %s %s", f.Kind, path.Join(f.Namespace, f.Name))
		}
		fmt.Fprintf(text, "\n    %s\n", f.Message)
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(text)
	}
	fmt.Fprintf(text, "Errors: %d. Warnings: %d. Objects checked: %d. Of other kinds: %d.\n", r.Errors, r.Warnings, r.Checked, r.Skipped)
	return text.Flush()
}

func (r *report) outcome(strict bool) error {
	switch {
	case r.Errors > 0:
		return errors.New("the manifests have errors")
	case strict && r.Warnings > 0:
		return errors.New("the manifests have warnings, and --strict is set")
	}
	return nil
}
