// Limits and memory. Each limit is literal: 0 admits nothing.

package sbpq

import "sbpq/internal/native"

// SetCapacity changes the most entries that the queue holds. Lowering it evicts, worst first.
func (q *Queue[T]) SetCapacity(capacity int) error {
	if err := checkSize("capacity", capacity); err != nil {
		return err
	}
	return q.setLimit(func() native.Status { return q.core.SetCapacity(capacity) })
}

// SetMaxWeight changes the limit on the sum of the weights. Lowering it evicts, worst first.
func (q *Queue[T]) SetMaxWeight(weight uint64) error {
	return q.setLimit(func() native.Status { return q.core.SetMaxWeight(weight) })
}

// SetDefaultQuota changes the most entries of each tenant that has no quota of its own. Lowering
// a quota evicts nothing.
func (q *Queue[T]) SetDefaultQuota(quota int) error {
	if err := checkSize("quota", quota); err != nil {
		return err
	}
	return q.setLimit(func() native.Status { return q.core.SetDefaultQuota(quota) })
}

// SetQuota gives a tenant a quota of its own, which also keeps its counters while it has no entries.
func (q *Queue[T]) SetQuota(tenant uint64, quota int) error {
	if err := checkSize("quota", quota); err != nil {
		return err
	}
	return q.setLimit(func() native.Status { return q.core.SetQuota(tenant, quota) })
}

// UnsetQuota puts a tenant back under the default quota.
func (q *Queue[T]) UnsetQuota(tenant uint64) error {
	return q.setLimit(func() native.Status { return q.core.UnsetQuota(tenant) })
}

// setLimit makes a change after which a waiting push may have nothing left to wait for.
func (q *Queue[T]) setLimit(change func() native.Status) error {
	q.mu.Lock()
	status := change()
	q.limitsChanged = q.pushers.Len() != 0
	q.finish()
	return status.Err()
}

// Reserve allocates now what that many entries of tenant 0 and weight 1 will need, in C and in Go.
// It returns [ErrNoMemory] if the C library cannot. The Go part is a slice of T, and fails as make does.
func (q *Queue[T]) Reserve(entries int) error {
	if err := checkSize("the number of entries", entries); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if status := q.core.Reserve(entries); status != native.OK {
		return status
	}
	// A push to a full queue holds one more value for a moment, and looks one slot ahead.
	q.slots.offer(max(entries+2-q.slots.used(), 0))
	return nil
}

// Trim gives back what spare memory it can. Entries that are still queued may pin some.
func (q *Queue[T]) Trim() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.core.Trim()
	q.slots.trim()
	q.batch = nil
}
