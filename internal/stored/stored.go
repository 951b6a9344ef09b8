// Package stored reads what Tidemark keeps in the cluster, where a person or
// another program may have damaged it.
package stored

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Unzip refuses content that unpacks to more than limit bytes. It reads to the
// end, since only there does gzip compare its checksum.
func Unzip(content []byte, limit int) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(plain) > limit {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", limit>>20)
	}
	return plain, err
}

// IsTime reports whether a time can be written again. RFC 3339 lets an offset
// put one outside the years 0 to 9999, and kube-apiserver refuses that in UTC.
func IsTime(moment time.Time) bool {
	year := moment.UTC().Year()
	return year >= 0 && year <= 9999
}

// modestQuantity admits every float64, but not 1e-999999999, which takes minutes to parse.
var modestQuantity = regexp.MustCompile(`^"?[-+]?[0-9.]{1,128}([eE][-+]?[0-9]{1,3}|[a-zA-Z]{0,2})"?$`)

// Quantity decodes as a resource.Quantity does, but refuses null, which that
// takes for zero, and text that would be slow to parse.
type Quantity struct{ resource.Quantity }

// UnmarshalJSON implements json.Unmarshaler.
func (q *Quantity) UnmarshalJSON(text []byte) error {
	if !modestQuantity.Match(text) {
		return fmt.Errorf("%.40q is not a quantity of ordinary size", text)
	}
	return q.Quantity.UnmarshalJSON(text)
}
