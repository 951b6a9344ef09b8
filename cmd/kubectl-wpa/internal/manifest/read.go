// Package manifest reads Kubernetes objects from files, as kubectl does.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

// The limits on one file.
const (
	// kubectl lists 10,000 WPAs with their status in about 26 MiB of YAML, or 45 of JSON.
	maxFileBytes = 64 << 20
	// maxDocuments counts the items of lists too, and documents that cannot be read.
	maxDocuments = 20_000
	// maxValues bounds countValues, since parsing takes about 400 bytes for each value. That JSON has 2 million.
	maxValues = 3_000_000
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
	const split = "split it into several files"
	switch text, err := textfile.Read(input, maxFileBytes, split); {
	case err != nil:
		r.fail(source, unreadable(err))
	case countValues(text) > maxValues:
		r.fail(source, errorAt(0, "it is over the limit of %d lines, commas, brackets and dashes; %s", maxValues, split))
	default:
		(&file{reader: r, source: source}).readParts(text)
	}
}

// countValues estimates, without parsing, by the marks that can start a value.
func countValues(text string) (count int) {
	for _, mark := range []string{"\n", ",", "[", "{", "- "} {
		count += strings.Count(text, mark)
	}
	return count
}

// part is a piece of a file, and the number of lines above it.
type part struct {
	text  []byte
	above int
}

// readParts cuts the text at each line of ---, with kubectl's own reader.
func (f *file) readParts(text string) {
	unread := strings.NewReader(text)
	buffered := bufio.NewReader(unread)
	parts := utilyaml.NewYAMLReader(buffered)
	for start, above := 0, 0; f.count <= maxDocuments; {
		content, err := parts.Read()
		end := len(text) - unread.Len() - buffered.Buffered()
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			f.refuse(errorAt(above+strings.Count(text[start:end-1], "\n")+1, "%.100v; put --- on a line of its own, which ends in LF or CRLF", err))
		default:
			f.readPart(part{content, above})
		}
		start, above = end, above+strings.Count(text[start:end], "\n")
	}
}

// helmSource is the comment that Helm puts above what each template renders.
var helmSource = regexp.MustCompile(`\A(?:\s|---|#.*\n)*?# Source: (.+/(?:templates|crds)/.*\S)`)

// readPart reads any JSON objects at the start, and the rest as one YAML document.
func (f *file) readPart(p part) {
	if match := helmSource.FindSubmatch(p.text); match != nil {
		f.template = string(match[1])
	}
	for utilyaml.IsJSONBuffer(p.text) && f.count <= maxDocuments {
		stream := json.NewDecoder(bytes.NewReader(p.text))
		if stream.Decode(&json.RawMessage{}) != nil {
			break
		}
		object, rest := p.text[:stream.InputOffset()], p.text[stream.InputOffset():]
		f.readDocument(part{object, p.above}, jsonOutline(object), utiljson.Unmarshal)
		if len(bytes.TrimSpace(rest)) == 0 { // which may be tabs, and so no YAML
			return
		}
		p = part{rest, p.above + bytes.Count(object, []byte("\n"))}
	}
	if outline, err := yamlOutline(p.text); err != nil {
		f.refuse(p.explain(err))
	} else if outline != nil {
		f.readDocument(p, outline, utilyaml.Unmarshal)
	}
}

// readDocument takes lines from the outline, and values from unmarshal, which reads them as kubectl does.
func (f *file) readDocument(p part, outline *yaml.Node, unmarshal func([]byte, any) error) {
	var value any
	if _, overLimit := f.measure(outline, p.above, 0, map[*yaml.Node]extent{}); overLimit != nil {
		f.refuse(overLimit)
	} else if err := unmarshal(p.text, &value); err != nil {
		f.refuse(p.explain(err))
	} else if value != nil {
		f.add(value, outline)
	}
}
