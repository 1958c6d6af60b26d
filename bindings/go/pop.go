// Taking and reading entries by their place in the order.

package sbpq

import (
	"iter"
	"math"
	"slices"

	"sbpq/internal/native"
)

// Pop removes and returns the best entry, or reports false if the queue is empty.
func (q *Queue[T]) Pop() (entry Entry[T], ok bool) {
	var found native.Entry
	q.mu.Lock()
	if ok = q.core.Pop(&found, q.slots.table) == native.OK; ok {
		q.take(&entry, &found)
	}
	q.unlock()
	return entry, ok
}

// PopWorst removes and returns the worst entry, or reports false if the queue is empty.
func (q *Queue[T]) PopWorst() (Entry[T], bool) { return q.extract(q.core.PopWorst) }

// extract returns the entry that remove takes out, if any. Pop spells this out, for speed.
func (q *Queue[T]) extract(remove func() (native.Entry, native.Status)) (entry Entry[T], ok bool) {
	q.mu.Lock()
	defer q.unlock()
	found, status := remove()
	if ok = status == native.OK; ok {
		q.take(&entry, &found)
	}
	return entry, ok
}

// Peek returns the best entry and leaves it queued, or reports false if the queue is empty.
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

// PopMany pops the best entries into out, all at one instant, and returns how many.
func (q *Queue[T]) PopMany(out []Entry[T]) int { return q.PopUpTo(math.MaxUint64, out) }

// PopUpTo is [Queue.PopMany] for the entries of priority at most limit: the timers that are due.
func (q *Queue[T]) PopUpTo(limit uint64, out []Entry[T]) int {
	q.mu.Lock()
	defer q.unlock()
	count := 0
	for {
		popped := q.core.PopUpTo(limit, q.batchFor(len(out)-count))
		for i := range popped {
			q.take(&out[count+i], &popped[i])
		}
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
		var cursor *native.Key
		var key native.Key
		if after != nil {
			key = native.NewKey(after.Priority, after.Sequence)
			cursor = &key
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
