package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const typographicQuotes = "“”‘’"

// placeholderPattern matches what dashboards, shells and template engines replace, and what word processors leave.
var placeholderPattern = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|\[\[.*?\]\]|[$#%]\{[^}]*\}|\$\([^)]*\)|\$[\w.-]*|<[A-Za-z_%.][^<>{}]*>|` +
	`%!\w\([^)]*\)|%\(\w+\)s|%[A-Za-z_]{3,}%|%[sdv]\b|@[A-Z_]+@|\b__[A-Z][A-Z\d_]*__\b|[` + typographicQuotes + `]`)

// dollarNames are real names in Lambda, API Gateway, Event Hubs and MQTT.
var dollarNames = []string{"$latest", "$default", "$connect", "$disconnect", "$sys"}

type placeholder struct {
	text string
	// mayBeLiteral is set where it can be part of a real tag, as in mssql$express or /users/<id>.
	// Datadog may clean a filter as it cleans tags, and then such a query finds data.
	mayBeLiteral bool
}

// placeholders lists those of a whole query.
func (n *Node) placeholders() (all []placeholder) {
	if !strings.ContainsAny(n.Text, "$#%<@["+typographicQuotes) && !strings.Contains(n.Text, "{{") && !strings.Contains(n.Text, "__") {
		return nil
	}
	// Tidemark's own variables are masked, or {%%env_TAGS%%} would be taken for Jinja's {% … %}.
	masked := variable.ReplaceAllStringFunc(n.Text, func(name string) string { return strings.Repeat("x", len(name)) })
	for _, at := range placeholderPattern.FindAllStringIndex(masked, -1) {
		before, found := masked[:at[0]], placeholder{text: n.Text[at[0]:at[1]]}
		if found.text[0] == '<' && n.hasThresholdAt(at[0]) {
			continue
		}
		if strings.LastIndexByte(before, '{') > strings.LastIndexByte(before, '}') && !strings.ContainsAny(found.text, "{( ") && found.text != "<nil>" {
			startsWord := strings.IndexByte(`{(,:! "'<`, before[len(before)-1]) >= 0
			found.mayBeLiteral = !startsWord || slices.Contains(dollarNames, strings.ToLower(found.text))
		}
		all = append(all, found)
	}
	return all
}

// hasThresholdAt reports whether a position is within an aggregator such as count(v: 0<v).
func (n *Node) hasThresholdAt(position int) bool {
	return n.Contains(func(part *Node) bool {
		return strings.Contains(part.Aggregator, ":") && part.start <= position && position < part.start+len(part.Aggregator)
	})
}

func (p placeholder) refusal() error {
	switch {
	case strings.Contains(typographicQuotes, p.text):
		return errors.New("it has typographic quotes, as text copied from a document does; type plain ones")
	case p.text == "<no value>" || p.text == "<nil>" || strings.HasPrefix(p.text, "%!"):
		return fmt.Errorf("it has %.80s, which a template writes for a value that is unset; set the value", p.text)
	case p.text[0] == '$':
		return fmt.Errorf("it has %.80s, a dashboard's or a shell's variable, which nothing fills in here; write out what it stands for, such as env:prod", p.text)
	}
	return fmt.Errorf("it has the placeholder %.80s; write the value in its place, or render the template before applying it", p.text)
}
