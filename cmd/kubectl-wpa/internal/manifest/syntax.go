package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

var parserError = regexp.MustCompile(`(?s)^(?:error converting YAML to JSON: )?(?:yaml: )?(?:line (\d+): )?(.*)`)

const strayMark = "the line starts with a byte-order mark, as when files are joined; give each file its own -f"

// usualCauses are mistakes that a parser reports obscurely, or lines later.
var usualCauses = []struct {
	line    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`\x00`), "it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8"},
	{regexp.MustCompile(`^[^#"']*\{\{`), "this is a template that has not been rendered; pipe the output of `helm template` to -f -"},
	{regexp.MustCompile("^```"), "the line is a Markdown code fence; remove it, and the other of the pair"},
	{regexp.MustCompile(`^\s*//`), "neither YAML nor JSON has // comments; remove the line"},
	{regexp.MustCompile(`^\x{feff}`), strayMark},
	{regexp.MustCompile(`\x1a`), "the line has a ^Z, with which Windows' copy ends joined files; remove it, or use copy /b"},
	{regexp.MustCompile(`^[ -]*\t\s*[^\s"{}\[\]]`), "the line is indented with a tab, which YAML forbids; indent with spaces"},
	{regexp.MustCompile(`^[^#"']*(^|[ :-])\x{a0}`), "the line has a no-break space, as text copied from a web page does; type plain spaces"},
}

var looksLikeJSON = regexp.MustCompile(`^\s*\{\s*"`)

// explain gives a parser's error a line in the file, and a remedy.
func (p part) explain(err error) *load.Unreadable {
	match := parserError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	lines := bytes.Split(p.text, []byte("\n"))
	// A parser names the line where it stopped, which may be a little past the cause, or the start of its block.
	from := min(max(line-3, 0), len(lines))
	for _, usual := range usualCauses {
		if i := slices.IndexFunc(lines[from:], usual.line.Match); i >= 0 {
			return errorAt(p.above+from+i+1, "%s", usual.message)
		}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(p.text, &json.RawMessage{})); ok && looksLikeJSON.Match(p.text) {
		line = bytes.Count(p.text[:syntax.Offset-1], []byte("\n")) + 1
		return errorAt(p.above+line, "this is not valid JSON: %v; check the commas, quotes and brackets", syntax)
	}
	switch line, cause := p.above+max(line, 1), match[2]; {
	case strings.Contains(cause, "unsupported value"):
		return errorAt(line, "the document has .inf or .nan, which Kubernetes cannot store; write a finite number")
	case bytes.HasPrefix(lines[0], []byte("%YAML")):
		return errorAt(line, "kubectl does not take a %%YAML directive; remove the line")
	case strings.Contains(cause, "<document start>"):
		return errorAt(line, "more follows the end of a document, which kubectl would drop; put a line of --- before it")
	default:
		return errorAt(line, "this is not valid YAML: %.200s; check the indentation, quotes and brackets from here on", cause)
	}
}
