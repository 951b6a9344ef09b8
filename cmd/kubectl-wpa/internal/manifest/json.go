package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// readJSON reads one object or a stream of them. It returns false for a part
// that is left to YAML, whose flow style starts alike.
func (f *file) readJSON(p part) bool {
	if !strings.HasPrefix(strings.TrimSpace(p.text), "{") {
		return false
	}
	values := json.NewDecoder(strings.NewReader(p.text))
	lines := lineCounter{text: p.text, line: p.above + 1}
	for first := true; f.count <= maxDocuments; first = false {
		start := int(values.InputOffset())
		if strings.TrimSpace(p.text[start:]) == "" {
			break
		}
		var raw json.RawMessage
		if err := values.Decode(&raw); err != nil {
			if first && (!looksLikeJSON(p.text) || yaml.Unmarshal([]byte(p.text), &yaml.Node{}) == nil) {
				return false
			}
			f.refuse(explainJSON(err, start, &lines))
			break
		}
		tokens := json.NewDecoder(strings.NewReader(p.text[start:]))
		tokens.UseNumber()
		outline := outlineJSON(tokens, func() int { return lines.at(start + int(tokens.InputOffset())) })
		var value any
		if err := f.inspect(outline, 0); err != nil {
			f.refuse(err)
		} else if err := utiljson.Unmarshal(raw, &value); err != nil {
			f.refuse(errorAt(outline.Line, "this JSON cannot be stored: %.200v; correct that value", err))
		} else {
			f.add(value, outline)
		}
	}
	return true
}

func looksLikeJSON(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(strings.TrimSpace(text)[1:]), `"`)
}

func explainJSON(err error, start int, lines *lineCounter) *load.Unreadable {
	if _, ok := errors.AsType[*json.SyntaxError](err); !ok {
		return errorAt(lines.at(len(strings.TrimRight(lines.text, " \t\n"))), "the JSON ends too early; close its brackets, or copy the file again")
	}
	// A Decoder's offsets leave out the space between values, so ask again.
	offset := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(lines.text[start:]), &json.RawMessage{})); ok {
		offset = int(syntax.Offset) - 1
	}
	line := lines.at(start + offset)
	if strings.Contains(err.Error(), "exceeded max depth") {
		return tooDeep(line)
	}
	return errorAt(line, "this is not valid JSON: %v; check the commas, quotes and brackets", err)
}

// outlineJSON gives valid JSON the outline that YAML has. A YAML parser would
// refuse some of JSON's escapes.
func outlineJSON(tokens *json.Decoder, line func() int) *yaml.Node {
	token, _ := tokens.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: line()}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		node.Value = fmt.Sprint(token)
		return node
	}
	for tokens.More() {
		node.Content = append(node.Content, outlineJSON(tokens, line))
	}
	_, _ = tokens.Token() // the closing bracket
	return node
}

// lineCounter turns rising offsets into lines.
type lineCounter struct {
	text         string
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	if offset = min(offset, len(c.text)); offset > c.offset {
		c.line += strings.Count(c.text[c.offset:offset], "\n")
		c.offset = offset
	}
	return c.line
}
