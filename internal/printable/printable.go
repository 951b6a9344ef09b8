// Package printable makes text that others wrote safe to print.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text escapes whatever could act on a terminal: control
// characters, line breaks and changes of writing direction.
func Text(text string) string {
	var escaped strings.Builder
	for _, char := range text {
		if unicode.IsPrint(char) {
			escaped.WriteRune(char)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		}
	}
	return escaped.String()
}
