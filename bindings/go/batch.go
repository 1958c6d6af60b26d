// Pushing many items in one call.

package sbpq

import "sbpq/internal/native"

// Number is a type whose slices a batch reads as they are.
type Number = native.Number

// BatchOptions says more about a batch.
type BatchOptions struct {
	// HighestFirst makes the highest number the best. NaN is last either way.
	HighestFirst bool
	// Admitted, if not nil, is set to say which items were admitted. It must be as long as the batch.
	Admitted []bool
}

// PushMany pushes each value in turn with its priority, much faster than a loop over [Queue.Push].
// Other goroutines' calls may fall between the items.
//
// It returns how many were admitted, though later items may have evicted some of those. If
// admitted is not nil, it is set to say which. The slices must be equally long. A refusal for room
// or quota is no error; [ErrClosed] and [ErrNoMemory] end the batch.
func (q *Queue[T]) PushMany(priorities []uint64, values []T, admitted []bool) (int, error) {
	return PushBatch(q, priorities, values, BatchOptions{Admitted: admitted})
}

// PushBatch is [Queue.PushMany] for numbers of any type. An unsigned number is its own priority, and
// the others become priorities as by [PriorityFromInt64] and [PriorityFromFloat64]. With HighestFirst,
// an integer's priority is then inverted with ^, and a float is negated first.
func PushBatch[N Number, T any](q *Queue[T], numbers []N, values []T, options BatchOptions) (int, error) {
	if len(values) != len(numbers) {
		return 0, invalid("%d priorities for %d values", len(numbers), len(values))
	}
	return pushBatch(q, numbers, values, nil, options)
}

// PushPositions is [PushBatch] where the value of numbers[i] is first + i: top-k needs no more.
func PushPositions[N Number](q *Queue[int], numbers []N, first int, options BatchOptions) (int, error) {
	return pushBatch(q, numbers, nil, func(i int) int { return first + i }, options)
}

// pushBatch takes the values from values or, if that is nil, from valueAt.
func pushBatch[N Number, T any](q *Queue[T], numbers []N, values []T, valueAt func(int) T, options BatchOptions) (int, error) {
	if options.Admitted != nil && len(options.Admitted) != len(numbers) {
		return 0, invalid("admitted has length %d for %d values", len(options.Admitted), len(numbers))
	}
	clear(options.Admitted)
	flags := flagIf(options.HighestFirst, native.HighestFirst)
	total := 0
	for start := 0; start < len(numbers); start += native.PushBatchSize {
		turn := numbers[start:min(start+native.PushBatchSize, len(numbers))]
		if start != 0 {
			q.mu.giveWay()
		}
		q.mu.Lock()
		q.tick()
		if len(q.indexes) <= len(turn) {
			q.indexes = make([]uint16, len(turn)+1)
		}
		offered := q.slots.offer(len(turn))
		table := q.slots.values
		var source native.Table
		if values != nil {
			source = native.TableOf(values[start:])
		}
		admitted, status := q.core.PushBatch(native.NumbersOf(turn), flags, offered, source, q.indexes)
		if values != nil {
			for _, i := range admitted {
				table[offered[i]] = values[start+int(i)]
			}
		} else {
			for _, i := range admitted {
				table[offered[i]] = valueAt(start + int(i))
			}
		}
		if options.Admitted != nil {
			for _, i := range admitted {
				options.Admitted[start+int(i)] = true
			}
		}
		q.slots.claim(len(turn), admitted)
		total += len(admitted)
		q.finish()
		if status != native.OK {
			return total, status
		}
	}
	return total, nil
}
