package history

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheCacheKeepsTheNewestFilesThatFit(t *testing.T) {
	folder := t.TempDir()
	for name, age := range map[string]time.Duration{"new": time.Hour, "old": day, "expired": shelfLife + day} {
		path, written := filepath.Join(folder, name), time.Now().Add(-age)
		if err := errors.Join(os.WriteFile(path, make([]byte, 10), 0o600), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ room, want int }{{100, 2}, {15, 1}} {
		prune(folder, int64(c.room))
		if files, _ := os.ReadDir(folder); len(files) != c.want || files[0].Name() != "new" {
			t.Errorf("%d bytes hold %v", c.room, files)
		}
	}
}
