package sbpq

import (
	"maps"
	"slices"

	"sbpq/internal/native"
)

// slots holds the queued values, so that C sees only their indexes.
//
// A slot is either in use or listed in free, and a free slot holds the zero value. free has room
// for every slot, so releasing one never allocates. An index never changes, so the few slots that
// are in use beyond the end of a trimmed table are kept in a map.
type slots[T any] struct {
	values []T
	free   []uintptr
	strays map[uintptr]T
	table  native.Table // of values
}

func (s *slots[T]) used() int { return len(s.values) - len(s.free) + len(s.strays) }

// offer returns n free slots. They stay free until they are filled.
func (s *slots[T]) offer(n int) []uintptr {
	for len(s.free) < n {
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

// claim takes the slots at these ascending indexes of offer(n) off the free list.
func (s *slots[T]) claim(n int, indexes []uint16) {
	start := len(s.free) - n
	offered := s.free[start:]
	// Gather the slots that stay free at the back, without touching each of them.
	for claimed, i := range indexes {
		offered[i] = offered[claimed]
	}
	// The first places are now stale: plug them from the back.
	claimed, kept := len(indexes), n-len(indexes)
	copy(offered[:min(claimed, kept)], offered[max(claimed, kept):])
	s.free = s.free[:start+kept]
}

func (s *slots[T]) get(slot uintptr) T {
	if slot >= uintptr(len(s.values)) {
		return s.strays[slot]
	}
	return s.values[slot]
}

// release empties a slot and returns its value.
func (s *slots[T]) release(slot uintptr) (value T) {
	if slot >= uintptr(len(s.values)) {
		value = s.strays[slot]
		delete(s.strays, slot)
		return value
	}
	value, s.values[slot] = s.values[slot], value
	s.free = append(s.free, slot)
	return value
}

// discard is release for many entries whose values nobody wants.
func (s *slots[T]) discard(drops []native.Drop) {
	var zero T
	values, free := s.values, s.free
	for i := range drops {
		if slot := uintptr(drops[i].Entry.Slot); slot < uintptr(len(values)) {
			values[slot], free = zero, append(free, slot)
		} else {
			delete(s.strays, slot)
		}
	}
	s.free = free
}

// grow adds at least n slots, to be used lowest first so that trim can cut the rest off.
func (s *slots[T]) grow(n int) {
	old := len(s.values)
	s.values = slices.Grow(s.values, n)
	s.values = s.values[:cap(s.values)]
	s.table = native.TableIfLarge(s.values)
	s.free = slices.Grow(s.free, len(s.values)-len(s.free))
	for slot := uintptr(len(s.values)); slot > uintptr(old); {
		slot--
		if len(s.strays) != 0 {
			if value, ok := s.strays[slot]; ok {
				s.values[slot] = value
				delete(s.strays, slot)
				continue
			}
		}
		s.free = append(s.free, slot)
	}
}

// trim cuts the table after the highest slot in use, or sooner if it would be mostly empty.
func (s *slots[T]) trim() {
	const mostSlotsForEachValue = 8
	isFree := make([]bool, len(s.values))
	for _, slot := range s.free {
		isFree[slot] = true
	}
	end := min(len(s.values), mostSlotsForEachValue*s.used())
	for end > 0 && isFree[end-1] {
		end--
	}
	trimmed := slots[T]{values: make([]T, end), free: make([]uintptr, 0, end), strays: compact(s.strays)}
	copy(trimmed.values, s.values)
	for slot, free := range slices.Backward(isFree) {
		if free && slot < end {
			trimmed.free = append(trimmed.free, uintptr(slot))
		} else if !free && slot >= end {
			trimmed.strays[uintptr(slot)] = s.values[slot]
		}
	}
	trimmed.table = native.TableIfLarge(trimmed.values)
	*s = trimmed
}

// compact copies a map into one of its present size: a map never shrinks by itself.
func compact[K comparable, V any](old map[K]V) map[K]V {
	fresh := make(map[K]V, len(old))
	maps.Copy(fresh, old)
	return fresh
}
