// Package e2e tests the built program on a real control plane.
//
// All tests share one stack. Most call t.Parallel and keep to their own
// namespace and metric names. Those that restart Tidemark or break Datadog for
// everyone do not call it, so they run alone, and they restore what they change.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/demofleet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

var cluster *stack.Stack

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("Skipping end-to-end tests because of -short.")
		return
	}
	var err error
	if cluster, err = stack.Start(context.Background(), stack.Options{PodStartup: time.Second}); err != nil {
		fmt.Fprintln(os.Stderr, "Starting the stack:", err)
		os.Exit(1)
	}
	ctx, stopAgent := context.WithCancel(context.Background())
	code := 1
	if err := cluster.ReportPods(ctx, demofleet.ClusterName); err != nil {
		fmt.Fprintln(os.Stderr, "Starting the Agent's stand-in:", err)
	} else {
		code = m.Run()
	}
	stopAgent()
	if err := cluster.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "Stopping the stack:", err)
		code = 1
	}
	os.Exit(code)
}
