// Command demo runs Tidemark on a local control plane, and shows a
// WatermarkPodAutoscaler and a HorizontalPodAutoscaler following one load. It also
// has a small fleet with history, for `kubectl wpa advise`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/demofleet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

func main() {
	o := options{apiKey: os.Getenv("DD_API_KEY"), appKey: os.Getenv("DD_APP_KEY"), site: os.Getenv("DD_SITE")}
	o.addFlags(flag.CommandLine)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()

	switch {
	case interrupted && o.duration == 0:
		fmt.Println("\nStopped.")
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if err := o.validate(); err != nil {
		return err
	}
	fmt.Fprintln(out, "Building Tidemark and starting a Kubernetes control plane on loopback...")
	cluster, err := stack.Start(ctx, stack.Options{PodStartup: 2 * time.Second, Tidemark: o.tidemarkSettings()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	plugin, err := cluster.Build(ctx, "kubectl-wpa")
	if err != nil {
		return err
	}
	if !o.usesRealDatadog() {
		if err := demofleet.Stage(ctx, cluster); err != nil {
			return err
		}
		cluster.Datadog.SetSeries(o.metricName(), movingLoad(time.Now()))
	}
	manifest, err := workloads(o)
	if err != nil {
		return err
	}
	if err := cluster.Apply(ctx, namespace, manifest); err != nil {
		return err
	}
	printIntroduction(out, cluster, o, filepath.Dir(plugin))
	return follow(ctx, cluster, o, out)
}

func printIntroduction(out io.Writer, cluster *stack.Stack, o options, pluginFolder string) {
	source, advice := "a local stand-in for Datadog", "\n  kubectl wpa advise -n shop    # seven more services, with two weeks of simulated history\n  kubectl wpa explain hpa:checkout -n shop    # to go further, follow docs/guides/cut-the-bill.md"
	if o.usesRealDatadog() {
		source, advice = "Datadog", ""
	}
	fmt.Fprintf(out, `
Two Deployments follow %[1]s, read from %[2]s.
The WPA keeps it between %[3]g and %[4]g per replica; the HPA aims at %[4]g.

Try these in another terminal:

  export KUBECONFIG=%[5]q PATH="%[9]s:$PATH:%[6]s"%[10]s
  kubectl get recommendations
  kubectl get recommendation %[7]s -o yaml
  kubectl get wpa,hpa,deployments
  kubectl get --raw %[8]s

Press Ctrl-C to stop.

`, o.metricName(), source, o.low, o.high, cluster.Kubeconfig, cluster.Binaries, wpaName, metricPath(o.metricName()), pluginFolder, advice)
}
