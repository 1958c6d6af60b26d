package sbpq

import (
	"encoding/binary"
	"maps"
	"math/bits"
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

// fillOffered stores each admitted item's value in its slot of offer(n), and counts them. The values
// are in values or, if that is nil, come from valueAt. admitted is padded with 0 to a multiple of 64.
func (s *slots[T]) fillOffered(n int, admitted []byte, values []T, valueAt func(int) T) int {
	start := len(s.free) - n
	offered := s.free[start:]
	filled := 0
	for block := 0; block < n; block += 64 {
		for mask := maskOf((*[64]byte)(admitted[block:])); mask != 0; mask &= mask - 1 {
			i := block + bits.TrailingZeros64(mask)
			if values != nil {
				s.values[offered[i]] = values[i]
			} else {
				s.values[offered[i]] = valueAt(i)
			}
			// Gather the slots that stay free at the back, without touching each refused item.
			offered[i] = offered[filled]
			filled++
		}
	}
	// The first `filled` places are now stale: plug them from the back.
	kept := len(offered) - filled
	copy(offered[:min(filled, kept)], offered[max(filled, kept):])
	s.free = s.free[:start+kept]
	return filled
}

// maskOf packs flags of 0 or 1 into bits, so that a batch needs no branch for each refused item.
func maskOf(flags *[64]byte) (mask uint64) {
	const lowBitsToTopByte = 0x0102040810204080
	for i := 0; i < len(flags); i += 8 {
		mask |= binary.LittleEndian.Uint64(flags[i:]) * lowBitsToTopByte >> 56 << i
	}
	return mask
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

// grow adds at least n slots, to be used lowest first so that trim can cut the rest off.
func (s *slots[T]) grow(n int) {
	old := len(s.values)
	s.values = slices.Grow(s.values, n)
	s.values = s.values[:cap(s.values)]
	s.table = native.TableOf(s.values)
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
	trimmed.table = native.TableOf(trimmed.values)
	*s = trimmed
}

// compact copies a map into one of its present size: a map never shrinks by itself.
func compact[K comparable, V any](old map[K]V) map[K]V {
	fresh := make(map[K]V, len(old))
	maps.Copy(fresh, old)
	return fresh
}
