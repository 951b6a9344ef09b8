// Package damage has what the fuzz targets of stored state share.
package damage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Gzip compresses text as tightly as it can.
func Gzip(text string) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // fails only for an unknown level
	_, _ = packer.Write([]byte(text))                               // a buffer cannot fail
	_ = packer.Close()
	return packed.Bytes()
}

// AddStatuses seeds a fuzz target with JSON statuses that have a condition of
// the given type. A CRD's schema admits all of their times.
func AddStatuses(f *testing.F, conditionType string) {
	for _, status := range []string{`{}`, `{"conditions":null}`, `{"conditions":{}}`, `{"conditions":[null,{},7,[]]}`} {
		f.Add(status)
	}
	for _, moment := range []string{
		"2000-01-01T00:00:00Z", "2000-01-01t00:00:00z", "0001-01-01T00:00:00Z", "0000-01-01T00:00:00+10:00", "9999-12-31T23:59:59-10:00",
	} {
		for _, holds := range []string{"True", "False"} {
			f.Add(fmt.Sprintf(`{"conditions":[{"type":%q,"status":%q,"reason":"R","lastTransitionTime":%[3]q,"lastUpdateTime":%[3]q}]}`, conditionType, holds, moment))
		}
	}
}

// WithStatus returns an object as a watch delivers it. It skips the test for a status that is not a JSON object.
func WithStatus(t *testing.T, spec, status string) *unstructured.Unstructured {
	t.Helper()
	var specFields, statusFields map[string]any
	if err := kubejson.Unmarshal([]byte(spec), &specFields); err != nil {
		t.Fatal(err)
	}
	if kubejson.Unmarshal([]byte(status), &statusFields) != nil {
		t.Skip()
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"namespace": "shop", "name": "web"}, "spec": specFields, "status": statusFields,
	}}
}

// Encode returns a value as JSON, and fails the test unless a client could
// read that back. kube-apiserver refuses a time that Go cannot read.
func Encode[T any](t *testing.T, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, new(T))
	}
	if err != nil {
		t.Fatalf("%.2000s: %v", encoded, err)
	}
	return string(encoded)
}
