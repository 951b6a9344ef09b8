package lint

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// Report is lint's result, ready to print.
type Report struct {
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
	Checked  int            `json:"checked"`
	Skipped  int            `json:"skipped"`
	Waived   int            `json:"waived,omitempty"`
	Findings []lint.Finding `json:"findings"`
}

// NewReport escapes for every format, since JSON leaves some control characters as they are.
func NewReport(result lint.Result) *Report {
	r := &Report{Checked: result.Checked, Skipped: result.Skipped, Waived: result.Waived, Findings: []lint.Finding{}}
	for _, f := range result.Findings {
		f.File, f.Message = printable.Text(f.File), printable.Text(f.Message)
		f.Template, f.Kind = printable.Text(fmt.Sprintf("%.500s", f.Template)), fmt.Sprintf("%.80s", f.Kind)
		f.Namespace, f.Name = printable.Text(fmt.Sprintf("%.63s", f.Namespace)), printable.Text(fmt.Sprintf("%.253s", f.Name))
		if r.Findings = append(r.Findings, f); f.Severity == recommendationv1alpha1.SeverityError {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
	return r
}

// WriteFindings starts each with file:line, which editors and CI systems link.
func (r *Report) WriteFindings(out io.Writer) error {
	text := bufio.NewWriter(out)
	for _, f := range r.Findings {
		if f.Line > 0 {
			fmt.Fprintf(text, "%s:%d: ", f.File, f.Line)
		} else if f.File != "" {
			fmt.Fprintf(text, "%s: ", f.File)
		}
		fmt.Fprintf(text, "%s %s", f.Severity, f.Code)
		if f.Kind != "" {
			fmt.Fprintf(text, " in %s", subject(f))
		}
		if f.Template != "" {
			fmt.Fprintf(text, ", from %s", f.Template)
		}
		fmt.Fprintf(text, "\n    %s\n", f.Message)
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(text)
	}
	return text.Flush()
}

func subject(f lint.Finding) string {
	return strings.TrimSpace(f.Kind + " " + path.Join(f.Namespace, f.Name))
}

// WriteText adds the counts to the findings.
func (r *Report) WriteText(out io.Writer) error {
	if err := r.WriteFindings(out); err != nil {
		return err
	}
	waived := ""
	if r.Waived > 0 {
		waived = fmt.Sprintf(" Waived: %d.", r.Waived)
	}
	_, err := fmt.Fprintf(out, "Errors: %d. Warnings: %d.%s Objects checked: %d. Of other kinds: %d.\n", r.Errors, r.Warnings, waived, r.Checked, r.Skipped)
	return err
}

func (r *Report) outcome(strict bool) error {
	switch {
	case r.Errors > 0:
		return errors.New("the manifests have errors")
	case strict && r.Warnings > 0:
		return errors.New("the manifests have warnings, and --strict is set")
	}
	return nil
}
