// Package manifest reads Kubernetes objects from files, as kubectl does.
package manifest

import (
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// The limits on one file.
const (
	maxFileBytes = 16 << 20
	// maxDocuments counts the items of lists too, and documents that cannot be read.
	maxDocuments = 20_000
	// maxNesting leaves room for a CRD's schema, which goes about 40 deep.
	maxNesting = 100
	// maxAliasedBytes is what all aliases together may stand for.
	maxAliasedBytes = 4 << 20
)

// Read reads YAML or JSON: any number of documents, with lists taken apart.
// One that is bad hides no other, so there may be documents beside an error.
func Read(source string, input io.Reader) ([]load.Document, error) {
	var r reader
	r.read(source, input)
	return r.documents, r.errors.orNil()
}

type reader struct {
	documents []load.Document
	errors    Errors
	seen      sets.Set[string]
}

func (r *reader) fail(source string, err *load.Unreadable) {
	err.Source = source
	r.errors = append(r.errors, err)
}

func (r *reader) read(source string, input io.Reader) {
	text, err := readText(input)
	if err != nil {
		r.fail(source, err)
		return
	}
	f := file{reader: r, source: source}
	for part := range split(text) {
		if f.count > maxDocuments {
			return
		}
		if !f.readJSON(part) {
			f.readYAML(part)
		}
	}
}

func readText(input io.Reader) (string, *load.Unreadable) {
	switch text, err := textfile.Read(input, maxFileBytes); {
	case errors.Is(err, textfile.ErrTooLarge):
		return "", errorAt(0, "it is over the limit of %d MiB; split it into several files", maxFileBytes>>20)
	case errors.Is(err, textfile.ErrNotText):
		return "", errorAt(0, "it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	case err != nil:
		return "", unreadable(err)
	default:
		return text, nil
	}
}

// part is the text between two document markers.
type part struct {
	text string
	// above is the number of lines before it.
	above int
}

// split cuts before parsing, as kubectl does, since a parser cannot go on after
// an error. It leaves out parts with nothing but comments.
func split(text string) iter.Seq[part] {
	return func(yield func(part) bool) {
		var start, end, above, lines int
		filled := false
		for line := range strings.Lines(text) {
			rest := line
			if isMarker(line) {
				if filled && !yield(part{text[start:end], above}) {
					return
				}
				start, above, filled, rest = end+len("---"), lines, false, line[len("---"):]
			}
			content := strings.TrimSpace(rest)
			filled = filled || content != "" && content[0] != '#' && !strings.HasPrefix(line, "%YAML")
			end, lines = end+len(line), lines+1
		}
		if filled {
			yield(part{text[start:], above})
		}
	}
}

func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || strings.ContainsRune(" \t\n#", rune(line[3])))
}

// file counts one file's documents and aliases against the limits.
type file struct {
	*reader
	source       string
	count        int
	aliasedBytes int
}

// admit counts a document, and reports whether it is within the limit.
func (f *file) admit(line int) bool {
	if f.count++; f.count == maxDocuments+1 {
		f.fail(f.source, errorAt(line, "the file has over the limit of %d documents and list items, so the rest is not read; split it into several files", maxDocuments))
	}
	return f.count <= maxDocuments
}

func (f *file) refuse(err *load.Unreadable) {
	if f.admit(err.Line) {
		f.fail(f.source, err)
	}
}

var kindName = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

// add takes an object, or the items of a list.
func (f *file) add(value any, outline *yaml.Node) {
	content, isObject := value.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	items, hasItems := content["items"]
	_, isList := items.([]any) // which is all that kubectl asks of a list
	switch kind, repeat := object.GetKind(), checkRepeats(object, outline); {
	case repeat != nil:
		f.refuse(repeat)
	case outline.Kind == yaml.SequenceNode:
		f.refuse(errorAt(outline.Line, "this is a bare list, which kubectl does not take; separate the objects with ---, or make them the items of a List"))
	case !isObject:
		f.refuse(errorAt(outline.Line, "this is not a Kubernetes object; write one with apiVersion, kind and metadata, or remove it"))
	case kind == "":
		f.refuse(errorAt(outline.Line, "the object has no kind; add one such as kind: WatermarkPodAutoscaler, or leave out a file that is no manifest"))
	case isList || hasItems && strings.HasSuffix(kind, "List"):
		f.addItems(object, outline)
	case !kindName.MatchString(kind):
		f.refuse(errorAt(outline.Line, "kind is %.80q, but a kind has only ASCII letters, digits and '-'; type it again", kind))
	case object.GetAPIVersion() == "":
		f.refuse(errorAt(outline.Line, "the object has no apiVersion; add the one that `kubectl api-resources` gives for %.80q", kind))
	case f.admit(outline.Line):
		f.documents = append(f.documents, load.Document{Source: f.source, Line: outline.Line, Object: object, Outline: outline})
	}
}

func (f *file) addItems(list *unstructured.Unstructured, outline *yaml.Node) {
	items, isList := list.Object["items"].([]any)
	if !isList && list.Object["items"] != nil {
		f.refuse(errorAt(outline.Line, "items is not a list; start each object in it with a dash"))
	}
	_, outlines := load.Child(outline, "items")
	for i, item := range items {
		// The API server leaves the type out of a typed list's items.
		if content, _ := item.(map[string]any); content != nil && content["kind"] == nil && content["apiVersion"] == nil {
			content["apiVersion"], content["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
		_, own := load.Child(outlines, strconv.Itoa(i))
		if own == nil { // the items are an alias
			own = &yaml.Node{Line: outline.Line}
		}
		f.add(item, own)
	}
}
