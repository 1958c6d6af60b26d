package sbpq

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"sbpq/internal/native"
)

func TestBadArgumentsChangeNothing(t *testing.T) {
	q := newQueue[int](t, 4)
	is(t, q.Push(1, 1), nil)
	before := q.Stats()
	for name, err := range map[string]error{
		"capacity is -1": errOf(New[int](-1)),
		"quota is -2":    errOf(New[int](1, WithDefaultQuota(-2))),
		"option is nil":  errOf(New[int](1, nil)),
		"Entry[string]":  errOf(New[int](1, WithOnDrop(func(Entry[string], DropReason) {}))),
		"capacity is -3": q.SetCapacity(-3),
		"quota is -4":    q.SetQuota(1, -4),
		"entries is -5":  q.Reserve(-5),
		"predicate":      errOf(q.RemoveIf(nil)),
		"1 priorities":   errOf(q.PushMany([]uint64{1}, nil, nil)),
		"has length 0":   errOf(q.PushMany([]uint64{1}, []int{1}, []bool{})),
		"sbpq: ":         errOf(q.PushWith(1, 1, PushOptions{Sequence: 7})),
		"sbpq":           errOf(q.PushWith(1, 1, PushOptions{Sequence: math.MaxUint64, AtSequence: true})),
	} {
		is(t, err, ErrInvalidArgument)
		if !strings.Contains(err.Error(), name) {
			t.Errorf("%q does not say %q", err, name)
		}
	}
	equal(t, q.Stats(), before)
}

func TestExtremeCapacities(t *testing.T) {
	is(t, newQueue[int](t, 0).Push(0, 1), ErrFull)
	q := newQueue[int](t, Unbounded)
	equal(t, q.Cap(), Unbounded)
	equal(t, q.TenantStats(1).Quota, Unbounded)
	is(t, q.Reserve(math.MaxInt), ErrNoMemory)
	is(t, q.Push(math.MaxUint64, 1), nil)
	equal(t, values(q), []int{1})
}

// callEverything makes every call that does not wait, with empty arguments where there is a choice.
func callEverything(q *Queue[int]) {
	q.PushWith(1, 1, PushOptions{Key: "k", Deadline: q.Now().Add(time.Hour)})
	q.Find("k")
	q.Discard("k")
	q.Expire()
	q.SetTime(q.TimeOf(q.PriorityAt(time.Now())))
	q.PopWith(PopOptions{Due: true}, make([]Entry[int], 1))
	q.ReprioritizeWith(1, 1, MoveOptions{})
	q.SetShare(1, 2)
	q.SetWeightQuota(1, 1)
	q.UnsetWeightQuota(1)
	q.RemoveTenant(1)
	q.Push(1, 1)
	q.PushWith(1, 1, PushOptions{})
	q.PushMany([]uint64{1}, []int{1}, nil)
	q.PushMany(nil, nil, nil)
	q.Peek()
	q.PeekWorst()
	q.Pop()
	q.PopWorst()
	q.PopMany(nil)
	q.List(nil, nil)
	q.Get(0)
	q.Cancel(1)
	q.Reprioritize(1, 1)
	q.RemoveIf(func(Entry[int]) bool { return false })
	q.SetCapacity(q.Cap())
	q.SetMaxWeight(9)
	q.SetDefaultQuota(9)
	q.SetQuota(1, 1)
	q.UnsetQuota(1)
	q.Reserve(3)
	q.Trim()
	q.Tenants()
	q.TenantStats(1)
	q.Clear()
	q.Close()
}

func TestNoStateCrashes(t *testing.T) {
	var zero Queue[int]
	callEverything(&zero)
	is(t, zero.Push(1, 1), ErrInvalidArgument)
	is(t, zero.PushContext(t.Context(), 1, 1), ErrInvalidArgument)
	is(t, errOf(zero.PopContext(t.Context())), ErrInvalidArgument)

	q := newQueue[int](t, 4, WithOnDrop[int](nil))
	callEverything(q)
	callEverything(q)
	equal(t, q.Stats().Admitted, 4)
	equal(t, q.Len(), 0)
}

func TestCloseLetsPopsDrain(t *testing.T) {
	q := newQueue[string](t, 4)
	is(t, q.Push(1, "kept"), nil)
	q.Close()
	q.Close()
	is(t, q.Push(0, "late"), ErrClosed)
	is(t, q.PushContext(t.Context(), 0, "late"), ErrClosed)
	admitted := []bool{true}
	is(t, errOf(q.PushMany([]uint64{0}, []string{"late"}, admitted)), ErrClosed)
	equal(t, admitted, []bool{false})
	e, err := q.PopContext(t.Context())
	is(t, err, nil)
	equal(t, e.Value, "kept")
	is(t, errOf(q.PopContext(t.Context())), ErrClosed)
	equal(t, found(q.Pop()), false)
	equal(t, q.Stats().Closed, true)
}

func TestOwnSequences(t *testing.T) {
	q := newQueue[string](t, 4)
	at := func(sequence uint64) PushOptions { return PushOptions{Sequence: sequence, AtSequence: true} }
	is(t, errOf(q.PushWith(1, "last", at(MaxSequence))), nil)
	is(t, errOf(q.PushWith(1, "first", at(0))), nil)
	is(t, errOf(q.PushWith(1, "again", at(0))), ErrDuplicate)
	is(t, errOf(q.PushContextWith(t.Context(), 1, "again", at(0))), ErrDuplicate)
	equal(t, values(q), []string{"first", "last"})
}

