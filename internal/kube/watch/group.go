package watch

import (
	"context"
	"slices"
	"sync"
)

// Runner is anything that fills from watches, such as a Cache.
type Runner interface {
	Run(context.Context)
	HasSynced() bool
}

// Group is several runners as one.
type Group []Runner

// Run runs every member until ctx ends.
func (g Group) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, member := range g {
		running.Go(func() { member.Run(ctx) })
	}
	running.Wait()
}

// HasSynced reports whether every member has.
func (g Group) HasSynced() bool {
	return !slices.ContainsFunc(g, func(member Runner) bool { return !member.HasSynced() })
}
