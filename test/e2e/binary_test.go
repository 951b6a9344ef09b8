package e2e

import (
	"bytes"
	"os"
	"testing"
)

// One reachable call of reflect's Method, as in text/template, makes the linker
// keep every exported method. That costs the server 13 MiB of resident memory.
func TestServerLinksOnlyMethodsThatItCanCall(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(cluster.Binary)
	must(t, err)
	// Stack traces need the names of functions, so even a stripped program has them.
	has := func(function string) bool { return bytes.Contains(program, []byte(function)) }
	if !has("k8s.io/api/core/v1.(*Pod).Unmarshal") {
		t.Fatal("cannot find the names of the program's functions")
	}
	if has("applyconfigurations/core/v1.(*PodApplyConfiguration).WithSpec") {
		t.Error("unused methods are linked; look for <ReflectMethod> in the output of go build -tags=grpcnotrace -ldflags=-dumpdep ./cmd/tidemark")
	}
}
