package sharedstate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// A shard is a ConfigMap whose one entry is a gzipped JSON object of notices by key.
const (
	// entryName carries the format's version.
	entryName = "v1.json.gz"

	maxShards = 8
	// plainPerShard, about 3,000 Datadog values, is where another shard is worth its requests.
	plainPerShard = 512 << 10
	// maxPlain bounds the memory that a shard takes, as gzip can pack a thousand bytes into one.
	maxPlain = 16 << 20
)

var layout = shards.Layout{Prefix: "tidemark-state-", Count: maxShards, Label: "tidemark.dev/state", LabelValue: "values"}

type values map[Key]json.RawMessage

func decode(content []byte) (values, error) {
	if content == nil {
		return nil, errors.New("it has no entry " + entryName)
	}
	plain, err := stored.Unzip(content, maxPlain)
	if err != nil {
		return nil, err
	}
	var decoded values
	err = json.Unmarshal(plain, &decoded)
	return decoded, err
}

// split deals values out over as few shards as their size allows.
func split(all values) (parts [maxShards]values) {
	size, count := 0, uint32(1)
	for key, value := range all {
		size += len(key) + len(value)
	}
	for count < maxShards && size > int(count)*plainPerShard {
		count *= 2
	}
	for i := range parts {
		parts[i] = values{}
	}
	for key, value := range all {
		parts[crc32.ChecksumIEEE([]byte(key))%count][key] = value
	}
	return parts
}

// encode gives equal bytes for equal values. To fit, it leaves out the largest,
// so that one huge notice cannot keep the others from being shared.
func (v values) encode() (content []byte, omitted int, err error) {
	for {
		plain, err := json.Marshal(v)
		if err != nil {
			return nil, 0, err
		}
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // fails only for an unknown level
		_, err = packer.Write(plain)
		if err := errors.Join(err, packer.Close()); err != nil {
			return nil, 0, err
		}
		if packed.Len() <= shards.MaxSize && len(plain) <= maxPlain {
			return packed.Bytes(), omitted, nil
		}
		omitted += v.dropLargest()
	}
}

// dropLargest removes a tenth of the bytes, largest notices first.
func (v values) dropLargest() (dropped int) {
	size := func(key Key) int { return len(key) + len(v[key]) }
	keys := slices.SortedFunc(maps.Keys(v), func(a, b Key) int { return cmp.Or(size(b)-size(a), cmp.Compare(a, b)) })
	excess := 0
	for key := range v {
		excess += size(key)
	}
	for excess /= 10; excess > 0; dropped++ {
		excess -= size(keys[dropped])
		delete(v, keys[dropped])
	}
	return dropped
}
