// Package query builds, parses and checks Datadog queries. All of it is
// pure, and no error repeats the value of a variable.
package query

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxSize bounds the Size of a query, and the sum over a batch. Longer URLs
	// risk a 414.
	MaxSize = 7000
	// MaxNesting bounds open brackets. Real formulas stay under ten.
	MaxNesting = 32

	// maxWritten refuses a huge input before any work is spent on it, and leaves
	// room for the indentation of a YAML block.
	maxWritten = 4 * MaxSize
	separator  = len("%2C")
)

var errTooLong = fmt.Errorf("it is longer than the limit of %d URL-encoded characters; shorten it, for example with wildcards", MaxSize-separator)

// Size is the room that a query takes in the URL of a batch.
func Size(text string) int { return len(url.QueryEscape(text)) + separator }

// Normalize trims a query and turns each run of white space into one space.
func Normalize(written string) (string, error) {
	if len(written) > maxWritten {
		return "", errTooLong
	}
	return strings.Join(strings.Fields(written), " "), nil
}

// Check parses a normalised query. It refuses one that was written for something
// else, and what could disturb the other queries of a batch, where commas separate
// queries and replies are matched by position. Whether the rest is meaningful is
// left to Datadog, whose grammar is not published.
func Check(text string) (*Node, error) { return scanner{}.check(text) }

// CheckUnexpandedList is Check for what another program sends as it was written, which may be several queries.
func CheckUnexpandedList(written string) (*Node, error) {
	text, err := Normalize(written)
	if err != nil {
		return nil, err
	}
	if name := variable.FindString(text); name != "" {
		return nil, fmt.Errorf("it has %.80s, which only a DatadogMetric expands; write the value in its place", name)
	}
	return scanner{takesList: true}.check(text)
}

func (s scanner) check(text string) (*Node, error) {
	tree, err := s.checkSyntax(text)
	if err == nil && !strings.Contains(text, "{") {
		err = errors.New("it has no filter; put {TAG:VALUE} or {*} after the metric name")
	}
	return tree, err
}

func (s scanner) checkSyntax(text string) (*Node, error) {
	switch {
	case text == "":
		return nil, errors.New("it is empty; write one such as avg:METRIC{TAG:VALUE}")
	case len(text) > MaxSize || Size(text) > MaxSize:
		return nil, errTooLong
	case !utf8.ValidString(text):
		return nil, errors.New("it is not valid UTF-8; type it again")
	}
	tree := Parse(text)
	return tree, cmp.Or(tree.Pasted(), s.checkBrackets(text))
}

func (s *scanner) checkBrackets(text string) error {
	position := 0
	for _, char := range text {
		position++
		if err := s.read(char); err != nil {
			return fmt.Errorf("at character %d, %w", position, err)
		}
	}
	switch {
	case s.quote != 0:
		return fmt.Errorf("a %c quote is never closed; close it", s.quote)
	case len(s.open) > 0:
		return fmt.Errorf("a %q is never closed; close it", s.open[len(s.open)-1])
	}
	return nil
}

var openerOf = map[rune]rune{')': '(', '}': '{', ']': '['}

// scanner allows quotes only inside brackets and brackets only outside quotes,
// so it finds the same top-level commas as Datadog, however that treats quotes.
type scanner struct {
	open     []rune
	quote    rune
	inFilter bool
	// takesList allows commas between whole queries.
	takesList bool
}

func (s *scanner) read(char rune) error {
	switch {
	case char == '\\' || !unicode.IsPrint(char):
		return fmt.Errorf("%U cannot be part of a query; remove it", char)
	case s.quote != 0:
		return s.readQuoted(char)
	}
	switch char {
	case '(', '{', '[':
		return s.push(char)
	case ')', '}', ']':
		return s.pop(char)
	case '\'', '"':
		if len(s.open) == 0 {
			return errors.New("a quote stands outside any function's arguments; remove it")
		}
		s.quote = char
	case ',':
		if len(s.open) == 0 && !s.takesList {
			return errors.New("a comma starts a second query; give each its own DatadogMetric, or combine them with arithmetic")
		}
	}
	return nil
}

func (s *scanner) readQuoted(char rune) error {
	if strings.ContainsRune("(){}[]", char) {
		return errors.New("a bracket stands inside quotes; close the quote first")
	}
	if char == s.quote {
		s.quote = 0
	}
	return nil
}

func (s *scanner) push(opener rune) error {
	if len(s.open) == MaxNesting {
		return fmt.Errorf("brackets nest deeper than the limit of %d; flatten the formula", MaxNesting)
	}
	if opener == '{' {
		if s.inFilter {
			return errors.New("a '{' opens inside a filter; if it starts a placeholder, write the value in its place")
		}
		s.inFilter = true
	}
	s.open = append(s.open, opener)
	return nil
}

func (s *scanner) pop(closer rune) error {
	last := len(s.open) - 1
	if last < 0 || s.open[last] != openerOf[closer] {
		return fmt.Errorf("a %q has no %q to close; balance the brackets", closer, openerOf[closer])
	}
	s.open = s.open[:last]
	if closer == '}' {
		s.inFilter = false
	}
	return nil
}
