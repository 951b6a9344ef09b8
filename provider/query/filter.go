package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	maxTag   = 200 // Datadog cuts key:value there
	maxTerms = 100
)

var underscores = regexp.MustCompile(`__+`)

// term is one requirement: the tag has one of values, or with negated, none.
type term struct {
	key     string
	values  []string
	negated bool
}

// Filter returns what goes between a query's braces. Selectors that mean the
// same give the same text, whether they come from a spec or from a request.
func Filter(selector *metav1.LabelSelector) (string, error) {
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return "*", nil
	}
	count := len(selector.MatchLabels) + len(selector.MatchExpressions)
	if count > maxTerms {
		return "", fmt.Errorf("the selector has %d requirements; keep to the limit of %d", count, maxTerms)
	}
	terms := make([]term, 0, count)
	for key, value := range selector.MatchLabels {
		terms = append(terms, term{key: key, values: []string{value}})
	}
	// Map order must not choose the error.
	slices.SortFunc(terms, func(a, b term) int { return strings.Compare(a.key, b.key) })
	for _, t := range terms {
		if err := checkTags(t.key, t.values); err != nil {
			return "", err
		}
	}
	for _, expression := range selector.MatchExpressions {
		t, err := termOf(expression)
		if err != nil {
			return "", err
		}
		terms = append(terms, t)
	}
	if fitsSymbolicForm(terms) {
		return join(terms, term.symbolic, ","), nil
	}
	if slices.ContainsFunc(terms, term.hasKeyword) {
		return "", errors.New("the selector needs Datadog's AND, OR, NOT and IN, and has one of those words as a key or value; write the filter in a DatadogMetric")
	}
	return join(terms, term.keyword, " AND "), nil
}

func termOf(expression metav1.LabelSelectorRequirement) (term, error) {
	key, operator := expression.Key, expression.Operator
	values := slices.Compact(slices.Sorted(slices.Values(expression.Values)))
	if err := checkTags(key, values); err != nil {
		return term{}, err
	}
	lists := operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpNotIn
	tests := operator == metav1.LabelSelectorOpExists || operator == metav1.LabelSelectorOpDoesNotExist
	switch {
	case !lists && !tests:
		return term{}, fmt.Errorf("the selector's operator %.40q has no Datadog filter; use In, NotIn, Exists or DoesNotExist", operator)
	case lists == (len(values) == 0):
		return term{}, fmt.Errorf("the selector has %s with %d values for %q; In and NotIn need values, and the others take none", operator, len(values), key)
	case operator == metav1.LabelSelectorOpIn && len(values) == 1:
		return term{key: key, values: values}, nil // the same as in matchLabels
	case tests:
		values = []string{"*"}
	}
	// A tag spelled as Datadog never stores it would match nothing. In a list
	// that drops series unnoticed, and in a negation it widens the query.
	for i, value := range values {
		values[i] = asStored(value)
	}
	slices.Sort(values)
	negated := operator == metav1.LabelSelectorOpNotIn || operator == metav1.LabelSelectorOpDoesNotExist
	return term{key: asStored(key), values: slices.Compact(values), negated: negated}, nil
}

func asStored(text string) string { return underscores.ReplaceAllString(strings.ToLower(text), "_") }

func checkTags(key string, values []string) error {
	if key == "" || key[0] == '-' || len(key) > maxTag || !consistsOf(key, "_-./") {
		return fmt.Errorf("the selector's key %.80q is not a Datadog tag name; use letters, digits and _ - . /", key)
	}
	for _, value := range values {
		switch {
		case value == "":
			return fmt.Errorf("the selector has an empty value for %q, which no Datadog filter expresses; give a value, or use Exists", key)
		case len(key)+len(":")+len(value) > maxTag:
			return fmt.Errorf("the selector's tag %q is longer than Datadog's limit of %d characters; shorten it", key, maxTag)
		case !consistsOf(value, "_-./:"):
			return fmt.Errorf("the selector's value %q for %q is not a plain tag value; for wildcards or other syntax, write the query in a DatadogMetric", value, key)
		}
	}
	return nil
}

// fitsSymbolicForm is false where a key would repeat, which Datadog may read as OR.
func fitsSymbolicForm(terms []term) bool {
	for i, t := range terms {
		if len(t.values) > 1 {
			return false
		}
		for _, earlier := range terms[:i] {
			if strings.EqualFold(earlier.key, t.key) && earlier.symbolic() != t.symbolic() {
				return false
			}
		}
	}
	return true
}

func (t term) symbolic() string {
	if t.negated {
		return "!" + t.key + ":" + t.values[0]
	}
	return t.key + ":" + t.values[0]
}

func (t term) keyword() string {
	not := ""
	if t.negated {
		not = "NOT "
	}
	if len(t.values) == 1 {
		return not + t.key + ":" + t.values[0]
	}
	return t.key + " " + not + "IN (" + strings.Join(t.values, ",") + ")"
}

// hasKeyword reports whether a word that stands alone could be read as syntax.
func (t term) hasKeyword() bool {
	return len(t.values) > 1 && (IsKeyword(t.key) || slices.ContainsFunc(t.values, IsKeyword))
}

// IsKeyword reports whether a word in lower case is part of the syntax of filters.
func IsKeyword(word string) bool { return slices.Contains([]string{"and", "or", "not", "in"}, word) }

func join(terms []term, render func(term) string, separator string) string {
	parts := make([]string, len(terms))
	for i, t := range terms {
		parts[i] = render(t)
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), separator)
}
