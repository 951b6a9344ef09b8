package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOwnNamespace(t *testing.T) {
	inPod, outside := filepath.Join(t.TempDir(), "namespace"), filepath.Join(t.TempDir(), "absent")
	if err := os.WriteFile(inPod, []byte("from-pod\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ variable, file, want string }{
		{"from-variable", inPod, "from-variable"},
		{"", inPod, "from-pod"},
		{"", outside, ""},
		{"$(NAMESPACE)", inPod, ""},
	} {
		got, err := ownNamespace(func(string) (string, bool) { return test.variable, true }, test.file)
		if got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
