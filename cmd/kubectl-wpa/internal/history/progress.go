package history

import (
	"fmt"
	"io"
	"time"

	"k8s.io/cli-runtime/pkg/printers"
)

// clearLine returns to the start of the line and erases it.
const clearLine = "\r\x1b[K"

// progress keeps one line up to date on a terminal. Elsewhere it tells only of waits.
type progress struct {
	out         io.Writer
	terminal    bool
	from, until time.Time
	percent     int
}

func newProgress(out io.Writer, from, until time.Time) *progress {
	if out == nil {
		out = io.Discard
	}
	p := &progress{out: out, terminal: printers.IsTerminal(out), from: from, until: until}
	p.reach(from)
	return p
}

func (p *progress) reach(at time.Time) {
	p.percent = int(100 * at.Sub(p.from).Minutes() / p.until.Sub(p.from).Minutes())
	if p.terminal {
		p.show("")
	}
}

func (p *progress) wait(pause time.Duration, cause string) {
	p.show(fmt.Sprintf(", waiting %s %s", pause, cause))
}

func (p *progress) show(remark string) {
	before, after := "", "\n"
	if p.terminal {
		before, after = clearLine, ""
	}
	_, _ = fmt.Fprintf(p.out, "%sFetching history: %d%%%s%s", before, p.percent, remark, after)
}

func (p *progress) end() {
	if p.terminal {
		_, _ = fmt.Fprint(p.out, clearLine)
	}
}
