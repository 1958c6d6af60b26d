package sbpq

import "testing"

func TestSharesDivideThePops(t *testing.T) {
	q := newQueue[int](t, Unbounded, WithFairPops())
	is(t, q.SetShare(1, 0), ErrInvalidArgument)
	for _, tenant := range []uint64{1, 2, 4} {
		is(t, q.SetShare(tenant, uint32(tenant)), nil)
		for range 1000 {
			q.PushWith(tenant, 0, PushOptions{Tenant: tenant})
		}
	}
	out, served := make([]Entry[int], 700), map[uint64]int{}
	for _, e := range out[:q.PopMany(out)] {
		served[e.Tenant]++
	}
	equal(t, served, map[uint64]int{1: 100, 2: 200, 4: 400})
	equal(t, q.TenantStats(4).Share, 4)
}

func TestIdleRoomIsLentAndTakenBack(t *testing.T) {
	q, log := logged(t, 2, WithFairEviction())
	q.PushWith(1, "a1", PushOptions{Tenant: 1})
	q.PushWith(1, "a2", PushOptions{Tenant: 1})
	is(t, errOf(q.PushWith(5, "b", PushOptions{Tenant: 2})), nil)
	count, err := q.RemoveTenant(1)
	is(t, err, nil)
	equal(t, count, 1)
	equal(t, *log, []string{"evicted a2", "removed a1"})
}

func TestWeightQuotas(t *testing.T) {
	q := newQueue[int](t, 9, WithDefaultWeightQuota(5))
	push := func() error { return errOf(q.PushWith(0, 0, PushOptions{Tenant: 1, Weight: 3})) }
	is(t, push(), nil)
	is(t, push(), ErrOverQuota)
	is(t, q.SetWeightQuota(1, 9), nil)
	is(t, push(), nil)
	equal(t, q.TenantStats(1).HasOwnWeightQuota && q.TenantStats(1).WeightQuota == 9, true)
	is(t, q.UnsetWeightQuota(1), nil)
	is(t, push(), ErrOverQuota)
}

func TestAStarvedTenantIsSeen(t *testing.T) {
	q := newQueue[int](t, 1)
	q.Push(0, 0)
	for range 100 {
		q.PushWith(1, 0, PushOptions{Tenant: 7})
	}
	equal(t, q.TenantStats(7).RejectedFull, 100)
}