func TestTenantCounters(t *testing.T) {
	q := newQueue[string](t, 3, WithDefaultQuota(1), WithQuotaEviction())
	is(t, q.SetQuota(7, 2), nil)
	push := func(priority uint64, value string, tenant uint64) error {
		return errOf(q.PushWith(priority, value, PushOptions{Tenant: tenant, Weight: 10}))
	}
	is(t, push(5, "a", 7), nil)
	is(t, push(6, "b", 7), nil)
	is(t, push(6, "c", 7), ErrOverQuota)
	is(t, push(4, "d", 7), nil)
	is(t, push(1, "e", 3), nil)
	is(t, push(9, "f", 4), ErrFull)
	equal(t, values(q), []string{"e", "d", "a"})
	equal(t, q.Tenants(), []uint64{0, 3, 4, 7})
	equal(t, q.TenantStats(7), TenantStats{
		HasOwnQuota: true, Len: 2, Quota: 2, Weight: 20, Admitted: 3, RejectedQuota: 1, Evicted: 1,
		WeightQuota: math.MaxUint64, Share: 1,
	})
	is(t, q.UnsetQuota(7), nil)
	equal(t, q.TenantStats(7).Quota, 1)
	is(t, push(9, "g", 0), ErrFull)
	equal(t, q.TenantStats(0), TenantStats{Quota: 1, RejectedFull: 1, WeightQuota: math.MaxUint64, Share: 1})
}

func TestDropHandlerMayCallTheQueue(t *testing.T) {
	var q *Queue[int]
	var log []string
	q = newQueue[int](t, 3, WithOnDrop(func(e Entry[int], why DropReason) {
		log = append(log, fmt.Sprint(why, " ", e.Value, " of ", q.Len()))
		if e.Value == 3 {
			is(t, errOf(q.PushWith(0, 0, PushOptions{})), nil)
		}
	}))
	q.PushMany([]uint64{1, 2, 3}, []int{1, 2, 3}, nil)
	is(t, q.SetCapacity(1), nil)
	q.Clear()
	q.Push(4, 4)
	q.RemoveIf(func(Entry[int]) bool { return true })
	equal(t, log, []string{"evicted 3 of 1", "evicted 1 of 1", "evicted 2 of 1", "cleared 0 of 0", "removed 4 of 0"})
}

func TestPanicsLeaveTheQueueSound(t *testing.T) {
	q := newQueue[int](t, 1, WithOnDrop(func(Entry[int], DropReason) { panic("mine") }))
	is(t, q.Push(9, 9), nil)
	for _, call := range []func(){
		func() { q.Push(8, 8) },
		func() { q.PushWith(7, 7, PushOptions{}) },
		func() { q.PushMany([]uint64{6}, []int{6}, nil) },
		func() { q.RemoveIf(func(Entry[int]) bool { panic("mine") }) },
	} {
		func() {
			defer func() { equal(t, recover(), "mine") }()
			call()
		}()
	}
	equal(t, values(q), []int{6})
}

func TestLoopsMayChangeTheQueue(t *testing.T) {
	q := newQueue[int](t, Unbounded)
	for i := range 2000 {
		q.PushWith(uint64(i), i, PushOptions{})
	}
	seen := 0
	for e := range q.All() {
		is(t, q.Reprioritize(e.ID, e.Priority+5000), nil)
		seen++
	}
	equal(t, seen, 2000)
	for e := range q.All() {
		equal(t, e.Priority, 5000)
		break
	}

	// The newcomer takes over the slot of a chosen entry, and must not be taken for it.
	removed, err := q.RemoveIf(func(e Entry[int]) bool {
		if e.Value == 0 {
			q.Cancel(e.ID)
			q.Push(e.Priority, -1)
		}
		return true
	})
	is(t, err, nil)
	equal(t, removed, 1999)
	equal(t, values(q), []int{-1})
}

func TestAQueueLargeEnoughToPrefetch(t *testing.T) {
	const n = 5000
	q := newQueue[[128]int](t, n)
	for i := range 2 * n {
		is(t, q.Push(uint64(2*n-i), [128]int{127: 2*n - i}), nil)
	}
	equal(t, q.slots.table != native.Table{}, true)
	for i := range n {
		e, _ := q.Pop()
		equal(t, e.Value[127], i+1)
	}
	equal(t, found(q.Pop()), false)
	q.Trim()
	equal(t, q.slots.table, native.Table{})
}

func TestPriorityConversions(t *testing.T) {
	var ints, floats []uint64
	for _, v := range []int64{math.MinInt64, -1, 0, math.MaxInt64} {
		ints = append(ints, PriorityFromInt64(v))
		equal(t, PriorityToInt64(PriorityFromInt64(v)), v)
	}
	for _, v := range []float64{math.Inf(-1), -0.5, 0, 1e300, math.Inf(1)} {
		floats = append(floats, PriorityFromFloat64(v))
		equal(t, PriorityToFloat64(PriorityFromFloat64(v)), v)
	}
	equal(t, slices.IsSorted(ints) && slices.IsSorted(floats), true)
	equal(t, PriorityFromFloat64(math.NaN()), math.MaxUint64)
	equal(t, strings.Count(Version(), "."), 2)
	equal(t, SIMD() != "", true)
}
