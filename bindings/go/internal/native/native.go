// Package native is the C library with Go types. All of the binding's cgo and unsafe code is here.
//
// It keeps cgo's pointer rules in three ways:
//   - A payload is a slot number, and is never held in a Go variable of pointer type.
//   - Go memory that is passed to C holds no pointers, and C keeps none of it after the call.
//   - C never calls Go. That makes the noescape and nocallback directives true, which lets
//     out-parameters stay on the stack.
package native

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"runtime"
	"unsafe"
)

// Status is the outcome of a call. Every status but OK is an error.
type Status int32

// The statuses that can reach Go.
const (
	OK              Status = C.SBPQ_OK
	Full            Status = C.SBPQ_FULL
	Empty           Status = C.SBPQ_EMPTY
	OverQuota       Status = C.SBPQ_OVER_QUOTA
	NotFound        Status = C.SBPQ_NOT_FOUND
	Timeout         Status = C.SBPQ_TIMEOUT
	Closed          Status = C.SBPQ_CLOSED
	Duplicate       Status = C.SBPQ_DUPLICATE
	Expired         Status = C.SBPQ_EXPIRED
	TooHeavy        Status = C.SBPQ_TOO_HEAVY
	InvalidArgument Status = C.SBPQ_INVALID_ARGUMENT
	NoMemory        Status = C.SBPQ_NO_MEMORY
)

func (s Status) Error() string {
	return "sbpq: " + C.GoString(C.sbpq_status_message(C.sbpq_status(s)))
}

// Err is nil for OK, and otherwise the status.
func (s Status) Err() error {
	if s == OK {
		return nil
	}
	return s
}

// Constants of the header.
const (
	DropEvicted  = C.SBPQ_DROP_EVICTED
	DropRemoved  = C.SBPQ_DROP_REMOVED
	DropCleared  = C.SBPQ_DROP_CLEARED
	DropExpired  = C.SBPQ_DROP_EXPIRED
	DropReplaced = C.SBPQ_DROP_REPLACED
	MaxSequence  = C.SBPQ_MAX_SEQUENCE

	QuotaEvicts  = C.SBPQ_QUOTA_EVICTS
	FairPops     = C.SBPQ_FAIR_POPS
	FairEvicts   = C.SBPQ_FAIR_EVICTS
	AtSequence   = C.SBPQ_AT_SEQUENCE
	Keyed        = C.SBPQ_KEYED
	Replace      = C.SBPQ_REPLACE
	IfBetter     = C.SBPQ_IF_BETTER
	KeepSequence = C.SBPQ_KEEP_SEQUENCE
	Due          = C.SBPQ_DUE
	HighestFirst = C.SBPQ_HIGHEST_FIRST
)

// Entry is a queued entry whose payload is the number Slot.
type Entry = C.shim_entry

// Drop is an entry that was dropped, and why.
type Drop = C.shim_drop

// The most entries that cross in one call: enough to hide the cost of the call, and few enough to
// stay in the cache. Most items of a push are usually refused, and cost only a flag.
const (
	BatchSize     = 512
	PushBatchSize = C.SHIM_BATCH
)

// Queue owns a C queue, and frees it once unreachable. Calls must not overlap. The zero Queue is
// C's NULL queue, which refuses everything.
//
// Each method ends in runtime.KeepAlive, or the cleanup could run during its C call.
type Queue struct {
	handle *C.sbpq_queue
	drops  *C.shim_drops
	owner  *Queue // so that a copy made by mistake cannot outlive the C memory
}

// Init creates the C queue, whose clock only SetTime moves.
func (q *Queue) Init(capacity int, flags uint32) Status {
	drops := (*C.shim_drops)(C.calloc(1, C.sizeof_shim_drops))
	if drops == nil {
		return NoMemory
	}
	var handle *C.sbpq_queue
	if status := Status(C.shim_new(C.size_t(capacity), C.uint32_t(flags)|C.SBPQ_MANUAL_CLOCK, drops, &handle)); status != OK {
		C.shim_free(nil, drops)
		return status
	}
	*q = Queue{handle, drops, q}
	runtime.AddCleanup(q, func(c Queue) { C.shim_free(c.handle, c.drops) }, Queue{handle, drops, nil})
	return OK
}

// done ends a C call.
func (q *Queue) done(status C.sbpq_status) Status {
	runtime.KeepAlive(q)
	return Status(status)
}

// HasDrops reports whether anything was dropped since ForgetDrops.
func (q *Queue) HasDrops() bool {
	has := q.drops != nil && q.drops.count != 0
	runtime.KeepAlive(q)
	return has
}

// Drops lends those entries, if there are any, until ForgetDrops, which must be the next call.
func (q *Queue) Drops() []Drop {
	// SAFETY: record_drop has written `count` entries there, and nothing moves them until the next call.
	drops := unsafe.Slice(q.drops.entries, q.drops.count)
	runtime.KeepAlive(q)
	return drops
}

// ForgetDrops ends the loan of Drops.
func (q *Queue) ForgetDrops() {
	q.drops.count = 0
	if q.drops.room > PushBatchSize {
		C.shim_trim_drops(q.drops)
	}
	runtime.KeepAlive(q)
}

// PriorityFromInt64 is sbpq_priority_from_i64.
func PriorityFromInt64(v int64) uint64 { return uint64(C.sbpq_priority_from_i64(C.int64_t(v))) }

// PriorityFromFloat64 is sbpq_priority_from_f64.
func PriorityFromFloat64(v float64) uint64 { return uint64(C.sbpq_priority_from_f64(C.double(v))) }

// PriorityToInt64 is sbpq_priority_to_i64.
func PriorityToInt64(p uint64) int64 { return int64(C.sbpq_priority_to_i64(C.uint64_t(p))) }

// PriorityToFloat64 is sbpq_priority_to_f64.
func PriorityToFloat64(p uint64) float64 { return float64(C.sbpq_priority_to_f64(C.uint64_t(p))) }

// Version is sbpq_version.
func Version() string { return C.GoString(C.sbpq_version()) }

// SIMD is sbpq_simd.
func SIMD() string { return C.GoString(C.sbpq_simd()) }
