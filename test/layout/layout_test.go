// Package layout holds the architecture that docs/architecture.md describes.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	module = "github.com/tidemark-autoscaler/tidemark/"
	// mostImports of the project's own packages is for those of the server.
	mostImports = 18
)

// layers may import only themselves and those after them. A package is in the layer with the longest prefix of its path.
var layers = [][]string{
	{"cmd"},
	{"apiserver"},
	{"advisor", "advisor/offline"},
	{"advisor/internal/recommend"},
	{"advisor/internal/controller"},
	{"advisor/internal/input", "advisor/internal/output"},
	{"advisor/model"},
	{"advisor/api"},
	{"provider"},
	{"internal", "manifests"},
}

// pure packages have no client, clock, logger, file or flag, and import no package of ours that has.
var pure = []string{
	"advisor/model", "advisor/api", "provider/api", "provider/query",
	"internal/autoscaler", "internal/fields", "internal/figure", "internal/metricname", "internal/timeseries",
}

var (
	impureImports = []string{
		"os", "io/fs", "path/filepath", "net/http", "flag", "log", "k8s.io/client-go", "k8s.io/utils/clock", "github.com/spf13", "github.com/prometheus",
	}
	clockCalls = []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}
)

func isUnder(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") })
}

// layerOf returns -1 for a package that is no part of the product.
func layerOf(path string) (layer int, prefix string) {
	layer = -1
	for i, prefixes := range layers {
		for _, candidate := range prefixes {
			if isUnder(path, candidate) && len(candidate) > len(prefix) {
				layer, prefix = i, candidate
			}
		}
	}
	return layer, prefix
}

type source struct {
	name, dir string
	syntax    *ast.File
	imports   []string
}

// product parses every Go file of the product, leaving out tests.
func product(t *testing.T) (sources []source) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if layer, _ := layerOf(name); err != nil || layer < 0 || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		found := source{name: name, dir: path.Dir(name)}
		if found.syntax, err = parser.ParseFile(token.NewFileSet(), name, text, 0); err != nil {
			return err
		}
		for _, spec := range found.syntax.Imports {
			found.imports = append(found.imports, strings.Trim(spec.Path.Value, `"`))
		}
		sources = append(sources, found)
		return nil
	})
	if err != nil || len(sources) == 0 {
		t.Fatalf("read %d files: %v", len(sources), err)
	}
	return sources
}

func (s source) ownImports() (own []string) {
	for _, imported := range s.imports {
		if relative, isOwn := strings.CutPrefix(imported, module); isOwn {
			own = append(own, relative)
		}
	}
	return own
}

func TestImportsRunOneWay(t *testing.T) {
	for _, file := range product(t) {
		from, fromPrefix := layerOf(file.dir)
		for _, imported := range file.ownImports() {
			switch to, toPrefix := layerOf(imported); {
			case to < from, to == from && toPrefix != fromPrefix:
				t.Errorf("%s imports %s, which is not in a layer below it", file.name, imported)
			case toPrefix == "advisor/offline" && !isUnder(file.dir, toPrefix, "cmd/kubectl-wpa"):
				t.Errorf("%s imports %s, which is only for the plugin", file.name, imported)
			case fromPrefix == "advisor/offline" && isUnder(imported, "advisor/internal"):
				t.Errorf("%s imports %s, which is only for the server", file.name, imported)
			}
		}
	}
}

func TestModelIsPure(t *testing.T) {
	for _, file := range product(t) {
		if !isUnder(file.dir, pure...) {
			continue
		}
		for _, imported := range file.imports {
			if own, isOwn := strings.CutPrefix(imported, module); isOwn && !isUnder(own, pure...) || isUnder(imported, impureImports...) {
				t.Errorf("%s imports %s", file.name, imported)
			}
		}
		for node := range ast.Preorder(file.syntax) {
			selector, isSelector := node.(*ast.SelectorExpr)
			if !isSelector {
				continue
			}
			// Some of the scheduler's helpers take a klog.Logger, and its zero value logs nothing.
			switch from, name := types.ExprString(selector.X), selector.Sel.Name; {
			case (from == "time" || from == "metav1") && slices.Contains(clockCalls, name), from == "klog" && name != "Logger":
				t.Errorf("%s uses %s.%s", file.name, from, name)
			}
		}
	}
}

func TestNoPackageOfTheServerImportsTooMany(t *testing.T) {
	imports := map[string]sets.Set[string]{}
	for _, file := range product(t) {
		if isUnder(file.dir, "advisor", "apiserver", "provider") {
			imports[file.dir] = imports[file.dir].Union(sets.New(file.ownImports()...))
		}
	}
	for dir, own := range imports {
		if own.Len() > mostImports {
			t.Errorf("%s imports %d of the project's packages, over the limit of %d; split it", dir, own.Len(), mostImports)
		}
	}
}
