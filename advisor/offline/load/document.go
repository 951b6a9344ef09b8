// Package load turns objects, from files or from a cluster, into the autoscalers
// that lint, convert and replay work on.
package load

import (
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// Document is one object, and where it came from.
type Document struct {
	// Source is the file's name as the user gave it, or empty for an object from a cluster.
	Source string
	// Template is the Helm template that rendered the object, if a comment names one.
	Template string
	// Line is where the object starts, from 1; 0 where that is unknown.
	Line   int
	Object *unstructured.Unstructured
	// Outline gives the line of each field. It is nil for an object from a cluster.
	Outline *yaml.Node
}

// Chart is the Helm chart that rendered the object, or "". Its name begins the template's path.
func (d Document) Chart() string {
	chart, _, _ := strings.Cut(d.Template, "/")
	return chart
}

// LineOf returns the line of a field such as "spec.metrics[0].type", or of the
// nearest field around it that is there.
func (d Document) LineOf(path fields.Path) int {
	line, node := d.Line, d.Outline
	for step := range strings.FieldsFuncSeq(string(path), func(char rune) bool { return char == '.' || char == '[' || char == ']' }) {
		var start *yaml.Node
		if start, node = Child(node, step); node == nil {
			break
		}
		line = start.Line
	}
	return line
}

// Child returns a field's key and value, or a list's item as both.
func Child(parent *yaml.Node, step string) (start, value *yaml.Node) {
	if parent == nil {
		return nil, nil
	}
	if parent.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent.Content) {
			return parent.Content[i], parent.Content[i]
		}
		return nil, nil
	}
	for i := 0; i+1 < len(parent.Content); i += 2 {
		if parent.Content[i].Value == step {
			return parent.Content[i], parent.Content[i+1]
		}
	}
	return nil, nil
}

// Unreadable is a file, or one document in it, that cannot be read.
type Unreadable struct {
	Source string
	// Template is as in a Document.
	Template string
	// Line is 0 where the whole file is at fault.
	Line int
	// Message gives the cause and the remedy.
	Message string
}

func (u *Unreadable) Error() string {
	place := u.Source
	if u.Line > 0 {
		place += ":" + strconv.Itoa(u.Line)
	}
	return printable.Text(place + ": " + u.Message)
}
