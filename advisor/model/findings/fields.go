package findings

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is one value of a manifest, beside the Go type that is to hold it.
type Field struct {
	Path  string
	Value any
	// Type is nil for a field that its parent does not have.
	Type reflect.Type

	name   string
	parent reflect.Type
}

// Meant returns the name that an unknown field probably should have, or "".
func (f Field) Meant() string {
	return Nearest(f.name, slices.Sorted(maps.Keys(fieldsOf(f.parent)))...)
}

// Fields yields a value and all within it, in order of name. It walks the type
// instead of decoding strictly, which would stop at the first fault and parse
// quantities that nothing has checked.
func Fields(path string, value any, shape reflect.Type) iter.Seq[Field] {
	return func(yield func(Field) bool) { walk(Field{Path: path, Value: value, Type: shape}, yield) }
}

func walk(field Field, yield func(Field) bool) bool {
	if field.Type != nil && field.Type.Kind() == reflect.Pointer {
		field.Type = field.Type.Elem()
	}
	if !yield(field) {
		return false
	}
	if field.Type == nil || reflect.PointerTo(field.Type).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return true
	}
	items, _ := field.Value.([]any)
	object, _ := field.Value.(map[string]any)
	switch kind := field.Type.Kind(); kind {
	case reflect.Slice:
		for i, item := range items {
			if !walk(Field{Path: fmt.Sprintf("%s[%d]", field.Path, i), Value: item, Type: field.Type.Elem()}, yield) {
				return false
			}
		}
	case reflect.Struct, reflect.Map:
		known := fieldsOf(field.Type)
		for _, name := range slices.Sorted(maps.Keys(object)) {
			nested := Field{Path: strings.TrimPrefix(field.Path+"."+name, "."), Value: object[name], Type: known[name], name: name, parent: field.Type}
			if kind == reflect.Map {
				nested.Type = field.Type.Elem()
			}
			if !walk(nested, yield) {
				return false
			}
		}
	default:
	}
	return true
}

// fieldsByType spares each object the reflection. Its maps are never changed.
var fieldsByType sync.Map

func fieldsOf(shape reflect.Type) map[string]reflect.Type {
	if shape.Kind() != reflect.Struct {
		return nil
	}
	if known, found := fieldsByType.Load(shape); found {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range shape.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		} else if field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		}
	}
	fieldsByType.Store(shape, fields)
	return fields
}
