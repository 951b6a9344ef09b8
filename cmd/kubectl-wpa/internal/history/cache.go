package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	// settlingTime is how long Datadog may still change a value.
	settlingTime = time.Hour
	// shelfLife is how long a series is kept that is not written again, and how much of one is kept beyond what was asked for.
	shelfLife = 30 * day
	// mostBytes are kept from one run to the next. A month of a service takes about 500 kB.
	mostBytes = 2 << 30
)

// cache has a file for each series, which only the user can read. It only
// saves time, so a file that cannot be read or written counts as absent.
type cache struct {
	// folder is empty for no cache.
	folder string
	source string
	now    time.Time
}

func openCache(root string, now time.Time, source ...string) cache {
	if root == "" {
		return cache{}
	}
	c := cache{filepath.Join(root, "tidemark", "history-v1"), fmt.Sprintf("%q", source), now}
	prune(c.folder, mostBytes)
	return c
}

// prune removes the files that are past their shelf life, and the oldest of those that do not fit.
func prune(folder string, room int64) {
	var files []fs.FileInfo
	entries, _ := os.ReadDir(folder)
	for _, each := range entries {
		if file, err := each.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 || time.Since(file.ModTime()) > shelfLife {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}

// entry has runs of equal values, since counts and settings seldom change.
type entry struct {
	Query, Cluster string
	Step           time.Duration
	// Values from Start until Settled are final.
	Start, Settled time.Time
	Values         []float64
	Minutes        []int32
}

func (e entry) series() timeseries.Series {
	series := timeseries.Series{Start: e.Start, Values: make([]float64, 0, e.Settled.Sub(e.Start)/time.Minute)}
	for i, value := range e.Values {
		for range e.Minutes[i] {
			series.Values = append(series.Values, value)
		}
	}
	return series
}

// lacksFrom is where a fetch must start for a span that starts at from.
func (e entry) lacksFrom(from time.Time) time.Time {
	if e.Start.After(from) || e.Settled.Before(from) {
		return from
	}
	return e.Settled
}

// pathOf is empty for a metric whose query is unknown, since that could have changed.
func (c cache) pathOf(want Want) string {
	if c.folder == "" || want.Measure == "" && want.Query == "" {
		return ""
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q", c.source, want.Workload, want.Measure, want.Query))
	return filepath.Join(c.folder, hex.EncodeToString(hash[:]))
}

func (c cache) read(want Want) (kept entry) {
	content, err := os.ReadFile(c.pathOf(want))
	if err != nil || len(content) < sha256.Size {
		return entry{}
	}
	if sum, body := content[:sha256.Size], content[sha256.Size:]; sha256.Sum256(body) != [sha256.Size]byte(sum) || gob.NewDecoder(bytes.NewReader(body)).Decode(&kept) != nil {
		return entry{}
	}
	return kept
}

// write keeps the settled part of a series, after the older minutes that adjoin it.
func (c cache) write(want Want, old entry, series Series) {
	path, start, settled := c.pathOf(want), series.Start, c.now.Add(-settlingTime-series.Step).Truncate(time.Hour).UTC()
	if series.End().Before(settled) {
		settled = series.End()
	}
	if path == "" || !settled.After(start) || settled.Equal(old.Settled) && !old.Start.After(start) {
		return
	}
	if old.lacksFrom(start).After(start) {
		start = start.Add(-min(start.Sub(old.Start), max(shelfLife-settled.Sub(start), 0)))
	}
	whole := old.series().Between(start, settled)
	whole.Overlay(series.Series)
	kept := entry{Query: series.Query, Cluster: series.Cluster, Step: series.Step, Start: start, Settled: settled}
	for _, value := range whole.Values {
		if last := len(kept.Values) - 1; last < 0 || math.Float64bits(value) != math.Float64bits(kept.Values[last]) {
			kept.Values, kept.Minutes = append(kept.Values, value), append(kept.Minutes, 0)
		}
		kept.Minutes[len(kept.Minutes)-1]++
	}
	var body bytes.Buffer
	if gob.NewEncoder(&body).Encode(kept) == nil && os.MkdirAll(c.folder, 0o700) == nil {
		// The checksum rejects a file that is damaged, cut short, or written by two runs at once.
		sum := sha256.Sum256(body.Bytes())
		_ = os.WriteFile(path, append(sum[:], body.Bytes()...), 0o600)
	}
}
