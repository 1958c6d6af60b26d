// The calls that add, read and remove entries.

package native

/*
#include "shim.h"
#cgo noescape shim_push_with
#cgo nocallback shim_push_with
#cgo noescape shim_push_if_fits
#cgo nocallback shim_push_if_fits
#cgo noescape shim_probe
#cgo nocallback shim_probe
#cgo noescape sbpq_count_timeout
#cgo nocallback sbpq_count_timeout
#cgo noescape shim_push_batch
#cgo nocallback shim_push_batch
#cgo noescape shim_pop_with
#cgo nocallback shim_pop_with
#cgo noescape shim_find
#cgo nocallback shim_find
#cgo noescape sbpq_remove_tenant
#cgo nocallback sbpq_remove_tenant
#cgo noescape shim_pop
#cgo nocallback shim_pop
#cgo noescape shim_pop_worst
#cgo nocallback shim_pop_worst
#cgo noescape shim_peek
#cgo nocallback shim_peek
#cgo noescape shim_peek_worst
#cgo nocallback shim_peek_worst
#cgo noescape shim_pop_up_to
#cgo nocallback shim_pop_up_to
#cgo noescape shim_list
#cgo nocallback shim_list
#cgo noescape shim_get
#cgo nocallback shim_get
#cgo noescape shim_cancel
#cgo nocallback shim_cancel
#cgo noescape shim_remove
#cgo nocallback shim_remove
*/
import "C"

import "unsafe"

// PushOptions is sbpq_push_options.
type PushOptions struct {
	Flags                                            uint32
	Tenant, Weight, Sequence, Expires, Key, Replaces uint64
}

func (o *PushOptions) toC() C.sbpq_push_options {
	return C.sbpq_push_options{
		struct_size: C.sizeof_sbpq_push_options,
		flags:       C.uint32_t(o.Flags),
		tenant:      C.uint64_t(o.Tenant),
		weight:      C.uint64_t(o.Weight),
		sequence:    C.uint64_t(o.Sequence),
		expires:     C.uint64_t(o.Expires),
		key:         C.uint64_t(o.Key),
		replaces:    C.sbpq_id(o.Replaces),
	}
}

// Table says where values lie, so that C can prefetch them. The zero Table says not to.
type Table struct{ address, stride uintptr }

// cachedBytes is the size up to which prefetching a table costs more than it saves.
const cachedBytes = 2 << 20

// TableOf describes values. A Table that has gone stale is harmless.
func TableOf[T any](values []T) Table {
	return Table{uintptr(unsafe.Pointer(unsafe.SliceData(values))), unsafe.Sizeof(values[0])}
}

// TableIfLarge is TableOf for values that stay in the cache if they fit there.
func TableIfLarge[T any](values []T) Table {
	if unsafe.Sizeof(values[0])*uintptr(len(values)) <= cachedBytes {
		return Table{}
	}
	return TableOf(values)
}

func (q *Queue) address() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(q.handle))) }

// Push is sbpq_push. spare is the slot that the next push is likely to fill.
func (q *Queue) Push(priority uint64, slot, spare uintptr, t Table) Status {
	return q.done(C.shim_push(q.address(), C.uint64_t(priority), C.uintptr_t(slot), C.uintptr_t(t.address+spare*t.stride)))
}

// PushWith is sbpq_push_with, and always asks for an id.
func (q *Queue) PushWith(priority uint64, slot uintptr, o *PushOptions) (uint64, Status) {
	var id C.sbpq_id
	options := o.toC()
	status := q.done(C.shim_push_with(q.address(), C.uint64_t(priority), C.uintptr_t(slot), &options, &id))
	return uint64(id), status
}

// PushIfFits is sbpq_push_wait with timeout 0.
func (q *Queue) PushIfFits(priority uint64, slot uintptr, o *PushOptions, wantID bool) (uint64, Status) {
	var id C.sbpq_id
	var out *C.sbpq_id
	if wantID {
		out = &id
	}
	options := o.toC()
	status := q.done(C.shim_push_if_fits(q.address(), C.uint64_t(priority), C.uintptr_t(slot), &options, out))
	return uint64(id), status
}

// Probe is the answer of sbpq_probe.
type Probe struct {
	Status   Status
	AtQuota  bool
	Replaces uint64
}

// Probe is sbpq_probe.
func (q *Queue) Probe(priority uint64, o *PushOptions) Probe {
	var obstacle C.sbpq_obstacle
	var replaces C.sbpq_id
	options := o.toC()
	status := q.done(C.shim_probe(q.address(), C.uint64_t(priority), &options, &obstacle, &replaces))
	return Probe{status, obstacle == C.SBPQ_OBSTACLE_QUOTA, uint64(replaces)}
}

// CountTimeout is sbpq_count_timeout.
func (q *Queue) CountTimeout(priority uint64, o *PushOptions) {
	options := o.toC()
	q.done(C.sbpq_count_timeout(q.handle, C.uint64_t(priority), &options))
}

// Number is a type that sbpq_push_batch reads as it is.
type Number interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

func typeOf[N Number]() C.uint64_t {
	var zero, one N = 0, 1
	narrow, wide := C.uint64_t(C.SBPQ_U32), C.uint64_t(C.SBPQ_U64)
	if one/2 != 0 {
		narrow, wide = C.SBPQ_F32, C.SBPQ_F64
	} else if zero-one < 0 {
		narrow, wide = C.SBPQ_I32, C.SBPQ_I64
	}
	if unsafe.Sizeof(zero) == 4 {
		return narrow
	}
	return wide
}

