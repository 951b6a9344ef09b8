package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

var buildPlugin = sync.OnceValues(func() (string, error) { return cluster.Build(context.Background(), "kubectl-wpa") })

// pluginCommand runs the plugin as a user does, through kubectl.
func pluginCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	plugin, err := buildPlugin()
	must(t, err)
	command := kubectlCommand(t.Context(), t, append([]string{"wpa"}, args...)...)
	command.Env = append(command.Env, "PATH="+filepath.Dir(plugin))
	return command
}

// kubectlWPA returns the output of a command of the plugin that must succeed.
func kubectlWPA(t *testing.T, input string, args ...string) string {
	t.Helper()
	command := pluginCommand(t, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl wpa %s: %v: %s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

// awaitPlugin runs a command of the plugin until it exits with status and
// prints a match for each pattern, in which ^ and $ are a line's ends.
func awaitPlugin(t *testing.T, line string, status int, patterns ...string) {
	t.Helper()
	_, err := buildPlugin() // which must not use up the wait
	must(t, err)
	eventually(t, func() error {
		command := pluginCommand(t, strings.Fields(line)...)
		output, err := command.CombinedOutput()
		if strings.Contains(string(output), fakedatadog.APIKey) || strings.Contains(string(output), fakedatadog.AppKey) {
			t.Fatalf("a key was printed:\n%s", output)
		}
		var problems error
		if got := command.ProcessState.ExitCode(); got != status {
			problems = errors.Join(fmt.Errorf("the exit status is %d, want %d", got, status), err)
		}
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)" + pattern).Match(output) {
				problems = errors.Join(problems, fmt.Errorf("no match for %s", pattern))
			}
		}
		if problems != nil {
			return fmt.Errorf("kubectl wpa %s: %w\n%s", line, problems, output)
		}
		return nil
	})
}
