package main

import (
	"context"
	"os"
	"runtime/debug"

	"k8s.io/client-go/tools/cache"
)

// garbagePercent is half of Go's default. The heap is mostly caches that
// last, and little is allocated at rest, so collecting sooner costs little.
const garbagePercent = 50

// collectSoonerOnce leaves the first lists to Go's default. They allocate twenty
// times what is kept, while the heap is still far from its final size.
func collectSoonerOnce(synced cache.InformerSynced) task {
	return func(ctx context.Context) {
		if _, set := os.LookupEnv("GOGC"); !set && cache.WaitForCacheSync(ctx.Done(), synced) {
			debug.SetGCPercent(garbagePercent)
		}
	}
}
