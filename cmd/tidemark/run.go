package main

import (
	"context"
	"sync"
)

// task runs until its context ends.
type task = func(context.Context)

// parts are what a replica runs.
type parts struct {
	serve    func(context.Context) error
	workers  []task
	election task
}

// run stops in order. The server goes first, since its last requests need the
// workers; the Lease goes last, so that no writer overlaps with the next leader.
func (p *parts) run(ctx context.Context) error {
	stopElection := start(ctx, p.election)
	defer stopElection()
	stopWorkers := start(ctx, p.workers...)
	defer stopWorkers()
	return p.serve(ctx)
}

// start runs tasks until stop is called, even after ctx ends. stop waits for them.
func start(ctx context.Context, tasks ...task) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, run := range tasks {
		running.Go(func() { run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