// Numbers is a slice of any Number type.
type Numbers struct {
	first  *C.uint8_t
	length int
	kind   C.uint64_t
}

// NumbersOf describes numbers, and does not copy them.
func NumbersOf[N Number](numbers []N) Numbers {
	return Numbers{(*C.uint8_t)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers), typeOf[N]()}
}

// PushBatch is sbpq_push_batch for at most PushBatchSize numbers, each with its slot. It lists the
// admitted ones in a part of indexes, which must be longer than numbers, and prefetches their values.
func (q *Queue) PushBatch(numbers Numbers, flags uint32, slots []uintptr, values Table, indexes []uint16) ([]uint16, Status) {
	var count C.size_t
	length := min(numbers.length, PushBatchSize)
	status := q.done(C.shim_push_batch(q.address(), C.uint32_t(flags), numbers.kind, numbers.first,
		first[C.uintptr_t](slots[:length]), C.size_t(length), first[C.uint16_t](indexes[:length+1]), &count,
		C.uintptr_t(values.address), C.size_t(values.stride)))
	return indexes[:count], status
}

// first points at a slice of integers as the C type of the same size.
func first[To, From ~uint16 | ~uint64 | ~uintptr](s []From) *To {
	// SAFETY: each caller names the C twin of the element type.
	return (*To)(unsafe.Pointer(unsafe.SliceData(s)))
}

// Pop is sbpq_pop.
func (q *Queue) Pop(out *Entry, t Table) Status {
	return q.done(C.shim_pop(q.address(), out, C.uintptr_t(t.address), C.size_t(t.stride)))
}

// PopWorst is sbpq_pop_worst.
func (q *Queue) PopWorst() (out Entry, status Status) {
	status = q.done(C.shim_pop_worst(q.handle, &out))
	return out, status
}

// Peek is sbpq_peek.
func (q *Queue) Peek() (out Entry, status Status) {
	status = q.done(C.shim_peek(q.handle, &out))
	return out, status
}

// PeekWorst is sbpq_peek_worst.
func (q *Queue) PeekWorst() (out Entry, status Status) {
	status = q.done(C.shim_peek_worst(q.handle, &out))
	return out, status
}

// PopUpTo is sbpq_pop_up_to. It returns the part of out that it filled.
func (q *Queue) PopUpTo(limit uint64, out []Entry) []Entry {
	var count C.size_t
	q.done(C.shim_pop_up_to(q.handle, C.uint64_t(limit), unsafe.SliceData(out), C.size_t(len(out)), &count))
	return out[:count]
}

// PopWith is sbpq_pop_with, and never waits. It returns the part of out that it filled.
func (q *Queue) PopWith(flags uint32, maxWeight uint64, out []Entry) ([]Entry, Status) {
	var count C.size_t
	status := q.done(C.shim_pop_with(q.address(), C.uint32_t(flags), C.uint64_t(maxWeight),
		unsafe.SliceData(out), C.size_t(len(out)), &count))
	return out[:count], status
}

// Place is an entry's place in the order, with its id.
type Place = C.shim_place

// NewPlace makes a Place.
func NewPlace(priority, sequence, id uint64) Place {
	return Place{Priority: C.uint64_t(priority), Sequence: C.uint64_t(sequence), ID: C.uint64_t(id)}
}

// List is sbpq_list; after may be nil. It returns the part of out that it filled.
func (q *Queue) List(after *Place, out []Entry) []Entry {
	var cursor *Entry
	if after != nil {
		cursor = &Entry{Priority: after.Priority, Sequence: after.Sequence}
	}
	var count C.size_t
	q.done(C.shim_list(q.handle, cursor, unsafe.SliceData(out), C.size_t(len(out)), &count))
	return out[:count]
}

// Get is sbpq_get.
func (q *Queue) Get(id uint64) (out Entry, status Status) {
	status = q.done(C.shim_get(q.handle, C.sbpq_id(id), &out))
	return out, status
}

// Cancel is sbpq_cancel.
func (q *Queue) Cancel(id uint64) (out Entry, status Status) {
	status = q.done(C.shim_cancel(q.handle, C.sbpq_id(id), &out))
	return out, status
}

// Find is sbpq_find.
func (q *Queue) Find(key uint64) (out Entry, status Status) {
	status = q.done(C.shim_find(q.handle, C.uint64_t(key), &out))
	return out, status
}

// Reprioritize is sbpq_reprioritize_with.
func (q *Queue) Reprioritize(id, priority uint64, flags uint32) Status {
	return q.done(C.sbpq_reprioritize_with(q.handle, C.sbpq_id(id), C.uint64_t(priority), C.uint32_t(flags)))
}

// Remove drops the entries at places, which must be sorted, and counts them.
func (q *Queue) Remove(places []Place) (int, Status) {
	var count C.size_t
	status := q.done(C.shim_remove(q.handle, unsafe.SliceData(places), C.size_t(len(places)), &count))
	return int(count), status
}

// RemoveTenant is sbpq_remove_tenant.
func (q *Queue) RemoveTenant(tenant uint64) (int, Status) {
	var count C.size_t
	status := q.done(C.sbpq_remove_tenant(q.handle, C.uint64_t(tenant), &count))
	return int(count), status
}

// Clear is sbpq_clear.
func (q *Queue) Clear() Status { return q.done(C.sbpq_clear(q.handle)) }

// Close is sbpq_close.
func (q *Queue) Close() Status { return q.done(C.sbpq_close(q.handle)) }
