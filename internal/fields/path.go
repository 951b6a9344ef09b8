// Package fields names, walks and decodes the fields of a manifest that nothing has validated.
package fields

import (
	"errors"
	"fmt"
	"strings"
)

// Path names a field, such as spec.metrics[0].type. It is empty for the whole object.
type Path string

// Metric returns the path of a metric of a WPA or an HPA.
func Metric(index int) Path { return Path("spec.metrics").Index(index) }

// Child returns the path of a field within this one.
func (p Path) Child(name string) Path { return Path(strings.TrimPrefix(string(p)+"."+name, ".")) }

// Index returns the path of an item of this list.
func (p Path) Index(i int) Path { return Path(fmt.Sprintf("%s[%d]", p, i)) }

// Contains reports whether other is this field, or lies within it.
func (p Path) Contains(other Path) bool {
	rest, found := strings.CutPrefix(string(other), string(p))
	return found && (p == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

type pathError struct {
	error
	path Path
}

// Errorf returns an error whose message is the path and then the formatted text.
func Errorf(path Path, format string, arguments ...any) error {
	return pathError{fmt.Errorf("%.200s %w", path, fmt.Errorf(format, arguments...)), path}
}

// PathOf returns the field that an error from Errorf is about, and "" for any other error.
func PathOf(err error) Path {
	found, _ := errors.AsType[pathError](err)
	return found.path
}
