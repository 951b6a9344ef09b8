package e2e

import (
	"bytes"
	"os"
	"testing"
)

// links goes by the names that stack traces need, which even a stripped program has.
func links(t *testing.T, path, function string) bool {
	t.Helper()
	program, err := os.ReadFile(path)
	must(t, err)
	return bytes.Contains(program, []byte(function))
}

// One reachable call of reflect's Method, as in text/template, makes the linker keep every exported method.
func TestServerLinksOnlyMethodsThatItCanCall(t *testing.T) {
	t.Parallel()
	if !links(t, cluster.Binary, "k8s.io/api/core/v1.(*Pod).Unmarshal") {
		t.Fatal("cannot find the names of the program's functions")
	}
	if links(t, cluster.Binary, "applyconfigurations/core/v1.(*PodApplyConfiguration).WithSpec") {
		t.Error("unused methods are linked; look for <ReflectMethod> in the output of go build -tags=grpcnotrace -ldflags=-dumpdep ./cmd/tidemark")
	}
}

func TestProgramsCarryTheirTimeZones(t *testing.T) {
	t.Parallel()
	plugin, err := buildPlugin()
	must(t, err)
	for _, program := range []string{cluster.Binary, plugin} {
		if !links(t, program, "time/tzdata.loadFromEmbeddedTZData") {
			t.Errorf("%s does not import time/tzdata", program)
		}
	}
}
