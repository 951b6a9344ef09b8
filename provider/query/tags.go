package query

import (
	"slices"
	"strings"
	"unicode"
)

// Tag is one term of a metric's filter, such as env:prod, !zone:a or env IN (a, b).
type Tag struct {
	// Key is the whole term where that has no value, as * has none.
	Key    string
	Values []string
	// Required is set if every series must have one of the values: the term is neither negated nor beside an OR.
	Required bool
}

// Tags reads a metric's filter.
func (n *Node) Tags() []Tag {
	p := parser{text: strings.Trim(n.Filter, "{}")}
	return p.tags()
}

// tags reads to the end of the filter, or of the parentheses that it is in.
func (p *parser) tags() (tags []Tag) {
	negated, alternatives := false, false
	for p.peek() != 0 && !p.take(")") {
		first := len(tags)
		switch {
		case p.take(","):
		case p.take("!"), p.keyword("not"):
			negated = true
			continue
		case p.keyword("and"):
		case p.keyword("or"):
			alternatives = true
		case p.take("("):
			tags = append(tags, p.tags()...)
		default:
			tags = append(tags, p.tag())
		}
		if negated {
			makeOptional(tags[first:])
		}
		negated = false
	}
	if alternatives {
		makeOptional(tags)
	}
	return tags
}

func makeOptional(tags []Tag) {
	for i := range tags {
		tags[i].Required = false
	}
}

func (p *parser) tag() Tag {
	key, value, valued := strings.Cut(p.until(" ,()"), ":")
	tag, start := Tag{Key: key, Required: true}, p.at
	switch negated := p.keyword("not"); {
	case valued:
		if p.at = start; value == "" && !p.keyword("and") && !p.keyword("or") { // a space may follow the colon
			p.peek()
			value = p.until(" ,()")
			start = p.at
		}
		p.at, tag.Values = start, []string{value}
	case p.keyword("in") && p.take("("):
		tag.Values, tag.Required = listed(p.enclosed(")")), !negated
	default:
		p.at = start
	}
	return tag
}

// keyword consumes a word in either case, if it comes next.
func (p *parser) keyword(word string) bool {
	start := p.at
	if p.peek(); strings.EqualFold(p.until(" ,()"), word) {
		return true
	}
	p.at = start
	return false
}

// listed splits a list in braces or parentheses.
func listed(list string) []string {
	items := strings.Split(strings.Trim(list, "{}()"), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// Only returns the one value to which a filter narrows a tag, or "".
func Only(tags []Tag, key string) (only string) {
	for _, tag := range tags {
		if tag.Key != key || !tag.Required {
			continue
		}
		// Datadog may read a repeated key as OR.
		if len(tag.Values) != 1 || strings.Contains(tag.Values[0], "*") || only != "" && only != tag.Values[0] {
			return ""
		}
		only = tag.Values[0]
	}
	return only
}

// HasUpperCaseTag reports whether a filter names a tag value with a capital
// letter, which Datadog normally stores in lower case.
func (n *Node) HasUpperCaseTag() bool {
	return n.hasTag(func(tag Tag) bool {
		return slices.ContainsFunc(tag.Values, func(value string) bool {
			// The capitals of a variable's name are not the tag's.
			return strings.ContainsFunc(value, unicode.IsUpper) &&
				strings.ContainsFunc(placeholderPattern.ReplaceAllString(variable.ReplaceAllString(value, ""), ""), unicode.IsUpper)
		})
	})
}

func (n *Node) hasTag(test func(Tag) bool) bool {
	return n.Contains(func(part *Node) bool { return slices.ContainsFunc(part.Tags(), test) })
}
