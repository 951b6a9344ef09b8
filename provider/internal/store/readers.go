package store

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// reader is a namespace that has asked the API for a slot's value. A slot's
// readers are sorted by namespace, and the list is replaced, never changed.
type reader struct {
	namespace string
	lastRead  atomic.Int64 // Unix seconds
}

// Touch records a request, and reports whether the namespace is one of the
// slot's readers. If not, the store's writer must be asked to add it.
func (s *Slot) Touch(now time.Time, namespace string) bool {
	readers := s.loadReaders()
	index, found := findReader(readers, namespace)
	// Skipping most stores keeps a popular slot's cache line shared between cores.
	if second := now.Unix(); found && readers[index].lastRead.Load() != second {
		readers[index].lastRead.Store(second)
	}
	return found
}

// AddReader is Touch for the store's writer, which adds the namespace if it is new.
func (s *Slot) AddReader(now time.Time, namespace string) {
	if s.Touch(now, namespace) {
		return
	}
	added := &reader{namespace: namespace}
	added.lastRead.Store(now.Unix())
	readers := slices.Clone(s.loadReaders())
	index, _ := findReader(readers, namespace)
	readers = slices.Insert(readers, index, added)
	s.readers.Store(&readers)
}

// DropReaders forgets those that have not read since a time, and reports whether there were any.
func (s *Slot) DropReaders(since time.Time) bool {
	isIdle := func(r *reader) bool { return r.lastRead.Load() < since.Unix() }
	if !slices.ContainsFunc(s.loadReaders(), isIdle) {
		return false
	}
	readers := slices.DeleteFunc(slices.Clone(s.loadReaders()), isIdle)
	s.readers.Store(&readers)
	return true
}

// AppendReaders appends the readers' namespaces.
func (s *Slot) AppendReaders(namespaces []string) []string {
	for _, r := range s.loadReaders() {
		namespaces = append(namespaces, r.namespace)
	}
	return namespaces
}

// LastRead is the time of the latest request, to the second, or the epoch without readers.
func (s *Slot) LastRead() time.Time {
	var last int64
	for _, r := range s.loadReaders() {
		last = max(last, r.lastRead.Load())
	}
	return time.Unix(last, 0)
}

func (s *Slot) loadReaders() []*reader {
	if s == nil || s.readers.Load() == nil {
		return nil
	}
	return *s.readers.Load()
}

func findReader(readers []*reader, namespace string) (index int, found bool) {
	return slices.BinarySearchFunc(readers, namespace, func(r *reader, namespace string) int {
		return strings.Compare(r.namespace, namespace)
	})
}
