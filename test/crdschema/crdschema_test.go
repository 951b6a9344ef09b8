package crdschema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/crdschema"
)

const reference = `
spec:
  names: {kind: Pump, shortNames: [pu]}
  versions:
  - name: v1
    subresources: {status: {}}
    additionalPrinterColumns: [{name: flow, type: string, jsonPath: .flow}]
    schema:
      openAPIV3Schema:
        required: [flow, valves]
        properties:
          flow: {description: Litres, type: integer, format: int32, minimum: 1}
          valves: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: "^v"}}
`

type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestCompare(t *testing.T) {
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "crd.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, edit := range []struct {
		from, to string
		matters  bool
	}{
		{"Litres", "Gallons", false},
		{"[flow, valves]", "[valves, flow]", false},
		{"[flow, valves]", "[flow]", true},
		{"int32", "int64", true},
		{"minimum: 1", "minimum: 0", true},
		{"^v", "^w", true},
		{"list-type: set", "list-type: atomic", true},
		{"[pu]", "[]", true},
		{"{status: {}}", "{}", true},
		{"jsonPath: .flow", "jsonPath: .rate", true},
	} {
		got := &recorder{TB: t}
		crdschema.Compare(got, write(strings.Replace(reference, edit.from, edit.to, 1)), write(reference))
		if got.failed != edit.matters {
			t.Errorf("%q changed to %q: failed = %t, want %t", edit.from, edit.to, got.failed, edit.matters)
		}
	}
}
