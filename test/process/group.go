// Package process runs servers that cannot outlive the test that started them.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// reaperScript waits for the end of its input, then kills process group $1 and
// removes folder $2. It retries because a dying server may still add a file.
const reaperScript = `
read -r _
kill -s KILL -- "-$1" 2>/dev/null
rm -rf "$2" 2>/dev/null || { sleep 1; rm -rf "$2"; }`

// Group owns a set of child processes, their ports and a temporary folder.
//
// Deferred calls do not run when a test times out or is killed, and macOS has
// no parent-death signal. So a shell does the cleaning up, when a pipe that
// only this process holds is closed. A Group is safe for concurrent use.
type Group struct {
	dir      string
	lifeline *os.File
	// leader gives the process group an ID that lasts while servers come and go.
	leader *exec.Cmd
	reaper *exec.Cmd

	mu        sync.Mutex
	processes []*Process
	portLocks []io.Closer
}

// NewGroup returns an empty group.
func NewGroup() (*Group, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()

	// Outside the terminal's process group, Ctrl-C does not reach them.
	startWatcher := func(name string, args ...string) (*exec.Cmd, error) {
		cmd := exec.Command(name, args...)
		cmd.Stdin = watched
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd, cmd.Start()
	}

	g := &Group{lifeline: lifeline}
	if g.leader, err = startWatcher("cat"); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	if g.dir, err = os.MkdirTemp("", "tidemark-"); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	if g.reaper, err = startWatcher("sh", "-c", reaperScript, "reaper", strconv.Itoa(g.leader.Process.Pid), g.dir); err != nil {
		return nil, errors.Join(err, lifeline.Close(), os.Remove(g.dir))
	}
	return g, nil
}

// Path returns a path inside the group's temporary folder.
func (g *Group) Path(name string) string {
	return filepath.Join(g.dir, name)
}

// Start starts cmd in the group, with its output in a new log file.
func (g *Group) Start(cmd *exec.Cmd) (*Process, error) {
	name := filepath.Base(cmd.Path)
	log, err := os.CreateTemp(g.dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{name: name, cmd: cmd, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()

	g.mu.Lock()
	defer g.mu.Unlock()
	g.processes = append(g.processes, p)
	return p, nil
}

// Close kills the group's processes, frees its ports and removes its folder.
func (g *Group) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()

	errs := []error{g.lifeline.Close(), g.reaper.Wait()}
	_ = g.leader.Wait() // It fails if the reaper got to it first.
	for _, p := range g.processes {
		<-p.exited
	}
	for _, lock := range g.portLocks {
		errs = append(errs, lock.Close())
	}
	return errors.Join(errs...)
}
