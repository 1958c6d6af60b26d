// Sizes and counters.

package sbpq

import "slices"

// Stats is the queue's state at one instant. No counter is ever reset, and Admitted always equals
// Len + Popped + Evicted + Cancelled + Removed + Cleared + Expired + Replaced.
type Stats struct {
	Closed                                bool
	Len, PeakLen, Capacity                int
	Weight, MaxWeight                     uint64
	Admitted, RejectedFull, RejectedQuota uint64
	Popped, Evicted, Cancelled            uint64
	Removed, Cleared, Reprioritized       uint64
	MemoryBytes                           uint64 // held by the C library, unseen by Go's profiles
	Expired, Replaced, RejectedExpired    uint64
}

// TenantStats is one tenant's part of [Stats]. A tenant with no entries, and no quota or share of its
// own, is idle. Idle tenants other than 0 are forgotten, counters and all, by [Queue.Trim] and
// while more than 1,024 are idle.
type TenantStats struct {
	HasOwnQuota                           bool
	Len, Quota                            int
	Weight                                uint64
	Admitted, RejectedFull, RejectedQuota uint64
	Evicted, Expired                      uint64
	HasOwnWeightQuota                     bool
	WeightQuota                           uint64
	Share                                 uint32
}

// Len is the number of entries.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.slots.used()
}

// Cap is the most entries that the queue may hold.
func (q *Queue[T]) Cap() int { return q.Stats().Capacity }

// Stats reads the queue's counters.
func (q *Queue[T]) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats(q.core.Stats())
}

// TenantStats reads a tenant's counters. An unknown tenant has zeros and the default quota.
func (q *Queue[T]) TenantStats(tenant uint64) TenantStats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return TenantStats(q.core.TenantStats(tenant))
}

// Tenants lists the known tenants in ascending order.
func (q *Queue[T]) Tenants() []uint64 {
	q.mu.Lock()
	tenants := q.core.Tenants()
	q.mu.Unlock()
	slices.Sort(tenants)
	return tenants
}
