package query

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	groupByClause = regexp.MustCompile(`[}) ]by ?\{([^}]*)\}`)
	rollupClause  = regexp.MustCompile(`\.rollup\( ?(?:[a-z]+ ?, ?)?(\d{1,8}) ?\)`)
	tagValue      = regexp.MustCompile(`:([^,{}() ]+)[,}) ]`)
)

// CheckGrouped refuses a query unless it groups by exactly one tag.
func CheckGrouped(text string) error {
	tags := map[string]bool{}
	for _, clause := range groupByClause.FindAllStringSubmatch(text, -1) {
		for tag := range strings.SplitSeq(clause[1], ",") {
			tags[strings.TrimSpace(tag)] = true
		}
	}
	if len(tags) != 1 || tags[""] || tags["*"] {
		return errors.New("it must group by exactly one tag; end it with a clause such as by {pod_name}")
	}
	return nil
}

// Rollup returns the bucket width that every metric of a query states, or 0.
func Rollup(text string) time.Duration {
	clauses := rollupClause.FindAllStringSubmatch(text, -1)
	metrics := strings.Count(text, "{") - len(groupByClause.FindAllStringIndex(text, -1))
	if len(clauses) == 0 || len(clauses) != metrics {
		return 0
	}
	for _, clause := range clauses {
		if clause[1] != clauses[0][1] {
			return 0
		}
	}
	seconds, _ := strconv.Atoi(clauses[0][1]) // eight digits always fit
	return time.Duration(seconds) * time.Second
}

// HasUpperCaseTag reports whether a filter names a tag value with a capital
// letter, which Datadog normally stores in lower case.
func HasUpperCaseTag(text string) bool {
	for _, match := range tagValue.FindAllStringSubmatch(variable.ReplaceAllString(text, "x"), -1) {
		if strings.ContainsFunc(match[1], unicode.IsUpper) {
			return true
		}
	}
	return false
}
