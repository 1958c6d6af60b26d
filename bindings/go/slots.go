package sbpq

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"sbpq/internal/native"
)

// slots holds the queued values, so that C sees only their indexes.
//
// A slot is either in use or listed in free, and a free slot holds the zero value. free has room
// for every slot, so releasing one never allocates.
type slots[T any] struct {
	values []T
	free   []uintptr
	table  native.Table // of values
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
// The flags past len(values) must be 0.
func (s *slots[T]) fillOffered(values []T, admitted *[native.BatchSize]byte) int {
	start := len(s.free) - len(values)
	offered := s.free[start:]
	filled := 0
	for block := 0; block < len(values); block += 64 {
		for mask := maskOf((*[64]byte)(admitted[block:])); mask != 0; mask &= mask - 1 {
			i := block + bits.TrailingZeros64(mask)
			s.values[offered[i]] = values[i]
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
	s.table = native.TableOf(s.values)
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
	s.table = native.TableOf(s.values)
}
