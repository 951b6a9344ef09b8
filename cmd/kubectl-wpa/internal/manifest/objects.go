package manifest

import (
	"regexp"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// file counts one file's documents and aliases against the limits.
type file struct {
	*reader
	source string
	// template is from the latest # Source: comment. One template can render several documents.
	template     string
	count        int
	aliasedBytes int
}

// admit counts a document against maxDocuments, and reports whether it is within the limit.
func (f *file) admit(line int) bool {
	if f.count++; f.count == maxDocuments+1 {
		f.fail(f.source, errorAt(line, "the file has over the limit of %d documents and list items, so the rest is not read; split it into several files", maxDocuments))
	}
	return f.count <= maxDocuments
}

func (f *file) refuse(err *load.Unreadable) {
	if err.Template = f.template; f.admit(err.Line) {
		f.fail(f.source, err)
	}
}

var kindName = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

// add takes an object, or the items of a list.
func (f *file) add(value any, outline *yaml.Node) {
	content, isObject := value.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	items, hasItems := content["items"]
	_, isList := items.([]any) // kubectl takes any object with items for a list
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
		f.documents = append(f.documents, load.Document{Source: f.source, Template: f.template, Line: outline.Line, Object: object, Outline: outline})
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
