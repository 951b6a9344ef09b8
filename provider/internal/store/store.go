// Package store holds the latest result of each query, for reading without locks.
package store

import (
	"sync"
	"sync/atomic"
)

// Store has one writer at a time and any number of readers. Its zero value is empty.
type Store struct {
	slots sync.Map // Key to *Slot
}

// Slot is the place of one Key.
type Slot struct {
	result  atomic.Pointer[Result]
	readers atomic.Pointer[[]*reader]
	settled chan struct{}
	settle  sync.Once
}

// Change is one replaced Result. Before is nil for the first.
type Change struct {
	Key           Key
	Before, After *Result
}

// Find returns the slot of a key, or nil.
func (s *Store) Find(key Key) *Slot {
	found, _ := s.slots.Load(key)
	slot, _ := found.(*Slot)
	return slot
}

// Add makes an empty slot for a key that has none.
func (s *Store) Add(key Key) *Slot {
	slot := &Slot{settled: make(chan struct{})}
	s.slots.Store(key, slot)
	return slot
}

// Remove drops a key, and wakes all who wait for it.
func (s *Store) Remove(key Key) {
	if slot := s.Find(key); slot != nil {
		s.slots.Delete(key)
		slot.wake()
	}
}

// Result returns nil before the first one, and for a nil slot. A result is
// shared, and must not be changed.
func (s *Slot) Result() *Result {
	if s == nil {
		return nil
	}
	return s.result.Load()
}

// Set replaces the result.
func (s *Slot) Set(result *Result) {
	s.result.Store(result)
	s.wake()
}

// Settled is closed once the slot has a result or has been removed.
func (s *Slot) Settled() <-chan struct{} { return s.settled }

func (s *Slot) wake() { s.settle.Do(func() { close(s.settled) }) }
