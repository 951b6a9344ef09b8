package plugin

import (
	"fmt"
	"io"

	"github.com/schollz/progressbar/v3"
	"k8s.io/cli-runtime/pkg/printers"
)

// Progress draws a bar on a terminal. Elsewhere it writes only remarks, one a line.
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
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())}
}

// Set moves the bar, and takes away any remark.
func (p *Progress) Set(done, total int) {
	p.bar.Describe(p.title)
	_ = p.bar.Set(100 * done / total)
}

// Remark says why the work has paused.
func (p *Progress) Remark(text string) {
	p.bar.Describe(p.title + ", " + text)
	fmt.Fprintf(p.out, "%s: %d%%, %s\n", p.title, p.bar.State().CurrentNum, text)
}

// End erases the bar.
func (p *Progress) End() { _ = p.bar.Finish() }
