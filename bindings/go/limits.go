// Limits and memory. Each limit is literal: 0 admits nothing.

package sbpq

import "sbpq/internal/native"

// SetCapacity changes the most entries that the queue holds. Lowering it evicts.
func (q *Queue[T]) SetCapacity(capacity int) error {
	if err := checkSize("capacity", capacity); err != nil {
		return err
	}
	return q.setLimit(func() native.Status { return q.core.SetCapacity(capacity) })
}

// SetMaxWeight changes the limit on the sum of the weights. Lowering it evicts.
func (q *Queue[T]) SetMaxWeight(weight uint64) error {
	return q.setLimit(func() native.Status { return q.core.SetMaxWeight(weight) })
}

// SetDefaultQuota changes the most entries of each tenant that has no quota of its own. Lowering
// a quota evicts nothing.
func (q *Queue[T]) SetDefaultQuota(quota int) error {
	if err := checkSize("quota", quota); err != nil {
		return err
	}
	return q.setDefault(func() native.Status { return q.core.SetDefaultQuota(quota) })
}

// SetQuota gives a tenant a quota of its own.
func (q *Queue[T]) SetQuota(tenant uint64, quota int) error {
	if err := checkSize("quota", quota); err != nil {
		return err
	}
	return q.setOwn(tenant, func() native.Status { return q.core.SetQuota(tenant, quota) })
}

// UnsetQuota puts a tenant back under the default quota.
func (q *Queue[T]) UnsetQuota(tenant uint64) error {
	return q.setOwn(tenant, func() native.Status { return q.core.UnsetQuota(tenant) })
}

// SetDefaultWeightQuota changes the most weight of each tenant that has no weight quota of its own.
// [math.MaxUint64] sets no limit.
func (q *Queue[T]) SetDefaultWeightQuota(weight uint64) error {
	return q.setDefault(func() native.Status { return q.core.SetDefaultWeightQuota(weight) })
}

// SetWeightQuota gives a tenant a weight quota of its own.
func (q *Queue[T]) SetWeightQuota(tenant, weight uint64) error {
	return q.setOwn(tenant, func() native.Status { return q.core.SetWeightQuota(tenant, weight) })
}

// UnsetWeightQuota puts a tenant back under the default weight quota.
func (q *Queue[T]) UnsetWeightQuota(tenant uint64) error {
	return q.setOwn(tenant, func() native.Status { return q.core.UnsetWeightQuota(tenant) })
}

// SetShare sets what a tenant gets, beside others, under [WithFairPops] and [WithFairEviction].
// Every tenant starts at 1.
func (q *Queue[T]) SetShare(tenant uint64, share uint32) error {
	if share == 0 {
		return invalid("a share must be at least 1")
	}
	q.mu.Lock()
	defer q.finish()
	return q.core.SetShare(tenant, share).Err()
}

// setLimit changes a limit of the whole queue. The waiting pushes that it leaves with no hope are
// the heaviest.
func (q *Queue[T]) setLimit(change func() native.Status) error {
	q.mu.Lock()
	defer q.finish()
	q.tick()
	status := change()
	q.collect()
	q.line.weighAll()
	q.reviewWhileReleased(&q.line.heaviest)
	return status.Err()
}

// setOwn changes a limit of one tenant.
func (q *Queue[T]) setOwn(tenant uint64, change func() native.Status) error {
	q.mu.Lock()
	defer q.finish()
	status := change()
	if lane := q.line.lanes[tenant]; lane != nil {
		q.reviewLane(lane)
	}
	return status.Err()
}

// setDefault changes a limit of every tenant.
func (q *Queue[T]) setDefault(change func() native.Status) error {
	q.mu.Lock()
	defer q.finish()
	status := change()
	for _, lane := range q.line.lanes {
		q.reviewLane(lane)
	}
	return status.Err()
}

// Reserve allocates now what that many entries of tenant 0 and weight 1, with no key or deadline,
// will need in C and in Go.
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

// Trim gives back spare memory, and forgets idle tenants.
func (q *Queue[T]) Trim() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.core.Trim()
	q.slots.trim()
	q.keys.trim()
	q.line.trim()
	q.batch, q.indexes, q.dropped = nil, nil, nil
}
