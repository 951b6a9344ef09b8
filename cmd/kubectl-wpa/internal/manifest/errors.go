package manifest

import (
	"fmt"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// maxShownErrors keeps the text of Errors to one screen.
const maxShownErrors = 10

func errorAt(line int, format string, arguments ...any) *load.Unreadable {
	return &load.Unreadable{Line: line, Message: fmt.Sprintf(format, arguments...)}
}

// Errors is the type of every error that this package returns.
type Errors []*load.Unreadable

func (e Errors) Error() string {
	var lines []string
	for _, failure := range e[:min(len(e), maxShownErrors)] {
		lines = append(lines, failure.Error())
	}
	if more := len(e) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which `kubectl wpa lint` lists", more))
	}
	return strings.Join(lines, "\n")
}

func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}
