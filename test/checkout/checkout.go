// Package checkout locates the source tree that a test or the demo runs in.
package checkout

import (
	"fmt"
	"os"
	"path/filepath"
)

// Root returns the nearest folder, from the working directory upwards, that
// holds a go.mod. Unlike runtime.Caller, this also works under -trimpath.
func Root() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no go.mod in or above %s: run this from inside the repository", start)
		}
	}
}
