package plugin

import (
	"fmt"
	"io"

	"github.com/schollz/progressbar/v3"
	"k8s.io/cli-runtime/pkg/printers"
)

// Progress draws a bar with the time left on a terminal. Elsewhere it writes only remarks, one a line.
type Progress struct {
	out   io.Writer
	title string
	bar   *progressbar.ProgressBar
}

// NewProgress starts at 0%. A bar that cannot be drawn is no reason to stop, so its errors are ignored.
func NewProgress(out io.Writer, title string) *Progress {
	screen := io.Discard
	if printers.IsTerminal(out) {
		screen, out = out, io.Discard
	}
	return &Progress{out, title, progressbar.NewOptions(100, progressbar.OptionSetWriter(screen), progressbar.OptionSetDescription(title),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())}
}

// Reach moves the bar to a share of the work, and takes away any remark. Only End fills it, as a full bar is erased.
func (p *Progress) Reach(share float64) {
	p.bar.Describe(p.title)
	_ = p.bar.Set(min(int(100*share), 99))
}

// Remark says why the work has paused.
func (p *Progress) Remark(text string) {
	p.bar.Describe(p.title + ", " + text)
	fmt.Fprintf(p.out, "%s: %d%%, %s\n", p.title, p.bar.State().CurrentNum, text)
}

// End erases the bar.
func (p *Progress) End() { _ = p.bar.Finish() }
