// Finding, moving and removing entries wherever they are in the order.

package sbpq

import "sbpq/internal/native"

// Get returns the entry with this ID and leaves it queued, or reports false if it has left.
func (q *Queue[T]) Get(id ID) (Entry[T], bool) {
	return q.look(func() (native.Entry, native.Status) { return q.core.Get(uint64(id)) })
}

// Cancel removes and returns the entry with this ID, or reports false if it has left.
func (q *Queue[T]) Cancel(id ID) (Entry[T], bool) {
	return q.extract(func() (native.Entry, native.Status) { return q.core.Cancel(uint64(id)) })
}

// Reprioritize moves an entry behind the others of its new priority, unless that is the priority
// it has. It keeps its ID, and nothing is evicted. It returns [ErrNotFound] if the entry has left.
func (q *Queue[T]) Reprioritize(id ID, priority uint64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.core.Reprioritize(uint64(id), priority).Err()
}

// RemoveIf drops the entries for which remove returns true, and returns how many. O(n log n).
//
// remove sees the entries as [Queue.All] yields them, so it may call the queue. The chosen ones
// then leave at one instant. They are known by priority and sequence, so one that was
// reprioritized meanwhile stays.
func (q *Queue[T]) RemoveIf(remove func(Entry[T]) bool) (int, error) {
	if remove == nil {
		return 0, invalid("the predicate is nil")
	}
	var chosen []native.Key
	for entry := range q.All() {
		if remove(entry) {
			chosen = append(chosen, native.NewKey(entry.Priority, entry.Sequence))
		}
	}
	q.mu.Lock()
	count, status := q.core.Remove(chosen)
	q.finish()
	return count, status.Err()
}

// Clear drops every entry, best first. O(n).
func (q *Queue[T]) Clear() {
	q.mu.Lock()
	q.core.Clear()
	q.finish()
}
