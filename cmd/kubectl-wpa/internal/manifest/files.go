package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// extensions are those that kubectl looks for in a directory.
var extensions = []string{".json", ".yaml", ".yml"}

// ReadFiles reads paths as kubectl's -f does: files, the manifests directly in
// a directory, and "-" for stdin. Like Read, it returns all that it could read
// even with an error.
func ReadFiles(paths []string, stdin io.Reader) ([]load.Document, error) {
	return readPaths(paths, stdin, false)
}

// ReadTrees is ReadFiles that descends into subdirectories, as kubectl's -R does.
func ReadTrees(paths []string, stdin io.Reader) ([]load.Document, error) {
	return readPaths(paths, stdin, true)
}

func readPaths(paths []string, stdin io.Reader, recursive bool) ([]load.Document, error) {
	r := reader{seen: sets.New[string]()}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case path == "-":
			r.read("stdin", stdin)
		case strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://"):
			r.fail(path, errorAt(0, "URLs are not fetched; download it, or pipe it to -f -"))
		case err == nil && info.IsDir():
			if !r.readDirectory(path, recursive) {
				r.fail(path, errorAt(0, "the directory has no .json, .yaml or .yml file; name the files, or the directory that holds them"))
			}
		default:
			r.readFile(path)
		}
	}
	return r.documents, r.errors.orNil()
}

// readDirectory reports whether it found anything. It follows no link to a directory.
func (r *reader) readDirectory(path string, recursive bool) (found bool) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(path, unreadable(err))
		return true
	}
	for _, entry := range entries {
		switch name := filepath.Join(path, entry.Name()); {
		case entry.IsDir():
			found = recursive && r.readDirectory(name, true) || found
		case slices.Contains(extensions, filepath.Ext(name)):
			r.readFile(name)
			found = true
		}
	}
	return found
}

func (r *reader) readFile(path string) {
	if r.seen.Has(filepath.Clean(path)) {
		return
	}
	r.seen.Insert(filepath.Clean(path))
	file, err := os.Open(path)
	if err != nil {
		r.fail(path, unreadable(err))
		return
	}
	defer file.Close()
	r.read(path, file)
}

func unreadable(err error) *load.Unreadable {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return errorAt(0, "cannot be read: %v; check the path and its permissions", failed.Err)
	}
	return errorAt(0, "%v", err)
}
