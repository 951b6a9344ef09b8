// Package textfile reads text and CSV as editors, shells and spreadsheets save them.
package textfile

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read decodes UTF-8, or UTF-16 with a byte-order mark as PowerShell's > writes it.
// remedy ends the error for a file of over maxBytes.
func Read(input io.Reader, maxBytes int64, remedy string) (string, error) {
	limited := &io.LimitedReader{R: input, N: maxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if limited.N == 0 {
		return "", fmt.Errorf("it is over the limit of %d MiB; %s", maxBytes>>20, remedy)
	}
	return string(text), err
}
