package manifest

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

const unrendered = "this is a template that has not been rendered; pipe the output of `helm template` to -f -"

var (
	parserError = regexp.MustCompile(`(?s)^(?:error converting YAML to JSON: )?(?:yaml: )?(?:line (\d+): )?(.*)`)
	// templateAction stands where a key or a value should. Inside a string it is only text.
	templateAction = regexp.MustCompile(`^[^#"']*\{\{`)
	codeFence      = regexp.MustCompile("^```")
	slashComment   = regexp.MustCompile(`^\s*//`)
	tabIndent      = regexp.MustCompile(`^[ -]*\t\s*\S`)
	oddIndent      = regexp.MustCompile(`^[^#"']*(^|[ :-])\x{a0}`)
)

// readYAML parses twice: for lines and limits, and then for values as kubectl
// reads them, which is by YAML 1.1.
func (f *file) readYAML(p part) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(p.text))
	err := decoder.Decode(&document)
	if err == nil {
		// kubectl would drop whatever follows a complete value.
		if err = decoder.Decode(&yaml.Node{}); err == nil {
			err = errors.New("a second document starts without ---")
		}
	}
	if !errors.Is(err, io.EOF) {
		f.refuse(p.explain(err))
		return
	}
	if len(document.Content) == 0 {
		return
	}
	outline := document.Content[0]
	if err := f.inspect(outline, p.above); err != nil {
		f.refuse(err)
		return
	}
	var value any
	if err := utilyaml.Unmarshal([]byte(p.text), &value); err != nil {
		f.refuse(p.explain(err))
	} else if value != nil {
		f.add(value, outline)
	}
}

// explain looks for the usual causes first, since a parser often notices them lines later.
func (p part) explain(err error) *load.Unreadable {
	match := parserError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	line, cause := max(line, 1), match[2]
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(p.above + line)
	}
	lines := strings.Split(p.text, "\n")
	// A parser names the line where it stopped, which may be a little past the cause, or the start of its block.
	from := min(max(line-3, 0), len(lines))
	for _, usual := range []struct {
		sign    *regexp.Regexp
		message string
	}{
		{templateAction, unrendered},
		{codeFence, "the line is a Markdown code fence; remove it, and the other of the pair"},
		{slashComment, "neither YAML nor JSON has // comments; remove the line"},
		{tabIndent, "the line is indented with a tab, which YAML forbids; indent with spaces"},
		{oddIndent, "the line has a no-break space, as text copied from a web page does; type plain spaces"},
	} {
		if i := slices.IndexFunc(lines[from:], usual.sign.MatchString); i >= 0 {
			return errorAt(p.above+from+i+1, "%s", usual.message)
		}
	}
	if strings.Contains(cause, "unsupported value") {
		return errorAt(p.above+line, "the document has .inf or .nan, which Kubernetes cannot store; write a finite number")
	}
	return errorAt(p.above+line, "this is not valid YAML: %.200s; check the indentation, quotes and brackets from here on", cause)
}
