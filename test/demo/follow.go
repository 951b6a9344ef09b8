package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const (
	pollInterval = 500 * time.Millisecond
	rowFormat    = "%5s %8s | %9s %5s  %-22s | %9s %5s  %s\n"
)

// follow prints a row whenever something changes, until the duration is over.
func follow(ctx context.Context, cluster *stack.Stack, o options, out io.Writer) error {
	fmt.Fprintf(out, rowFormat, "TIME", "LOAD", "WPA READY", "WANTS", "REASON", "HPA READY", "WANTS", "REASON")
	var (
		previous observation
		wpa, hpa journey
	)
	for start := time.Now(); o.duration == 0 || time.Since(start) < o.duration; {
		seen := observe(ctx, cluster.Kube, o.metricName())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !cluster.Tidemark.Running() {
			return fmt.Errorf("tidemark has exited:\n%s", cluster.Tidemark.LogTail(20))
		}
		printChange(out, time.Since(start), previous, seen)
		previous = seen
		wpa.record(seen.wpa.replicas)
		hpa.record(seen.hpa.replicas)
		time.Sleep(pollInterval)
	}

	if err := errors.Join(wpa.check("WPA"), hpa.check("HPA")); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nBoth workloads went up and came down.")
	return nil
}

func printChange(out io.Writer, elapsed time.Duration, previous, seen observation) {
	if seen == previous {
		return
	}
	pods := func(s autoscalerState) string { return fmt.Sprintf("%d/%d", s.ready, s.replicas) }
	fmt.Fprintf(out, rowFormat, fmt.Sprintf("%.0fs", elapsed.Seconds()), seen.load,
		pods(seen.wpa), seen.wpa.wants, seen.wpa.reason,
		pods(seen.hpa), seen.hpa.wants, seen.hpa.reason)
	if seen.problem != "" && seen.problem != previous.problem {
		fmt.Fprintln(out, seen.problem)
	}
}

// journey notes whether a replica count has risen, and whether it has fallen.
type journey struct {
	last             int32
	wentUp, cameDown bool
}

func (j *journey) record(replicas int32) {
	if replicas == 0 {
		return // The count could not be read.
	}
	j.cameDown = j.cameDown || replicas < j.last
	j.wentUp = j.wentUp || j.last > 0 && replicas > j.last
	j.last = replicas
}

func (j *journey) check(autoscaler string) error {
	switch {
	case !j.wentUp:
		return fmt.Errorf("the %s's workload never went up", autoscaler)
	case !j.cameDown:
		return fmt.Errorf("the %s's workload never came down", autoscaler)
	default:
		return nil
	}
}
