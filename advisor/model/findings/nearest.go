package findings

import "strings"

// Nearest returns the known word that a misspelt one most likely stands for, or "".
func Nearest(word string, known ...string) string {
	word = strings.ToLower(word)
	// Allow one edit for every four letters, and three at most.
	nearest, least := "", min(len(word)/4, 3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		if len(word) > 2*len(lower) {
			continue
		}
		if edits := distance(word, lower); edits < least {
			nearest, least = candidate, edits
		}
	}
	if nearest != "" {
		return nearest
	}
	// A word with its unit left off, or one put on, such as readinessDelay.
	for _, candidate := range known {
		if lower := strings.ToLower(candidate); min(len(word), len(lower)) >= 4 && (strings.HasPrefix(lower, word) || strings.HasPrefix(word, lower) || strings.HasSuffix(lower, word)) {
			return candidate
		}
	}
	return ""
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			current[j] = min(previous[j], current[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				current[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}

// IsTypo reports whether a word differs from a known one only in case and in at most two
// letters. It is for open sets, such as kinds, where most other words are right.
func IsTypo(word, known string) bool {
	return word != known && len(word) <= len(known)+2 && distance(strings.ToLower(word), strings.ToLower(known)) <= 2
}

// IsSlip reports whether an object's name is a slip of the keyboard away from another.
// Those of siblings are not: shard-1 and shard-2, api-eu and api-us, internal and external.
func IsSlip(written, name string) bool {
	if written == name || len(written) > len(name)+2 || len(name) > len(written)+2 {
		return false
	}
	a, b := strings.ReplaceAll(strings.ToLower(written), "_", "-"), strings.ReplaceAll(strings.ToLower(name), "_", "-")
	// Only the words in which the two differ count.
	for {
		word, rest, more := strings.Cut(a, "-")
		if !more || !strings.HasPrefix(b, a[:len(word)+1]) {
			break
		}
		a, b = rest, b[len(word)+1:]
	}
	for i := strings.LastIndexByte(a, '-'); i >= 0 && strings.HasSuffix(b, a[i:]); i = strings.LastIndexByte(a, '-') {
		a, b = a[:i], b[:len(b)-len(a[i:])]
	}
	switch shorter := min(len(a), len(b)); {
	case a == b:
		return true
	case shorter < 2 || max(len(a), len(b)) > longestWord || strings.TrimRight(a, "-0123456789") == strings.TrimRight(b, "-0123456789"):
		return false
	case shorter <= 3 && len(a) == len(b): // one other letter makes another word
		return shorter == 3 && (a == b[1:2]+b[:1]+b[2:] || a == b[:1]+b[2:]+b[1:2])
	case shorter >= 8 && a[0] == b[0] && strings.Count(a, "-") == strings.Count(b, "-"):
		return distance(a, b) <= 2
	}
	return (a[0] == b[0] || a[len(a)-1] == b[len(b)-1]) && distance(a, b) == 1
}

// longestWord bounds the work of comparing two names.
const longestWord = 32
