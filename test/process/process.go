package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	// patience is generous because it only bounds how long a failure takes to
	// show, and a loaded machine can be ten times slower than an idle one.
	patience     = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Process is one run of a program.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	exitErr error // Set before exited is closed.
}

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// WaitUntil polls check until it passes. It gives up as soon as the process
// exits, and its error then quotes the end of the log.
func (p *Process) WaitUntil(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended with %s:\n%s", p.name, p.cmd.ProcessState, p.LogTail(20))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w\n%s", p.name, ctx.Err(), err, p.LogTail(20))
		case <-time.After(pollInterval):
		}
	}
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("signalling %s: %w", p.name, err)
	}
	return nil
}

// Stop sends SIGTERM and waits. It fails unless the process exits with status 0.
func (p *Process) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		return errors.Join(fmt.Errorf("%s still ran %s after SIGTERM", p.name, patience), p.Kill())
	}
	if p.exitErr != nil {
		return fmt.Errorf("stopping %s: %w\n%s", p.name, p.exitErr, p.LogTail(20))
	}
	return nil
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() error {
	if err := p.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	<-p.exited
	return nil
}

// Log returns everything that the process has printed so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return fmt.Sprintf("reading the log of %s: %v", p.name, err)
	}
	return string(log)
}

// LogTail returns the last lines of Log.
func (p *Process) LogTail(count int) string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
