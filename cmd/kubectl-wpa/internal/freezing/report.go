package freezing

import (
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
)

// summary is what --output prints.
type summary struct {
	Frozen bool      `json:"frozen"`
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
	// UnreachedHPAs can still scale down. It is absent without a freeze, and where they cannot be counted.
	UnreachedHPAs *int `json:"unreachedHPAs,omitempty"`

	inWords string
}

func (s summary) WriteText(out io.Writer) error {
	_, err := fmt.Fprintln(out, s.inWords)
	return err
}

type reporter struct {
	out            io.Writer
	format         plugin.Format
	now            time.Time
	countUnreached func() (int, error)
}

func (r reporter) state(current freeze.Freeze) error {
	state := summary{Frozen: current.Until.After(r.now), Until: current.Until.UTC().Truncate(time.Second), Reason: current.Reason}
	switch {
	case state.Frozen:
		reach := r.describeReach(&state)
		return r.print(state, fmt.Sprintf("Scale-down is frozen until %s (%s from now): %q%s",
			timestamp(state.Until), duration.HumanDuration(state.Until.Sub(r.now)), state.Reason, reach))
	case state.Until.IsZero():
		return r.print(state, "Scale-down is not frozen.")
	}
	return r.print(state, fmt.Sprintf("Scale-down is not frozen. The last freeze ended at %s: %q", timestamp(state.Until), state.Reason))
}

// describeReach also counts into the summary. The freeze holds even where that fails.
func (r reporter) describeReach(state *summary) string {
	const remedy = "a ScalingPolicy whose metric it reads"
	count, err := r.countUnreached()
	if err != nil {
		return fmt.Sprintf("\nIt reaches an HPA only through %s, and those without one cannot be counted: %v", remedy, err)
	}
	switch state.UnreachedHPAs = &count; count {
	case 0:
		return ""
	case 1:
		return "\nIt does not reach 1 HPA, which can still scale down: an HPA needs " + remedy + "."
	}
	return fmt.Sprintf("\nIt does not reach %d HPAs, which can still scale down: an HPA needs %s.", count, remedy)
}

func (r reporter) lifted(existed bool) error {
	if !existed {
		return r.print(summary{}, "There was no freeze to lift.")
	}
	return r.print(summary{}, "The freeze is lifted.")
}

func (r reporter) print(state summary, inWords string) error {
	state.inWords = inWords
	return r.format.Write(r.out, state)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
