// Pushes that never wait.

package sbpq

import "sbpq/internal/native"

// MaxSequence is the highest sequence that a caller may choose.
const MaxSequence uint64 = native.MaxSequence

// PushOptions says more about an entry. The zero value means a plain push.
type PushOptions struct {
	Tenant uint64 // whose quota it counts against
	Weight uint64 // counted against the maximum weight; 0 means 1

	// With AtSequence, Sequence is the entry's place among equal priorities. Pass a popped entry's
	// to put it back where it was, or give every push a key of your own up to MaxSequence.
	Sequence   uint64
	AtSequence bool
}

// Push adds value, with tenant 0 and weight 1, evicting a worse entry if it must. It returns
// [ErrFull], [ErrOverQuota] or [ErrClosed] if the value is refused.
func (q *Queue[T]) Push(priority uint64, value T) error {
	q.mu.Lock()
	offered := q.slots.offer(2)
	if status := q.core.Push(priority, offered[1], offered[0], q.slots.table); status != native.OK {
		q.mu.Unlock()
		return status
	}
	q.slots.fillNext(value)
	q.finish()
	return nil
}

// PushWith is [Queue.Push] with options, and returns an ID for [Queue.Get], [Queue.Cancel] and
// [Queue.Reprioritize]. A heavy entry evicts several worse ones or none. A chosen sequence can
// give [ErrDuplicate].
func (q *Queue[T]) PushWith(priority uint64, value T, options PushOptions) (ID, error) {
	q.mu.Lock()
	id, status := q.core.PushWith(priority, q.slots.next(), native.PushOptions(options))
	if status != native.OK {
		q.mu.Unlock()
		return 0, status
	}
	q.slots.fillNext(value)
	q.finish()
	return ID(id), nil
}

// PushMany pushes each value in turn with its priority, much faster than a loop over [Queue.Push].
// Other goroutines' calls may fall between the items.
//
// It returns how many were admitted, though later items may have evicted some of those. If
// admitted is not nil, it is set to say which. The slices must be equally long. A refusal for room
// or quota is no error; [ErrClosed] and [ErrNoMemory] end the batch.
func (q *Queue[T]) PushMany(priorities []uint64, values []T, admitted []bool) (int, error) {
	if len(values) != len(priorities) {
		return 0, invalid("%d priorities for %d values", len(priorities), len(values))
	}
	if admitted != nil && len(admitted) != len(values) {
		return 0, invalid("admitted has length %d for %d values", len(admitted), len(values))
	}
	clear(admitted)
	var buffer [native.BatchSize]byte
	total := 0
	for start := 0; start < len(values); start += len(buffer) {
		end := min(start+len(buffer), len(values))
		flags := buffer[:end-start]
		clear(buffer[:])

		q.mu.Lock()
		status := q.core.PushMany(priorities[start:end], q.slots.offer(len(flags)), flags)
		total += q.slots.fillOffered(values[start:end], &buffer)
		q.finish()

		if admitted != nil {
			for i, flag := range flags {
				admitted[start+i] = flag != 0
			}
		}
		if status != native.OK {
			return total, status
		}
	}
	return total, nil
}
