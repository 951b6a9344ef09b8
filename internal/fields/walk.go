package fields

import (
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is one value of a manifest, with the Go type that is to hold it.
type Field struct {
	Path  Path
	Value any
	// Type is nil for a field that its parent does not have.
	Type reflect.Type
	// AnyCase matches the names of the fields within it whatever their case, as encoding/json does.
	AnyCase bool

	// Name is the last part of Path, and Known has the fields of the parent's type. Walk sets both.
	Name  string
	Known map[string]reflect.Type
}

// Walk yields the field and all within it, in order of name. Strict decoding
// would stop at the first fault, and parse quantities that nothing has checked.
func (f Field) Walk() iter.Seq[Field] {
	return func(yield func(Field) bool) { f.walk(yield) }
}

func (f Field) walk(yield func(Field) bool) bool {
	for f.Type != nil && f.Type.Kind() == reflect.Pointer {
		f.Type = f.Type.Elem()
	}
	if !yield(f) {
		return false
	}
	switch value := f.Value.(type) {
	case []any:
		for i := 0; i < len(value) && f.holds(reflect.Slice); i++ {
			if !(Field{Path: f.Path.Index(i), Value: value[i], Type: f.Type.Elem(), AnyCase: f.AnyCase}).walk(yield) {
				return false
			}
		}
	case map[string]any:
		if f.holds(reflect.Struct) || f.holds(reflect.Map) {
			names := slices.AppendSeq(make([]string, 0, len(value)), maps.Keys(value))
			slices.Sort(names)
			for _, name := range names {
				if !f.child(name, value[name]).walk(yield) {
					return false
				}
			}
		}
	}
	return true
}

// holds is false for a type that decodes itself, such as a Quantity.
func (f Field) holds(kind reflect.Kind) bool {
	return f.Type != nil && f.Type.Kind() == kind && !reflect.PointerTo(f.Type).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func (f Field) child(name string, value any) Field {
	child := Field{Path: f.Path.Child(name), Value: value, AnyCase: f.AnyCase, Name: name}
	if f.Type.Kind() == reflect.Map {
		child.Type = f.Type.Elem()
		return child
	}
	child.Known = fieldsOf(f.Type)
	if child.Type = child.Known[name]; f.AnyCase {
		for known, shape := range child.Known {
			if strings.EqualFold(known, name) {
				child.Type = shape
			}
		}
	}
	return child
}

// fieldsByType caches fieldsOf. Its maps are never changed.
var fieldsByType sync.Map

// fieldsOf returns the types of a struct's fields, by their names in JSON.
func fieldsOf(shape reflect.Type) map[string]reflect.Type {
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
