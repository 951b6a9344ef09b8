package manifest

import (
	"slices"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// autoscalingGroups are those whose objects are held to one value for each key.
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
