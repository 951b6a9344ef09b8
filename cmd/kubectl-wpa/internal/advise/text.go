package advise

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// WriteText ends with the totals, which a long table would otherwise push off the screen. A lone service is given in full.
func (r *report) WriteText(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", r.History())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(strings.Join(headings, "\t")))
	for _, i := range r.Items {
		fmt.Fprintln(table, strings.Join(i.Cells(), "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	gap := "\n"
	for _, i := range r.Items {
		if len(r.Items) == 1 || i.needsWords() {
			fmt.Fprintf(&text, "%s%s %s: %s\n", gap, printable.Text(i.Namespace), i.Name(), i.Reason)
			gap = ""
		}
	}
	closing := "`kubectl wpa advise NAME` gives one service in full, and -o patch gives files to commit.\n"
	if len(r.Items) == 1 {
		only := r.Items[0]
		for _, fact := range only.Facts() {
			fmt.Fprintf(&text, "  %-8s%s\n", fact[0]+":", fact[1])
		}
		apply, err := only.howToApply(r.clusterFlags)
		follow, forecastErr := only.howToForecast(r.clusterFlags)
		if closing, err = apply+follow, cmp.Or(err, forecastErr); err != nil {
			return err
		}
	}
	scenario.WriteNotes(&text, r.Notes)
	_, err := fmt.Fprintf(out, "%s\n%s\n%s\n%s", &text, r.summary(), r.Prices(), closing)
	return err
}

// needsWords is false where the table says it all.
func (i item) needsWords() bool {
	return i.Verdict == advise.AtRisk || i.Verdict == advise.NoAdvice || i.Minimum != nil || i.Autoscaler == nil && i.Patch != nil || i.SettingsChanged
}

func (i item) howToApply(clusterFlags []string) (string, error) {
	switch {
	case i.Patch == nil:
		return "", nil
	case i.Autoscaler == nil:
		return "-o patch prints the HPA. Take spec.replicas out of the Deployment's manifest, or each apply resets the count.\n", nil
	}
	return scenario.HowToApply(clusterFlags, i.Autoscaler.Kind, i.Namespace, i.Autoscaler.Name, i.ManagedBy, i.Patch)
}

// markup is the punctuation that Markdown, its links and mentions, or HTML within it could act on.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#!@]|:/|www\\.")

func escape(text string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string { return found[:len(found)-1] + `\` + found[len(found)-1:] })
}

func (r *report) writeMarkdown(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "# Autoscaling advice\n\n%s\n\n%s. %s\n\n| %s |\n%s|\n",
		escape(r.summary()), escape(r.History()), escape(r.Prices()), strings.Join(headings, " | "), strings.Repeat("|---", len(headings)))
	for _, i := range r.Items {
		for _, cell := range i.Cells() {
			fmt.Fprintf(&text, "| %s ", escape(cell))
		}
		text.WriteString("|\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "\n%s\n", escape(printable.Text(note)))
	}
	for _, i := range r.Items {
		fmt.Fprintf(&text, "\n## %s\n\n%s\n", escape(printable.Text(i.Namespace)+" "+i.Name()), escape(i.Reason))
		gap := "\n"
		for _, fact := range i.Facts() {
			fmt.Fprintf(&text, "%s- %s: %s\n", gap, fact[0], escape(fact[1]))
			gap = ""
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
