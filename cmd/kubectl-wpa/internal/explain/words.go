package explain

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// number prints 33.333 where Kubernetes would 33333m.
func number(quantity *resource.Quantity) string {
	return figure.Format(quantity.AsApproximateFloat64())
}

// span shows a negative duration, which clock skew can cause, as zero.
func span(d time.Duration) string { return duration.HumanDuration(max(d, 0)) }

// clock leaves out today's date. It is in UTC, like the times in steps and logs.
func (s *screen) clock(moment time.Time) string {
	return strings.TrimPrefix(moment.UTC().Format(time.DateTime+" MST"), s.now.UTC().Format(time.DateOnly+" "))
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
