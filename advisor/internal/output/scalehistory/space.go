package scalehistory

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
)

const (
	// A history has the scales of the last keptFor, up to maxScales, and minScales of any age.
	keptFor   = 72 * time.Hour
	maxScales = 500
	minScales = 50
	// Where space is short, it has those of promisedFor, and details for the last detailedScales.
	promisedFor    = 48 * time.Hour
	detailedScales = 20
	// minRealScales outlast dry runs, which are often switched on after the very scale that is to be looked into.
	minRealScales = 10

	// entrySize bounds the memory that 1,000 histories take to 5 MiB.
	entrySize = 5 << 10
	// maxEntries leaves each 2.5 KiB of a shard. 10,000 autoscalers make 313, give or take 50.
	maxEntries = 400

	maxClockSkew = time.Hour
)

// capped keeps maxScales. A dry run repeats itself in every window, so it pushes real scales out of only half.
func capped(records []record) []record {
	dryRuns := 0
	for _, r := range records {
		if r.DryRun {
			dryRuns++
		}
	}
	for i := len(records) - 1; len(records) > maxScales && dryRuns > maxScales/2; i-- {
		if records[i].DryRun {
			records, dryRuns = slices.Delete(records, i, i+1), dryRuns-1
		}
	}
	return records[:min(len(records), maxScales)]
}

// withoutOlder drops the records before a moment, except the newest few and the last real scales.
func withoutOlder(records []record, moment time.Time, few int) (kept []record) {
	scales := 0
	for i, r := range records {
		if !r.DryRun {
			scales++
		}
		if i < few || r.Time >= moment.Unix() || !r.DryRun && scales <= minRealScales {
			kept = append(kept, r)
		}
	}
	return kept
}

// withoutFuture drops scales that would push every real one out of the history.
func withoutFuture(records []record, now time.Time) []record {
	return slices.DeleteFunc(records, func(r record) bool { return r.Time > now.Add(maxClockSkew).Unix() })
}

// pack encodes records in entrySize, or in as little over it as their promised part takes.
func pack(records []record, now time.Time) []byte {
	records = capped(withoutOlder(records, now.Add(-keptFor), minScales))
	for {
		entry := encode(records)
		if entry == nil {
			records = shrink(records, now)
			continue
		}
		if len(entry) <= entrySize {
			return entry
		}
		var shorter bool
		if records, shorter = dropSurplus(records, now); !shorter {
			return entry
		}
	}
}

// dropSurplus gives up some of what is beyond the promise: old scales, and then the oldest details.
func dropSurplus(records []record, now time.Time) (_ []record, shorter bool) {
	if kept := withoutOlder(records, now.Add(-promisedFor), detailedScales); len(kept) < len(records) {
		return kept, true
	}
	return records, dropDetails(records[min(len(records), detailedScales):])
}

// dropDetails drops the oldest quarter of those that are left, if any are.
func dropDetails(records []record) bool {
	var detailed []*record
	for i := range records {
		if records[i].details != "" {
			detailed = append(detailed, &records[i])
		}
	}
	for _, r := range detailed[len(detailed)*3/4:] {
		r.details = ""
	}
	return len(detailed) > 0
}

// shrink always gives up something. Scales within promisedFor go last.
func shrink(records []record, now time.Time) []record {
	if records, shorter := dropSurplus(records, now); shorter || dropDetails(records) {
		return records
	}
	return records[:len(records)*3/4]
}

// fit shrinks entries until their shard can be stored. namespaces has that of every entry's owner.
func fit(entries shards.Entries, namespaces map[types.UID]string, now time.Time) {
	for {
		name, full := nextToShrink(entries, namespaces)
		if !full {
			return
		}
		owner := ownerOf(name)
		records := load(entries, owner)
		delete(entries, name) // all that can be done with a version that this one cannot read
		if name != string(owner)+suffixV1 && name != string(owner)+suffixV2 {
			continue
		}
		if records = shrink(records, now); len(records) > 0 {
			store(entries, owner, pack(records, now))
		}
	}
}

// nextToShrink picks the largest entry, so that none loses anything while it is
// within an equal share. With so many entries that a share would be too small, it
// picks from the namespace that takes most.
func nextToShrink(entries shards.Entries, namespaces map[types.UID]string) (name string, full bool) {
	type usage struct {
		size    int
		largest string
	}
	total, groups := 0, map[string]usage{}
	for name, entry := range entries {
		group := ""
		if len(entries) > maxEntries {
			group = namespaces[ownerOf(name)]
		}
		used := groups[group]
		if len(entry) >= len(entries[used.largest]) {
			used.largest = name
		}
		used.size, total = used.size+len(name)+len(entry), total+len(name)+len(entry)
		groups[group] = used
	}
	var most usage
	for _, used := range groups {
		if used.size > most.size {
			most = used
		}
	}
	return most.largest, total > shards.MaxSize
}
