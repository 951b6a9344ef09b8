package offline

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/internal/manifest"
)

// LintFinding is a finding with its file, line and object.
type LintFinding = lint.Finding

// Lint checks documents together, and reports those that could not be read
// beside them. namespace stands in for those that name none, and may be empty.
func Lint(documents []manifest.Document, unreadable manifest.Errors, namespace string) lint.Result {
	return lint.Check(documents, unreadable, namespace)
}
