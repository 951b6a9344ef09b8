package query

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	clusterNameVariable = "tag_kube_cluster_name"
	envPrefix           = "env_"
	// shortestSecret is the least part of a variable's value that Conceal hides.
	shortestSecret = 4
)

var variable = regexp.MustCompile(`%%([\w.-]{1,100})%%`)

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
	Sent string
}

// Compile normalises, expands and checks a query. Shown is set even with an
// error, unless the query is too long to show.
func (v Variables) Compile(written string) (Query, error) {
	shown, err := Normalize(written)
	if err != nil {
		return Query{}, err
	}
	if err := Check(shown); err != nil {
		if errors.Is(err, errTooLong) {
			shown = ""
		}
		return Query{Shown: shown}, err
	}
	if !strings.Contains(shown, "%%") {
		return Query{Shown: shown, Sent: shown}, nil
	}
	sent, err := v.expand(shown)
	return Query{Shown: shown, Sent: sent}, err
}

func (v Variables) expand(shown string) (string, error) {
	if strings.Contains(variable.ReplaceAllString(shown, ""), "%%") {
		return "", errors.New("a %% starts no variable; write %%tag_kube_cluster_name%% or %%env_NAME%%")
	}
	for _, match := range variable.FindAllStringSubmatch(shown, -1) {
		if _, err := v.lookup(match[1]); err != nil {
			return "", fmt.Errorf("%s %w", match[0], err)
		}
	}
	sent, err := Normalize(variable.ReplaceAllStringFunc(shown, func(placeholder string) string {
		value, _ := v.lookup(strings.Trim(placeholder, "%"))
		return value
	}))
	if err != nil || Check(sent) != nil {
		// The checker's own words would describe the values.
		return "", errors.New("it is malformed or too long once its variables are expanded; check their values for commas, quotes and brackets")
	}
	return sent, nil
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

// Conceal puts the variables of a query back into what Datadog said about it.
// Datadog quotes from the middle of a query and may change case, so parts of a
// value are hidden too.
func (v Variables) Conceal(words, shown string) string {
	placeholders := map[string]string{} // by value, in lower case
	for _, match := range variable.FindAllStringSubmatch(shown, -1) {
		if value, err := v.lookup(match[1]); err == nil {
			placeholders[lowerASCII(value)] = match[0]
		}
	}
	var concealed strings.Builder
	lower := lowerASCII(words)
	for i := 0; i < len(words); {
		replacement, length := words[i:i+1], 0
		for value, placeholder := range placeholders {
			part := sharedPrefix(lower[i:], value)
			better := part > length || part == length && placeholder < replacement
			if better && part >= min(shortestSecret, len(value)) {
				replacement, length = placeholder, part
			}
		}
		concealed.WriteString(replacement)
		i += max(length, 1)
	}
	return strings.ToValidUTF8(concealed.String(), "")
}

// sharedPrefix is the length of the longest prefix of text that occurs in value.
func sharedPrefix(text, value string) int {
	length := 0
	for length < len(text) && strings.Contains(value, text[:length+1]) {
		length++
	}
	return length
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
