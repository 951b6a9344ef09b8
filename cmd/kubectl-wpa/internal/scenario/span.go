package scenario

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/trace"
)

// Duration is a flag that may also count days.
type Duration struct {
	time.Duration
	given bool
}

// Type names the flag's value in help.
func (*Duration) Type() string { return "duration" }

func (s *Duration) String() string {
	if s.Duration == 0 {
		return "0" // so that help shows no default
	}
	return Span(s.Duration)
}

// Set takes days before what time.ParseDuration does.
func (s *Duration) Set(text string) error {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	count, badDays := strconv.ParseUint(days, 10, 16)
	duration, badRest := time.ParseDuration(rest)
	if badDays != nil || badRest != nil || duration < 0 || duration > trace.MaxSpan {
		return errors.New("write a duration such as 90s, 3m, 12h or 7d")
	}
	s.Duration, s.given = time.Duration(count)*day+duration, true
	return nil
}

// ParseSpan reads a duration that may also count days, as in 1d12h.
func ParseSpan(text string) (time.Duration, error) {
	var parsed Duration
	err := parsed.Set(text)
	return parsed.Duration, err
}
