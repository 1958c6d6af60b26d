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
// it has. It keeps its ID, key and deadline, and nothing is evicted. It returns
// [ErrNotFound] if the entry has left.
func (q *Queue[T]) Reprioritize(id ID, priority uint64) error {
	return q.ReprioritizeWith(id, priority, MoveOptions{})
}

// MoveOptions says more about a move. The zero value means a plain [Queue.Reprioritize].
type MoveOptions struct {
	IfBetter     bool // a priority that is not lower changes nothing, and is no error
	KeepSequence bool // the entry keeps its age among equal priorities; this can give ErrDuplicate
}

// ReprioritizeWith is [Queue.Reprioritize] with options.
func (q *Queue[T]) ReprioritizeWith(id ID, priority uint64, options MoveOptions) error {
	flags := flagIf(options.IfBetter, native.IfBetter) | flagIf(options.KeepSequence, native.KeepSequence)
	q.mu.Lock()
	defer q.finish()
	return q.core.Reprioritize(uint64(id), priority, flags).Err()
}

// Find returns the entry with this key and leaves it queued, or reports false if there is none.
func (q *Queue[T]) Find(key any) (Entry[T], bool) {
	if !isKey(key) {
		return Entry[T]{}, false
	}
	return q.look(func() (native.Entry, native.Status) { return q.find(key) })
}

// Discard removes and returns the entry with this key, as [Queue.Cancel] does by ID.
func (q *Queue[T]) Discard(key any) (Entry[T], bool) {
	if !isKey(key) {
		return Entry[T]{}, false
	}
	return q.extract(func() (native.Entry, native.Status) {
		found, status := q.find(key)
		if status != native.OK {
			return found, status
		}
		return q.core.Cancel(uint64(found.ID))
	})
}

func (q *Queue[T]) find(key any) (native.Entry, native.Status) {
	if use := q.keys.byKey[key]; use != nil {
		return q.core.Find(use.number)
	}
	return native.Entry{}, native.NotFound
}

// RemoveTenant drops a tenant's entries, and returns how many. Its waiting pushes go on waiting.
// O(n) for tenant 0.
func (q *Queue[T]) RemoveTenant(tenant uint64) (int, error) {
	q.mu.Lock()
	defer q.finish()
	count, status := q.core.RemoveTenant(tenant)
	return count, status.Err()
}

// RemoveIf drops the entries for which remove returns true, and returns how many. O(n log n).
//
// remove sees the entries as [Queue.All] yields them, so it may call the queue. The chosen ones
// then leave at one instant. They are known by priority, sequence and ID, so one that was
// reprioritized or replaced meanwhile stays.
func (q *Queue[T]) RemoveIf(remove func(Entry[T]) bool) (int, error) {
	if remove == nil {
		return 0, invalid("the predicate is nil")
	}
	var chosen []native.Place
	for entry := range q.All() {
		if remove(entry) {
			chosen = append(chosen, native.NewPlace(entry.Priority, entry.Sequence, uint64(entry.ID)))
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
