package manifest

import (
	yaml "go.yaml.in/yaml/v3"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// valueBytes is what a value counts for beside its text, so that empty ones add up too.
const valueBytes = 16

// extent is how much a value holds once its aliases are expanded.
type extent struct{ bytes, depth int }

type inspection struct {
	*file
	above   int
	anchors map[*yaml.Node]extent
}

// inspect checks an outline's keys and limits without expanding any alias, and
// moves its lines down by those above it.
func (f *file) inspect(outline *yaml.Node, above int) *load.Unreadable {
	i := inspection{file: f, above: above, anchors: map[*yaml.Node]extent{}}
	_, err := i.measure(outline, 0)
	return err
}

func (i *inspection) measure(node *yaml.Node, depth int) (extent, *load.Unreadable) {
	node.Line += i.above
	size := extent{bytes: valueBytes + len(node.Value)}
	if node.Kind == yaml.AliasNode {
		var complete bool
		if size, complete = i.anchors[node.Alias]; !complete {
			return size, errorAt(node.Line, "the alias *%.40s is inside its own anchor; write the value out", node.Value)
		}
		if i.aliasedBytes += size.bytes; i.aliasedBytes > maxAliasedBytes {
			return size, errorAt(node.Line, "the file's aliases expand to over the limit of %d MiB; use fewer, or split the file", maxAliasedBytes>>20)
		}
	}
	if depth+size.depth > maxNesting {
		return size, tooDeep(node.Line)
	}
	for _, nested := range node.Content {
		inner, err := i.measure(nested, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
	}
	if node.Anchor != "" {
		i.anchors[node] = size
	}
	if node.Kind == yaml.MappingNode {
		return size, checkKeys(node)
	}
	return size, nil
}

func checkKeys(mapping *yaml.Node) *load.Unreadable {
	for i := 0; i < len(mapping.Content); i += 2 {
		switch key := mapping.Content[i]; key.Kind {
		case yaml.MappingNode: // {{ .Values.name }} is a map with a map for its key
			return errorAt(key.Line, unrendered)
		case yaml.SequenceNode:
			return errorAt(key.Line, "a list stands where a key should; quote it")
		default:
		}
	}
	return nil
}

func tooDeep(line int) *load.Unreadable {
	return errorAt(line, "values nest deeper than the limit of %d; check the brackets and indentation", maxNesting)
}
