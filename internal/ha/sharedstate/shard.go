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
	size, count := all.size(), uint32(1)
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
		plain := v.asJSON()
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

// asJSON is json.Marshal without its second scan of values that are JSON already.
func (v values) asJSON() []byte {
	plain := append(make([]byte, 0, v.size()+len(`"":,`)*len(v)+len("{}")), '{')
	for i, key := range slices.Sorted(maps.Keys(v)) {
		if i > 0 {
			plain = append(plain, ',')
		}
		quoted, _ := json.Marshal(key) // a string always encodes
		plain = append(append(append(plain, quoted...), ':'), v[key]...)
	}
	return append(plain, '}')
}

func (v values) size() (total int) {
	for key, value := range v {
		total += len(key) + len(value)
	}
	return total
}

// dropLargest removes a tenth of the bytes, largest notices first.
func (v values) dropLargest() (dropped int) {
	size := func(key Key) int { return len(key) + len(v[key]) }
	keys := slices.SortedFunc(maps.Keys(v), func(a, b Key) int { return cmp.Or(size(b)-size(a), cmp.Compare(a, b)) })
	for excess := v.size() / 10; excess > 0; dropped++ {
		excess -= size(keys[dropped])
		delete(v, keys[dropped])
	}
	return dropped
}
