package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// yamlOutline parses a document for its lines and shape, and expands no alias. It returns nil for an empty one.
func yamlOutline(text []byte) (*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil {
		// kubectl would drop whatever follows a complete value.
		if err = decoder.Decode(&yaml.Node{}); err == nil {
			err = errors.New("a second document starts without a line of --- that ends in LF or CRLF")
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	return document.Content[0], nil
}

// jsonOutline masks the escapes that YAML lacks. If YAML refuses the text even so, every field gets the first line.
func jsonOutline(text []byte) *yaml.Node {
	masked := strings.NewReplacer(`\\`, `\\`, `\u`, "u", `\/`, "/", "\t", " ").Replace(string(text))
	outline, _ := yamlOutline([]byte(masked))
	return cmp.Or(outline, &yaml.Node{Line: 1})
}

// valueBytes is what a value counts for beside its text, so that empty ones add up too.
const valueBytes = 16

// extent is how much a value holds once its aliases are expanded.
type extent struct{ bytes, depth int }

// measure applies the limits on aliases and nesting, and adds the lines above the document to each node's.
func (f *file) measure(node *yaml.Node, above, depth int, anchors map[*yaml.Node]extent) (extent, *load.Unreadable) {
	node.Line += above
	size := extent{bytes: valueBytes + len(node.Value)}
	if node.Kind == yaml.AliasNode {
		size = anchors[node.Alias]
		if f.aliasedBytes += size.bytes; f.aliasedBytes > maxAliasedBytes {
			return size, errorAt(node.Line, "the file's aliases expand to over the limit of %d MiB; use fewer, or split the file", maxAliasedBytes>>20)
		}
	}
	if depth+size.depth > maxNesting {
		return size, errorAt(node.Line, "values nest deeper than the limit of %d; check the brackets and indentation", maxNesting)
	}
	for _, nested := range node.Content {
		inner, err := f.measure(nested, above, depth+1, anchors)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size, nil
}

// autoscalingGroups are the API groups whose objects may not repeat a key at any depth.
// Helm charts repeat keys in other objects, and kubectl takes the last.
var autoscalingGroups = []string{"autoscaling", "datadoghq.com", "tidemark.dev"}

// checkRepeats always looks at an object's own keys, where a repeat may hide a whole object.
func checkRepeats(object *unstructured.Unstructured, outline *yaml.Node) *load.Unreadable {
	return firstRepeat(outline, true, slices.Contains(autoscalingGroups, object.GroupVersionKind().Group) && !object.IsList())
}

func firstRepeat(node *yaml.Node, top, descend bool) *load.Unreadable {
	firsts := map[string]int{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key := node.Content[i]
		switch first, repeated := firsts[key.Value]; {
		case top && strings.HasPrefix(key.Value, "\ufeff"): // kubectl takes the mark for part of the key
			return errorAt(key.Line, strayMark)
		case !repeated:
			firsts[key.Value] = i
		case top && key.Value == "apiVersion":
			return errorAt(key.Line, "apiVersion is given again after line %d; put a line of --- between two objects", node.Content[first].Line)
		case key.Tag != "!!merge" && !sameScalar(node.Content[first+1], node.Content[i+1]):
			return errorAt(key.Line, "%.80q is given again after line %d, and only one can count; remove the other", key.Value, node.Content[first].Line)
		}
	}
	for i := 0; descend && i < len(node.Content); i++ {
		if err := firstRepeat(node.Content[i], false, true); err != nil {
			return err
		}
	}
	return nil
}

func sameScalar(a, b *yaml.Node) bool {
	return a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Value == b.Value
}
