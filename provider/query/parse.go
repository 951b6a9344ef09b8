package query

import (
	"regexp"
	"strings"
)

const (
	// nameEnds end a metric's name, in which a hyphen is a mistake and no minus.
	nameEnds = " (){}[],:+*/<>=!'\""
	wordEnds = nameEnds + "-"
)

var leadingNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// Parse never fails, since Datadog's grammar is not published: what it does not
// know becomes a node of kind Other, or an Operation with no operator.
func Parse(text string) *Node {
	p := parser{text: text}
	root := p.expression(0)
	for p.peek() != 0 { // a comma or a parenthesis that Check refuses
		p.at++
		root = p.operation(root, ",", p.expression(0))
	}
	return root
}

type parser struct {
	text string
	at   int
	// unfiltered is the end of the latest run of words that was found to have no filter, so that a-b-c is searched once.
	unfiltered int
}

// peek skips spaces, and returns 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if p.text[p.at] != ' ' {
			return max(p.text[p.at], 1)
		}
	}
	return 0
}

// take consumes a token if it comes next, and otherwise nothing.
func (p *parser) take(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(p.text[p.at:], " "), token)
	if found {
		p.at = len(p.text) - len(rest)
	}
	return found
}

// until consumes the text before the first of some characters. A %%variable%% is taken whole.
func (p *parser) until(ends string) string {
	start := p.at
	for p.at < len(p.text) && strings.IndexByte(ends, p.text[p.at]) < 0 {
		if p.text[p.at] == '%' {
			p.at += max(len(leadingVariable.FindString(p.text[p.at:]))-1, 0)
		}
		p.at++
	}
	return p.text[start:p.at]
}

// enclosed consumes the opening character that was just taken, and all up to its closer.
func (p *parser) enclosed(closer string) string {
	start := p.at - 1
	p.until(closer)
	p.take(closer)
	return p.text[start:p.at]
}

// operators are by rising precedence. The first level has a monitor's colon and comparison.
var operators = []string{":<>=!", "+-", "*/"}

func (p *parser) expression(level int) *Node {
	if level == len(operators) {
		return p.operand()
	}
	left := p.expression(level + 1)
	for {
		next, start := p.peek(), p.at
		switch {
		case next == 0 || next == ',' || next == ')':
			return left
		case strings.IndexByte(operators[level], next) >= 0:
			p.at++
			_ = p.take("=") || next == '*' && p.take("*")
		case level > 0:
			return left
		}
		operator := p.text[start:p.at]
		left = p.operation(left, operator, p.expression(level+1))
	}
}

func (p *parser) operation(left *Node, operator string, right *Node) *Node {
	return p.finish(&Node{Kind: Operation, start: left.start, Name: operator, Args: []*Node{left, right}})
}

func (p *parser) finish(n *Node) *Node {
	n.Text = strings.TrimRight(p.text[n.start:p.at], " ")
	return n
}

func (p *parser) operand() *Node {
	next := p.peek()
	n := &Node{start: p.at}
	switch {
	case p.take("-"), p.take("+"):
		return p.operation(n, string(next), p.operand())
	case p.take("{"):
		p.enclosed("}")
	case p.take("["):
		p.enclosed("]")
	case p.take("'"), p.take(`"`):
		p.enclosed(string(next))
	case p.take("}"), p.take("]"):
	default:
		p.named(n)
		p.suffixes(n)
	}
	return p.finish(n)
}

// named reads what starts with a word, or with a parenthesis.
func (p *parser) named(n *Node) {
	n.Name = p.until(wordEnds)
	if n.Name != "" && !isLetter(rune(n.Name[0])) {
		// A number is longer than its word where its exponent has a sign.
		if number := leadingNumber.FindString(p.text[n.start:]); len(number) >= len(n.Name) {
			n.Kind, n.Name, p.at = Number, number, n.start+len(number)
			return
		}
	}
	if p.take("(") {
		for n.Kind = Call; p.peek() != 0 && !p.take(")"); p.take(",") {
			n.Args = append(n.Args, p.expression(0))
		}
	}
	// An aggregator may take a threshold, as count(v: v<1) does.
	switch head, afterHead := p.text[n.start:p.at], p.at; {
	case n.Name != "" && !n.isMonitorWindow() && p.take(":"):
		*n = Node{Kind: Metric, start: n.start, Aggregator: head}
		n.Name = strings.TrimSpace(p.until("{(),"))
	case n.Kind == Call || n.Name == "" || p.at <= p.unfiltered:
		return
	default: // a metric with no aggregator is known by its filter
		if p.until(nameEnds); !strings.HasPrefix(strings.TrimLeft(p.text[p.at:], " "), "{") {
			p.at, p.unfiltered = afterHead, p.at
			return
		}
		n.Kind, n.Name = Metric, p.text[n.start:p.at]
	}
	if p.take("{") {
		n.Filter = p.enclosed("}")
	}
}

func (p *parser) suffixes(n *Node) {
	for {
		switch start := p.at; {
		case n.Kind == Metric && p.take("by") && p.take("{"):
			n.By = p.enclosed("}")
		case p.at == start && p.take("."):
			method := Method{Name: p.until(wordEnds)}
			if p.take("(") {
				method.Args = strings.Trim(p.enclosed(")"), "( )")
			}
			n.Methods = append(n.Methods, method)
		default:
			p.at = start
			return
		}
	}
}
