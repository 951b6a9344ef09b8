package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const mebibyte = 1 << 20

var (
	binary      = flag.String("tidemark", "", "A tidemark `program` to run in place of a new build, such as one built with -race.")
	serverFlags = flag.String("tidemark-flags", "", "More `flags` for Tidemark, separated by spaces.")
	profiles    = flag.String("profiles", "", "A `folder` for Tidemark's profiles. Taking them disturbs the figures.")
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// startCluster returns a control plane with Tidemark installed, but not yet running.
func startCluster(b *testing.B) *stack.Stack {
	b.Helper()
	b.ReportMetric(0, "ns/op") // which is mostly waiting
	cluster, err := stack.Start(b.Context(), stack.Options{NoControllers: true, Stopped: true, Binary: *binary})
	must(b, err)
	b.Cleanup(func() { must(b, cluster.Close()) })
	return cluster
}

func defaultSettings(flags ...string) stack.Settings {
	if *profiles != "" {
		flags = append(flags, "--profiling")
	}
	return stack.Settings{Defaults: true, Flags: append(flags, strings.Fields(*serverFlags)...)}
}

// await polls until nothing is missing.
func await(b *testing.B, cluster *stack.Stack, what string, missing func() int) {
	b.Helper()
	if wait.PollUntilContextTimeout(b.Context(), 50*time.Millisecond, 10*time.Minute, true, func(context.Context) (bool, error) {
		return missing() == 0 || !cluster.Tidemark.Running(), nil
	}) != nil || !cluster.Tidemark.Running() {
		b.Fatalf("still waiting for %d %s:\n%s", missing(), what, cluster.Tidemark.LogTail(20))
	}
}

// saveProfile stores what Tidemark serves at /debug/pprof/source, if profiles are wanted.
func saveProfile(b *testing.B, replica *stack.Tidemark, source, name string) {
	if *profiles == "" {
		return
	}
	profile, err := replica.Get(b.Context(), "/debug/pprof/"+source)
	if err == nil {
		err = os.WriteFile(filepath.Join(*profiles, name+".pprof"), []byte(profile), 0o600)
	}
	if err != nil {
		b.Error(err)
	}
}

// target is a bound on a figure. The zero value is none.
type target struct {
	relation string
	bound    float64
}

func atMost(bound float64) target  { return target{"at most", bound} }
func atLeast(bound float64) target { return target{"at least", bound} }

// show prints a figure as soon as it is known. A miss fails nothing, since it may be the machine's.
func show(what string, value float64, unit string, want target) {
	line := fmt.Sprintf("  %-58s %10.2f %-4s", what, value, unit)
	if want != (target{}) {
		verdict := "MISSED"
		if (want == atMost(want.bound) && value <= want.bound) || (want == atLeast(want.bound) && value >= want.bound) {
			verdict = "met"
		}
		line += fmt.Sprintf(" %s %g: %s", want.relation, want.bound, verdict)
	}
	fmt.Println(strings.TrimRight(line, " "))
}

func note(what string, value float64, unit string) { show(what, value, unit, target{}) }
