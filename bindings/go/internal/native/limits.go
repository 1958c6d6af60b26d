// The calls that set limits and read counters. No size passed to them may be negative.

package native

/*
#include "shim.h"
#cgo noescape sbpq_get_stats
#cgo nocallback sbpq_get_stats
#cgo noescape sbpq_get_tenant_stats
#cgo nocallback sbpq_get_tenant_stats
#cgo noescape sbpq_list_tenants
#cgo nocallback sbpq_list_tenants
*/
import "C"

import (
	"math"
	"runtime"
)

// SetCapacity is sbpq_set_capacity.
func (q *Queue) SetCapacity(capacity int) Status {
	return q.done(C.sbpq_set_capacity(q.handle, C.size_t(capacity)))
}

// SetMaxWeight is sbpq_set_max_weight.
func (q *Queue) SetMaxWeight(weight uint64) Status {
	return q.done(C.sbpq_set_max_weight(q.handle, C.uint64_t(weight)))
}

// SetDefaultQuota is sbpq_set_default_quota.
func (q *Queue) SetDefaultQuota(quota int) Status {
	return q.done(C.sbpq_set_default_quota(q.handle, C.size_t(quota)))
}

// SetQuota is sbpq_set_quota.
func (q *Queue) SetQuota(tenant uint64, quota int) Status {
	return q.done(C.sbpq_set_quota(q.handle, C.uint64_t(tenant), C.size_t(quota)))
}

// UnsetQuota is sbpq_unset_quota.
func (q *Queue) UnsetQuota(tenant uint64) Status {
	return q.done(C.sbpq_unset_quota(q.handle, C.uint64_t(tenant)))
}

// Reserve is sbpq_reserve.
func (q *Queue) Reserve(entries int) Status {
	return q.done(C.sbpq_reserve(q.handle, C.size_t(entries)))
}

// Trim is sbpq_trim.
func (q *Queue) Trim() Status { return q.done(C.sbpq_trim(q.handle)) }

// SetDefaultWeightQuota is sbpq_set_default_weight_quota.
func (q *Queue) SetDefaultWeightQuota(weight uint64) Status {
	return q.done(C.sbpq_set_default_weight_quota(q.handle, C.uint64_t(weight)))
}

// SetWeightQuota is sbpq_set_weight_quota.
func (q *Queue) SetWeightQuota(tenant, weight uint64) Status {
	return q.done(C.sbpq_set_weight_quota(q.handle, C.uint64_t(tenant), C.uint64_t(weight)))
}

// UnsetWeightQuota is sbpq_unset_weight_quota.
func (q *Queue) UnsetWeightQuota(tenant uint64) Status {
	return q.done(C.sbpq_unset_weight_quota(q.handle, C.uint64_t(tenant)))
}

// SetShare is sbpq_set_share.
func (q *Queue) SetShare(tenant uint64, share uint32) Status {
	return q.done(C.sbpq_set_share(q.handle, C.uint64_t(tenant), C.uint32_t(share)))
}

// SetTime is sbpq_set_time. It returns the earliest expiry that is left, or 0.
func (q *Queue) SetTime(now uint64) uint64 {
	next := C.shim_set_time(q.handle, C.uint64_t(now))
	runtime.KeepAlive(q)
	return uint64(next)
}

// Stats is sbpq_stats.
type Stats struct {
	Closed                                bool
	Len, PeakLen, Capacity                int
	Weight, MaxWeight                     uint64
	Admitted, RejectedFull, RejectedQuota uint64
	Popped, Evicted, Cancelled            uint64
	Removed, Cleared, Reprioritized       uint64
	MemoryBytes                           uint64
	Expired, Replaced, RejectedExpired    uint64
}

// Stats is sbpq_get_stats.
func (q *Queue) Stats() Stats {
	s := C.sbpq_stats{struct_size: C.sizeof_sbpq_stats}
	q.done(C.sbpq_get_stats(q.handle, &s))
	return Stats{
		Closed: s.closed != 0,
		Len:    size(s.len), PeakLen: size(s.peak_len), Capacity: size(s.capacity),
		Weight: uint64(s.weight), MaxWeight: uint64(s.max_weight), Admitted: uint64(s.admitted),
		RejectedFull: uint64(s.rejected_full), RejectedQuota: uint64(s.rejected_quota),
		Popped: uint64(s.popped), Evicted: uint64(s.evicted), Cancelled: uint64(s.cancelled),
		Removed: uint64(s.removed), Cleared: uint64(s.cleared), Reprioritized: uint64(s.reprioritized),
		MemoryBytes: uint64(s.memory_bytes),
		Expired:     uint64(s.expired), Replaced: uint64(s.replaced), RejectedExpired: uint64(s.rejected_expired),
	}
}

// TenantStats is sbpq_tenant_stats.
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

// TenantStats is sbpq_get_tenant_stats.
func (q *Queue) TenantStats(tenant uint64) TenantStats {
	s := C.sbpq_tenant_stats{struct_size: C.sizeof_sbpq_tenant_stats}
	q.done(C.sbpq_get_tenant_stats(q.handle, C.uint64_t(tenant), &s))
	return TenantStats{
		HasOwnQuota: s.has_own_quota != 0,
		Len:         size(s.len), Quota: size(s.quota), Weight: uint64(s.weight),
		Admitted: uint64(s.admitted), Evicted: uint64(s.evicted),
		RejectedFull: uint64(s.rejected_full), RejectedQuota: uint64(s.rejected_quota),
		Expired: uint64(s.expired), Share: uint32(s.share),
		HasOwnWeightQuota: s.has_own_weight_quota != 0, WeightQuota: uint64(s.weight_quota),
	}
}

// Tenants is sbpq_list_tenants.
func (q *Queue) Tenants() []uint64 {
	var total C.size_t
	q.done(C.sbpq_list_tenants(q.handle, nil, 0, &total))
	tenants := make([]uint64, total)
	q.done(C.sbpq_list_tenants(q.handle, first[C.uint64_t](tenants), total, &total))
	return tenants
}

// size turns C's "no limit" into Go's.
func size(n C.uint64_t) int { return int(min(n, math.MaxInt)) }
