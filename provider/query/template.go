package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// ClusterNamePlaceholder stands for Variables.ClusterName in a query.
const ClusterNamePlaceholder = "%%" + clusterNameVariable + "%%"

const (
	clusterNameVariable = "tag_kube_cluster_name"
	envPrefix           = "env_"
	// shortestSecret is the least part of a variable's value that Conceal hides.
	shortestSecret = 4
	// cutMarks stand where Datadog begins or ends a quotation.
	cutMarks = "'\"`.…"
)

const variablePattern = `%%([\w.-]{1,100})%%`

var (
	variable        = regexp.MustCompile(variablePattern)
	leadingVariable = regexp.MustCompile("^" + variablePattern)
)

// Variables are all that a query can expand.
type Variables struct {
	ClusterName string
	// Env holds the allowed environment variables; an unset one is empty.
	Env map[string]string
}

// Query is checked text.
type Query struct {
	// Shown has its variables unexpanded, and is the only form to log or report.
	Shown string
	// Sent is what Datadog gets.
	Sent    string
	Buckets Buckets
}

// Compile normalises, expands and checks a query. Shown is set even with an
// error, unless the query is too long to show.
func (v Variables) Compile(written string) (Query, error) {
	compiled, _, err := v.compile(written)
	return compiled, err
}

// CompileGrouped is Compile for a query that is to give one series for each value of a tag.
func (v Variables) CompileGrouped(written string) (Query, error) {
	compiled, tree, err := v.compile(written)
	if err == nil {
		err = tree.checkGrouped()
	}
	return compiled, err
}

func (v Variables) compile(written string) (Query, *Node, error) {
	shown, err := Normalize(written)
	if err != nil {
		return Query{}, nil, err
	}
	check, expands := Check, strings.Contains(shown, "%%")
	if expands {
		check = scanner{}.checkSyntax // a variable may hold the filter
	}
	tree, err := check(shown)
	if err == nil && expands {
		tree, err = v.expand(shown)
	}
	switch {
	case errors.Is(err, errTooLong):
		return Query{}, nil, err
	case err != nil:
		return Query{Shown: shown}, nil, err
	}
	return Query{Shown: shown, Sent: tree.Text, Buckets: tree.Buckets()}, tree, nil
}

func (v Variables) expand(shown string) (*Node, error) {
	if strings.Contains(variable.ReplaceAllString(shown, ""), "%%") {
		return nil, errors.New("a %% starts no variable; write %%tag_kube_cluster_name%% or %%env_NAME%%")
	}
	for _, match := range variable.FindAllStringSubmatch(shown, -1) {
		if _, err := v.lookup(match[1]); err != nil {
			return nil, fmt.Errorf("%s %w", match[0], err)
		}
	}
	sent, err := Normalize(variable.ReplaceAllStringFunc(shown, func(placeholder string) string {
		value, _ := v.lookup(strings.Trim(placeholder, "%"))
		return value
	}))
	tree, malformed := Check(sent)
	if err != nil || malformed != nil {
		// The checker's own words would describe the values.
		return nil, errors.New("it is malformed, too long or without a filter once its variables are expanded; check their values for commas, quotes and brackets")
	}
	return tree, nil
}

func (v Variables) lookup(name string) (string, error) {
	if name == clusterNameVariable {
		if v.ClusterName == "" {
			return "", errors.New("has no value; start Tidemark with --cluster-name or DD_CLUSTER_NAME")
		}
		return v.ClusterName, nil
	}
	envName, isEnv := strings.CutPrefix(name, envPrefix)
	if !isEnv {
		return "", errors.New("is not a known variable; use %%tag_kube_cluster_name%% or %%env_NAME%%")
	}
	value, allowed := v.Env[envName]
	switch {
	case !allowed:
		return "", fmt.Errorf("is not allowed; unless it holds a key, start Tidemark with --allow-env=%s", envName)
	case value == "":
		return "", fmt.Errorf("has no value; set %s in Tidemark's environment", envName)
	}
	return value, nil
}

// UsedBy returns the variables whose values an expanded query holds, as text for Conceal.
func (v Variables) UsedBy(sent string) string {
	names := []string{clusterNameVariable}
	for name := range v.Env {
		names = append(names, envPrefix+name)
	}
	slices.Sort(names)
	var used strings.Builder
	for _, name := range names {
		if value, err := v.lookup(name); err == nil && strings.Contains(sent, strings.Join(strings.Fields(value), " ")) {
			used.WriteString("%%" + name + "%%")
		}
	}
	return used.String()
}

// Conceal puts the variables of a query back into what Datadog said about it,
// whatever their case. Datadog quotes from the middle of a query, so the part of
// a value at either end of a quotation is hidden too.
func (v Variables) Conceal(words, shown string) string {
	placeholders := map[string]string{} // by value, in lower case
	for _, match := range variable.FindAllStringSubmatch(shown, -1) {
		if value, err := v.lookup(match[1]); err == nil {
			placeholders[lowerASCII(strings.Join(strings.Fields(value), " "))] = match[0]
		}
	}
	var concealed strings.Builder
	lower := lowerASCII(words)
	for i := 0; i < len(words); {
		replacement, length := words[i:i+1], 0
		for value, placeholder := range placeholders {
			part := quotedPart(lower, i, value)
			if strings.HasPrefix(words[i:], placeholder) {
				part = len(placeholder) // another replica has concealed it
			}
			if part > length || part == length && part > 0 && placeholder < replacement {
				replacement, length = placeholder, part
			}
		}
		concealed.WriteString(replacement)
		i += max(length, 1)
	}
	return strings.ToValidUTF8(concealed.String(), "")
}

// quotedPart is the length of the value, or of a part that a quotation has cut from it, at text[start:].
func quotedPart(text string, start int, value string) int {
	rest, longest := text[start:], 0
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	cutBefore := start == 0 || strings.ContainsRune(cutMarks, before)
	for length := 1; length <= len(rest) && strings.Contains(value, rest[:length]); length++ {
		part := rest[:length]
		after, _ := utf8.DecodeRuneInString(rest[length:])
		cutAfter := length == len(rest) || strings.ContainsRune(cutMarks, after)
		if length >= min(shortestSecret, len(value)) && (cutBefore || strings.HasPrefix(value, part)) && (cutAfter || strings.HasSuffix(value, part)) &&
			(cutBefore || cutAfter || part == value) {
			longest = length
		}
	}
	return longest
}

// lowerASCII keeps every byte in its place, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, char := range lower {
		if 'A' <= char && char <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
