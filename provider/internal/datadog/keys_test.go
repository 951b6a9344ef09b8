package datadog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeKey(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKeyFileForms(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for _, text := range []string{"k3y", "k3y\n", " k3y\r\n\r\n", "\ufeffk3y", "\xff\xfek\x003\x00y\x00\r\x00\n\x00"} {
		if key, err := KeyFile(writeKey(t, path, text)); err != nil || key.value != "k3y" {
			t.Errorf("%q: got %+v, %v", text, key, err)
		}
	}
	for _, text := range []string{"", "\n", `"k3y"`, "DD_API_KEY=k3y", "# prod\nk3y", "k3y\nk3y", "k3y\x00", strings.Repeat("k3y", 2000)} {
		if _, err := KeyFile(writeKey(t, path, text)); err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "k3y") {
			t.Errorf("%.20q: got %v, want an error with the path and without the key", text, err)
		}
	}
}

func TestKeyFollowsItsFileAndSurvivesABadOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	key, err := KeyFile(writeKey(t, path, "old"))
	if err != nil {
		t.Fatal(err)
	}
	writeKey(t, path, "new")
	if got, err := key.Current(); got != "new" || err != nil {
		t.Errorf("after a change, got %q, %v", got, err)
	}
	writeKey(t, path, "")
	if got, err := key.Current(); got != "new" || err == nil {
		t.Errorf("after truncation, got %q, %v", got, err)
	}
}
