package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const maxMetricName = 200 // Datadog's own limit

// Plain turns plain metric names into queries.
type Plain struct {
	Aggregator string
	Rollup     time.Duration
}

// Build returns the query for a metric name and a filter that Filter made.
func (p Plain) Build(name, filter string) (string, error) {
	if len(name) > maxMetricName {
		return "", fmt.Errorf("the metric name is longer than Datadog's limit of %d characters; correct it", maxMetricName)
	}
	if !isMetricName(name) {
		return "", fmt.Errorf("%q is not a Datadog metric name, which is a letter and then letters, digits, '_', '.' or '-'; put a whole query in a DatadogMetric", name)
	}
	text := p.Aggregator + ":" + name + "{" + filter + "}.rollup(" + strconv.Itoa(int(p.Rollup/time.Second)) + ")"
	// Escaping at most triples a length, so most queries need no measuring.
	if 3*len(text)+separator > MaxSize && Size(text) > MaxSize {
		return "", fmt.Errorf("the selector makes too long a query: %w", errTooLong)
	}
	return text, nil
}

func isMetricName(name string) bool {
	return name != "" && isLetter(rune(name[0])) && consistsOf(name, "_.-")
}

func isLetter(char rune) bool { return 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' }

// consistsOf reports whether text has only ASCII letters, digits and punctuation.
func consistsOf(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(char rune) bool {
		isDigit := '0' <= char && char <= '9'
		return !isLetter(char) && !isDigit && !strings.ContainsRune(punctuation, char)
	})
}
