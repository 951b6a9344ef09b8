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
