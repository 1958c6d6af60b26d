// Taking and reading entries by their place in the order.

package sbpq

import (
	"iter"
	"slices"

	"sbpq/internal/native"
)

// Pop removes and returns the best entry, or with [WithFairPops] the one whose turn it is. It
// reports false if the queue is empty.
func (q *Queue[T]) Pop() (entry Entry[T], ok bool) {
	var found native.Entry
	q.mu.Lock()
	q.tick()
	if ok = q.core.Pop(&found, q.slots.table) == native.OK; ok {
		q.take(&entry, &found)
	}
	q.finish()
	return entry, ok
}

// PopWorst removes and returns the worst entry, or reports false if the queue is empty.
func (q *Queue[T]) PopWorst() (Entry[T], bool) {
	return q.extract(func() (native.Entry, native.Status) {
		q.tick()
		return q.core.PopWorst()
	})
}

// extract returns the entry that remove takes out, if any. Pop spells this out, for speed.
func (q *Queue[T]) extract(remove func() (native.Entry, native.Status)) (entry Entry[T], ok bool) {
	q.mu.Lock()
	defer q.finish()
	found, status := remove()
	if ok = status == native.OK; ok {
		q.take(&entry, &found)
	}
	return entry, ok
}

// Peek returns the entry that is next to pop and leaves it queued, or reports false if the queue is
// empty. Like every call that only reads, it can show an expired entry: see [Queue.Expire].
func (q *Queue[T]) Peek() (Entry[T], bool) { return q.look(q.core.Peek) }

// PeekWorst returns the worst entry and leaves it queued, or reports false if the queue is empty.
func (q *Queue[T]) PeekWorst() (Entry[T], bool) { return q.look(q.core.PeekWorst) }

// look returns the entry that find names, if any, and leaves it queued.
func (q *Queue[T]) look(find func() (native.Entry, native.Status)) (entry Entry[T], ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	found, status := find()
	if ok = status == native.OK; ok {
		q.lend(&entry, &found)
	}
	return entry, ok
}

// PopMany pops entries into out as [Queue.Pop] would, all at one instant, and returns how many.
func (q *Queue[T]) PopMany(out []Entry[T]) int {
	count, _ := q.PopWith(PopOptions{}, out)
	return count
}

// PopOptions limits what a pop takes. The zero value sets no limit.
type PopOptions struct {
	// Due reads priorities as times, from [Queue.PriorityAt], and takes only those that have come.
	Due bool
	// MaxWeight is the most that the entries may weigh together; 0 means no limit.
	MaxWeight uint64
}

// PopWith is [Queue.PopMany] that stops before the first entry that is not due or would pass
// MaxWeight. If that leaves it with none, it returns [ErrTooHeavy] if the weight is the reason,
// [ErrClosed] if the queue is closed, and otherwise no error.
func (q *Queue[T]) PopWith(options PopOptions, out []Entry[T]) (int, error) {
	q.mu.Lock()
	q.tickForPop(options)
	count, status := q.popWith(options, out)
	q.finish()
	if status == native.Empty {
		return 0, nil
	}
	return count, status.Err()
}

func (q *Queue[T]) popWith(options PopOptions, out []Entry[T]) (count int, status native.Status) {
	budget := options.MaxWeight
	for count < len(out) {
		popped, status := q.core.PopWith(flagIf(options.Due, native.Due), budget, q.batchFor(len(out)-count))
		if count == 0 && status != native.OK {
			return 0, status
		}
		q.takeAll(out[count:], popped)
		count += len(popped)
		if len(popped) < native.BatchSize {
			break
		}
		if budget != 0 {
			for i := range popped {
				budget -= uint64(popped[i].Weight)
			}
			if budget == 0 {
				break
			}
		}
	}
	return count, native.OK
}

// PopUpTo pops into out, best first and at one instant, entries of priority at most limit, and
// returns how many.
func (q *Queue[T]) PopUpTo(limit uint64, out []Entry[T]) int {
	q.mu.Lock()
	defer q.finish()
	q.tick()
	count := 0
	for {
		popped := q.core.PopUpTo(limit, q.batchFor(len(out)-count))
		q.takeAll(out[count:], popped)
		count += len(popped)
		if len(popped) < native.BatchSize {
			return count
		}
	}
}

// batchFor returns room for n entries from C, or for a full batch if that is less.
func (q *Queue[T]) batchFor(n int) []native.Entry {
	n = min(n, native.BatchSize)
	if cap(q.batch) < n {
		q.batch = slices.Grow(q.batch, n)
	}
	return q.batch[:n]
}

// List copies into out, in order, the entries that sort after the given one, and returns how many.
// Pass nil for the first page, and then a page's last entry, which need not still be queued.
func (q *Queue[T]) List(after *Entry[T], out []Entry[T]) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.list(after, out)
}

func (q *Queue[T]) list(after *Entry[T], out []Entry[T]) int {
	count := 0
	for {
		var cursor *native.Place
		var place native.Place
		if after != nil {
			place = native.NewPlace(after.Priority, after.Sequence, 0)
			cursor = &place
		}
		listed := q.core.List(cursor, q.batchFor(len(out)-count))
		for i := range listed {
			q.lend(&out[count+i], &listed[i])
		}
		count += len(listed)
		if len(listed) < native.BatchSize {
			return count
		}
		after = &out[count-1]
	}
}

// All yields, best first, the entries that are queued when the loop starts, and leaves them
// queued. It works on a copy, so the loop may call the queue. That costs O(n) in time and memory:
// to read only a few entries, use [Queue.List].
func (q *Queue[T]) All() iter.Seq[Entry[T]] {
	return func(yield func(Entry[T]) bool) {
		q.mu.Lock()
		entries := make([]Entry[T], q.slots.used())
		q.list(nil, entries)
		q.mu.Unlock()
		slices.Values(entries)(yield)
	}
}
