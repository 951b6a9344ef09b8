package scalehistory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// A shard is a ConfigMap with one entry for each WPA: a gzipped JSON array of
// its scales, newest first, named by its UID and the format's version.
const (
	entrySuffix = ".v1.json.gz"

	maxPlainSize = 4 << 20
	// maxValues bounds the memory that an entry takes: "{}," decodes into over a hundred bytes.
	maxValues    = 250_000
	maxClockSkew = time.Hour
)

// The count leaves 3 KiB to each of 10,000 WPAs, and 20 scales on one metric take about one.
var layout = shards.Layout{Prefix: "tidemark-scales-", Count: 32, Label: "tidemark.dev/scales", LabelValue: "history"}

func shardIndex(wpa types.UID) int {
	return int(crc32.ChecksumIEEE([]byte(wpa)) % uint32(layout.Count))
}
func entryName(wpa types.UID) string { return string(wpa) + entrySuffix }

// ownerOf holds for entries of any version, so that a rollback keeps those it cannot read.
func ownerOf(entry string) types.UID {
	uid, _, _ := strings.Cut(entry, ".")
	return types.UID(uid)
}

// A gzip writer is over a megabyte, and a busy cluster needs one for every scale.
var packers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func encode(scales []Scale) []byte {
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	// Neither plain data nor a buffer can fail.
	_ = json.NewEncoder(packer).Encode(scales)
	_ = packer.Close()
	return packed.Bytes()
}

// decode takes a damaged entry for an empty one, which the next scale replaces.
func decode(entry []byte) []Scale {
	plain, err := stored.Unzip(entry, maxPlainSize)
	if err != nil || bytes.Count(plain, []byte(",")) > maxValues {
		return nil
	}
	// The API's own quantities can take minutes to parse, so they are tried first.
	var quantities []struct {
		Metrics []struct{ Value, LowWatermark, HighWatermark, Target *stored.Quantity }
	}
	var scales []Scale
	if json.Unmarshal(plain, &quantities) != nil || json.Unmarshal(plain, &scales) != nil {
		return nil
	}
	return slices.DeleteFunc(scales, func(scale Scale) bool {
		return !stored.IsTime(scale.Time.Time) || slices.ContainsFunc(scale.Metrics, func(metric recommendationv1alpha1.Metric) bool {
			return metric.Timestamp != nil && !stored.IsTime(metric.Timestamp.Time)
		})
	})
}

// withoutFuture drops scales that would push every real one out of the history.
func withoutFuture(scales []Scale, now time.Time) []Scale {
	return slices.DeleteFunc(scales, func(scale Scale) bool { return scale.Time.After(now.Add(maxClockSkew)) })
}

// merge puts recent scales before earlier ones. A write whose reply was lost has
// left some in both.
func merge(recent, earlier []Scale) []Scale {
	earlier = slices.DeleteFunc(earlier, func(old Scale) bool { return slices.ContainsFunc(recent, sameAs(old)) })
	all := slices.Concat(recent, earlier)
	slices.SortStableFunc(all, func(a, b Scale) int { return b.Time.Compare(a.Time.Time) })
	// A dry run repeats itself in every window, and is often switched on after the
	// very scale that is to be looked into. So it pushes real ones out of only half.
	dryRuns := 0
	for _, scale := range all {
		if scale.DryRun {
			dryRuns++
		}
	}
	for i := len(all) - 1; len(all) > kept && dryRuns > kept/2; i-- {
		if all[i].DryRun {
			all, dryRuns = slices.Delete(all, i, i+1), dryRuns-1
		}
	}
	return all[:min(len(all), kept)]
}

func sameAs(a Scale) func(Scale) bool {
	return func(b Scale) bool { return a.Time.Equal(&b.Time) && a.From == b.From && a.To == b.To }
}

// fit halves the largest entries until the shard can be stored, so that a WPA
// with dozens of metrics loses its own past and not its neighbours'.
func fit(entries shards.Entries) {
	for {
		size, largest := 0, ""
		for name, entry := range entries {
			size += len(name) + len(entry)
			if len(entry) >= len(entries[largest]) {
				largest = name
			}
		}
		if size <= shards.MaxSize {
			return
		}
		if scales := decode(entries[largest]); len(scales) > 1 {
			entries[largest] = encode(scales[:len(scales)/2])
		} else {
			delete(entries, largest)
		}
	}
}
