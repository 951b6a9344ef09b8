package process_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/test/process"
)

const parentVariable = "PROCESS_TEST_PARENT"

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		startChildAndDie(t)
	}
	// The parent hands this pipe on, so it ends only when the child has too.
	output, input, err := os.Pipe()
	must(t, err)
	defer output.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentVariable+"=true")
	parent.Stdout = input
	must(t, parent.Start())
	must(t, input.Close())

	must(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
	folder, err := io.ReadAll(output)
	if err != nil {
		t.Fatalf("the child is still running: %v", err)
	}
	if err := parent.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the parent ended with %v, want SIGKILL: %s", err, folder)
	}
	if err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := os.Stat(string(folder))
		return errors.Is(err, fs.ErrNotExist), nil
	}); err != nil {
		t.Errorf("%s is still there", folder)
	}
}

func startChildAndDie(t *testing.T) {
	group, err := process.NewGroup()
	must(t, err)
	child := exec.Command("sleep", "120")
	child.ExtraFiles = []*os.File{os.Stdout}
	_, err = group.Start(child)
	must(t, err)
	fmt.Print(group.Path("."))
	must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	time.Sleep(time.Minute)
}

func TestWaitUntilQuotesTheLogOfACrash(t *testing.T) {
	group, err := process.NewGroup()
	must(t, err)
	defer func() { must(t, group.Close()) }()
	server, err := group.Start(exec.Command("sh", "-c", "echo bad flag >&2; exit 3"))
	must(t, err)

	err = server.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not ready") })
	if want := "sh ended with exit status 3:\nbad flag"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
