package scalehistory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// A shard is a ConfigMap with one entry for each autoscaler, named by its UID and the format's version.
//
// Version 2 has a line for each scale, oldest first: a record as JSON, a tab, and its
// details. Time and Generation are differences from the line before. The lines are
// stored as columns, and gzipped.
//
// Version 1 is a gzipped JSON array of a WPA's scales as the API serves them, newest
// first. It is read as it is, and replaced when that history is next written.
const (
	suffixV1 = ".v1.json.gz"
	suffixV2 = ".v2.gz"

	maxPlainSize = 4 << 20
	// maxValues bounds the memory that an entry takes: "{}," decodes into over a hundred bytes.
	maxValues = 250_000
)

var layout = shards.Layout{Prefix: "tidemark-scales-", Count: 32, Label: "tidemark.dev/scales", LabelValue: "history"}

func checksum(uid types.UID) uint32 { return crc32.ChecksumIEEE([]byte(uid)) }

func shardIndex(owner types.UID) int { return int(checksum(owner) % uint32(layout.Count)) }

// ownerOf holds for entries of any version, so that a rollback keeps those it cannot read.
func ownerOf(entry string) types.UID {
	uid, _, _ := strings.Cut(entry, ".")
	return types.UID(uid)
}

// load returns an autoscaler's records, newest first. It has entries of both
// versions after a rollback. A damaged entry reads as empty, and the next scale replaces it.
func load(entries shards.Entries, owner types.UID) []record {
	records := decode(entries[string(owner)+suffixV2])
	for _, scale := range slices.Backward(decodeV1(entries[string(owner)+suffixV1])) {
		if !scale.DryRun {
			scale.Manager = statusqueue.FieldManager
		}
		records = add(records, decidedRecord(scale))
	}
	return records
}

func store(entries shards.Entries, owner types.UID, entry []byte) {
	delete(entries, string(owner)+suffixV1)
	entries[string(owner)+suffixV2] = entry
}

// A gzip writer is over a megabyte, and a busy cluster needs one for every scale.
var packers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// encode returns nil where decode would refuse the result for its size.
func encode(records []record) []byte {
	var lines []string
	var before record
	size, values := 0, 0
	for _, r := range slices.Backward(records) {
		relative := r
		relative.Time, before.Time = r.Time-before.Time, r.Time
		if r.Target != 0 {
			relative.Generation, before.Generation = r.Generation-before.Generation, r.Generation
		}
		head, _ := json.Marshal(relative) // plain data cannot fail
		line := string(head) + "\t" + r.details
		lines, size, values = append(lines, line), size+len(line)+1, values+strings.Count(line, ",")
	}
	plain := toColumns(lines)
	if max(size, len(plain)) > maxPlainSize || values > maxValues {
		return nil
	}
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	_, _ = packer.Write([]byte(plain)) // nor can a buffer
	_ = packer.Close()
	return packed.Bytes()
}

func decode(entry []byte) (records []record) {
	plain, err := stored.Unzip(entry, maxPlainSize)
	if err != nil {
		return nil
	}
	lines := fromColumns(string(plain), maxPlainSize)
	if len(lines) > maxScales {
		return nil
	}
	var before record
	values := 0
	for _, line := range lines {
		var r record
		head, details, _ := strings.Cut(line, "\t")
		if values += strings.Count(line, ","); values > maxValues || json.Unmarshal([]byte(head), &r) != nil {
			return nil
		}
		before.Time += r.Time
		if r.Time, r.details = before.Time, details; r.Target != 0 {
			before.Generation += r.Generation
			r.Generation = before.Generation
		}
		if stored.IsTime(r.moment()) {
			records = append(records, r)
		}
	}
	slices.Reverse(records)
	return records
}

func decodeV1(entry []byte) (scales []Scale) {
	plain, err := stored.Unzip(entry, maxPlainSize)
	if err != nil || bytes.Count(plain, []byte(",")) > maxValues || json.Unmarshal(plain, &[]quantities{}) != nil || json.Unmarshal(plain, &scales) != nil {
		return nil
	}
	return slices.DeleteFunc(scales[:min(len(scales), maxScales)], func(scale Scale) bool {
		return !stored.IsTime(scale.Time.Time) || slices.ContainsFunc(scale.Metrics, func(metric recommendationv1alpha1.Metric) bool {
			return metric.Timestamp != nil && !stored.IsTime(metric.Timestamp.Time)
		})
	})
}
