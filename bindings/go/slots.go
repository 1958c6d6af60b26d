package sbpq

import (
	"bytes"
	"slices"
)

// slots holds the queued values, so that C sees only their indexes.
//
// A slot is either in use or listed in free, and a free slot holds the zero value. free has room
// for every slot, so releasing one never allocates.
type slots[T any] struct {
	values []T
	free   []uintptr
}

func (s *slots[T]) used() int { return len(s.values) - len(s.free) }

// offer returns n free slots. They stay free until they are filled.
func (s *slots[T]) offer(n int) []uintptr {
	if len(s.free) < n {
		s.grow(n - len(s.free))
	}
	return s.free[len(s.free)-n:]
}

// next returns the slot that fillNext will fill.
func (s *slots[T]) next() uintptr { return s.offer(1)[0] }

func (s *slots[T]) fillNext(value T) {
	last := len(s.free) - 1
	s.values[s.free[last]] = value
	s.free = s.free[:last]
}

// fillOffered stores each admitted value in its slot of offer(len(values)), and counts them.
func (s *slots[T]) fillOffered(values []T, admitted []byte) int {
	start := len(s.free) - len(values)
	offered := s.free[start:]
	filled := 0
	for i := nextAdmitted(admitted, 0); i < len(values); i = nextAdmitted(admitted, i+1) {
		s.values[offered[i]] = values[i]
		// Gather the slots that stay free at the back, without touching each refused item.
		offered[i] = offered[filled]
		filled++
	}
	// The first `filled` places are now stale: plug them from the back.
	kept := len(offered) - filled
	copy(offered[:min(filled, kept)], offered[max(filled, kept):])
	s.free = s.free[:start+kept]
	return filled
}

// nextAdmitted finds the first admitted item at or after i, or else the end.
func nextAdmitted(admitted []byte, i int) int {
	if i == len(admitted) || admitted[i] != 0 {
		return i
	}
	if skipped := bytes.IndexByte(admitted[i:], 1); skipped >= 0 {
		return i + skipped
	}
	return len(admitted)
}

// release empties a slot and returns its value.
func (s *slots[T]) release(slot uintptr) T {
	var zero T
	value := s.values[slot]
	s.values[slot] = zero
	s.free = append(s.free, slot)
	return value
}

// grow adds at least n free slots, to be used lowest first so that trim can cut the rest off.
func (s *slots[T]) grow(n int) {
	old := len(s.values)
	s.values = slices.Grow(s.values, n)
	s.values = s.values[:cap(s.values)]
	s.free = slices.Grow(s.free, len(s.values)-len(s.free))
	for slot := len(s.values) - 1; slot >= old; slot-- {
		s.free = append(s.free, uintptr(slot))
	}
}

// trim gives back the slots above the highest one in use. C holds the indexes, so none can move.
func (s *slots[T]) trim() {
	slices.Sort(s.free)
	slices.Reverse(s.free)
	spare := 0
	for spare < len(s.free) && s.free[spare] == uintptr(len(s.values)-1-spare) {
		spare++
	}
	values := make([]T, len(s.values)-spare)
	copy(values, s.values)
	s.values, s.free = values, append(make([]uintptr, 0, len(values)), s.free[spare:]...)
}
