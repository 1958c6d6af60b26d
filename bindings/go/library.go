// What needs no queue: errors, priority conversions and facts about the library.

package sbpq

import (
	"fmt"

	"sbpq/internal/native"
)

// Errors to test for with [errors.Is]. A push that fails leaves the entries as they were.
var (
	// ErrFull means that there is no room, and that evicting worse entries would not make enough.
	ErrFull error = native.Full
	// ErrOverQuota means that the tenant already holds as many entries, or as much weight, as it may.
	ErrOverQuota error = native.OverQuota
	// ErrClosed means that the queue is closed and, for a pop, has nothing left to give now.
	ErrClosed error = native.Closed
	// ErrDuplicate means that an entry with this key, or with this priority and sequence, is queued
	// and was not to be replaced.
	ErrDuplicate error = native.Duplicate
	// ErrNotFound means that no queued entry has this ID.
	ErrNotFound error = native.NotFound
	// ErrExpired means that the deadline of the push has passed.
	ErrExpired error = native.Expired
	// ErrTooHeavy means that the next entry alone weighs more than the pop's MaxWeight.
	ErrTooHeavy error = native.TooHeavy
	// ErrInvalidArgument means a mistake in the call, or a Queue that did not come from [New].
	ErrInvalidArgument error = native.InvalidArgument
	// ErrNoMemory means that the C library could not allocate. The queue goes on working.
	ErrNoMemory error = native.NoMemory
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidArgument, fmt.Sprintf(format, args...))
}

func flagIf(condition bool, flag uint32) uint32 {
	if condition {
		return flag
	}
	return 0
}

func checkSize(name string, size int) error {
	if size < 0 {
		return invalid("%s is %d, and must not be negative", name, size)
	}
	return nil
}

// PriorityFromInt64 maps signed integers to priorities in the same order. For highest first,
// take ^priority.
func PriorityFromInt64(value int64) uint64 { return native.PriorityFromInt64(value) }

// PriorityFromFloat64 maps floats to priorities in the same order. The two zeros tie, and NaN
// goes last. For highest first, pass -value.
func PriorityFromFloat64(value float64) uint64 { return native.PriorityFromFloat64(value) }

// PriorityToInt64 undoes [PriorityFromInt64].
func PriorityToInt64(priority uint64) int64 { return native.PriorityToInt64(priority) }

// PriorityToFloat64 undoes [PriorityFromFloat64].
func PriorityToFloat64(priority uint64) float64 { return native.PriorityToFloat64(priority) }

// Version is the version of the C library in use.
func Version() string { return native.Version() }

// SIMD names the vector instructions in use, such as "avx2" or "portable".
func SIMD() string { return native.SIMD() }
