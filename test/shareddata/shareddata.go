// Package shareddata finds third-party test inputs, which are kept out of the
// repository in a folder named "shared" beside it.
//
// Where that folder is absent, the calling test is skipped. So it is where one
// file is missing, unless CI=true: there it fails, so that a renamed file cannot
// switch a test off unnoticed.
package shareddata

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/checkout"
)

// Path returns the path of a shared file, such as "recordings/v1-429.json".
func Path(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(folder(t), filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		missing(t, path)
	}
	return path
}

// Glob returns the sorted paths of the shared files that match a pattern, such
// as "recordings/*.json". There is at least one.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	pattern = filepath.Join(folder(t), filepath.FromSlash(pattern))
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatalf("matching %s: %v", pattern, err)
	}
	if len(paths) == 0 {
		missing(t, pattern)
	}
	return paths
}

func folder(t testing.TB) string {
	t.Helper()
	root, err := checkout.Root()
	if err != nil {
		t.Fatal(err)
	}
	shared := filepath.Join(filepath.Dir(root), "shared")
	if _, err := os.Stat(shared); err != nil {
		t.Skipf("needs third-party data from %s, which is absent", shared)
	}
	return shared
}

func missing(t testing.TB, path string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", path)
	}
	t.Skipf("needs %s, which is missing", path)
}
