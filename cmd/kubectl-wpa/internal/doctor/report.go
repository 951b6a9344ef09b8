package doctor

import (
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

type status string

const (
	passed  status = "OK"
	warning status = "Warning"
	failed  status = "Failed"
	// unknown is for a check that applies and could not be made.
	unknown status = "Unknown"
	// skipped is for one that does not apply.
	skipped status = "Skipped"
)

// maxNamed keeps a line readable. JSON and YAML name every object.
const maxNamed = 5

type finding struct {
	Check   string `json:"check"`
	Status  status `json:"status"`
	Message string `json:"message"`
	// Objects are those that Message is about.
	Objects []string `json:"objects,omitempty"`
	Remedy  string   `json:"remedy,omitempty"`
}

func pass(format string, args ...any) finding { return findingf(passed, format, args...) }
func warn(format string, args ...any) finding { return findingf(warning, format, args...) }
func fail(format string, args ...any) finding { return findingf(failed, format, args...) }
func skip(format string, args ...any) finding { return findingf(skipped, format, args...) }

func findingf(status status, format string, args ...any) finding {
	return finding{Status: status, Message: fmt.Sprintf(format, args...)}
}

func couldNotCheck(what string, err error) finding {
	f := findingf(unknown, "could not check %s: %v", what, err)
	if apierrors.IsForbidden(err) {
		return f.mend("run this as someone who has that right")
	}
	return f
}

func (f finding) mend(format string, args ...any) finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

func (f finding) about(objects []string) finding {
	f.Objects = objects
	return f
}

// orElse returns findings, or the one that says that there were none.
func orElse(findings []finding, fine finding) []finding {
	if len(findings) == 0 {
		return []finding{fine}
	}
	return findings
}

type report struct {
	Failed   int       `json:"failed"`
	Warnings int       `json:"warnings"`
	Unknown  int       `json:"unknown"`
	Findings []finding `json:"findings"`
}

func (r *report) add(check string, findings []finding) {
	for _, f := range findings {
		f.Check = check
		r.Findings = append(r.Findings, f)
		switch f.Status {
		case failed:
			r.Failed++
		case warning:
			r.Warnings++
		case unknown:
			r.Unknown++
		case passed, skipped:
		}
	}
}

func (r *report) WriteText(out io.Writer) error {
	var text strings.Builder
	line := func(status status, check, words string) {
		fmt.Fprintf(&text, "%-8s %-13s %s\n", status, check, printers.EscapeTerminal(words))
	}
	for _, f := range r.Findings {
		line(f.Status, f.Check, f.Message)
		for _, object := range f.Objects[:min(len(f.Objects), maxNamed)] {
			line("", "", "- "+object)
		}
		if more := len(f.Objects) - maxNamed; more > 0 {
			line("", "", fmt.Sprintf("- and %d more, which -o yaml lists", more))
		}
		if f.Remedy != "" {
			line("", "", "To mend: "+f.Remedy)
		}
	}
	_, err := fmt.Fprintf(out, "%s\nFailed: %d. Warnings: %d. Could not check: %d.\n", &text, r.Failed, r.Warnings, r.Unknown)
	return err
}

func (r *report) outcome() error {
	switch {
	case r.Failed > 0:
		return fmt.Errorf("%d of the checks failed", r.Failed)
	case r.Unknown > 0:
		return plugin.Incomplete(fmt.Sprintf("%d of the checks could not be made", r.Unknown))
	}
	return nil
}
