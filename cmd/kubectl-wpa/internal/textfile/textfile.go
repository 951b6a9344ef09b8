// Package textfile reads text as editors, shells and spreadsheets save it.
package textfile

import (
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The errors of Read that need a remedy, which depends on what the file holds.
var (
	ErrTooLarge = errors.New("the file is too large")
	ErrNotText  = errors.New("the file is not text")
)

// Files that were joined with cat keep their byte-order marks.
var lineBreaks = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// Read takes UTF-8, or UTF-16 with a byte-order mark as PowerShell's > writes
// it. Lines in the result end in \n.
func Read(input io.Reader, maxBytes int) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(input, int64(maxBytes)+1))
	if err != nil {
		return "", err
	}
	if len(raw) > maxBytes {
		return "", ErrTooLarge
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil || slices.Contains(text, 0) {
		return "", ErrNotText
	}
	return lineBreaks.Replace(string(text)), nil
}
