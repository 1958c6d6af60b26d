package sbpq

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAThousandWaitersHoldNoThreads(t *testing.T) {
	const waiters = 1000
	empty, full := newQueue[int](t, 1), newQueue[int](t, 1)
	is(t, full.Push(0, 0), nil)
	threadsBefore := pprof.Lookup("threadcreate").Count()
	pops, pushes := make(chan error, waiters), make(chan error, waiters)
	for range waiters {
		go func() { pops <- errOf(empty.PopContext(t.Context())) }()
		go func() { pushes <- full.PushContext(t.Context(), 0, 0) }()
	}
	eventually(t, "all wait", func() bool { return empty.waiting()+full.waiting() == 2*waiters })
	if added := pprof.Lookup("threadcreate").Count() - threadsBefore; added > runtime.GOMAXPROCS(0)+20 {
		t.Errorf("waiting took %d threads", added)
	}

	for range 4 {
		is(t, empty.Push(0, 0), nil)
		equal(t, found(full.Pop()), true)
		is(t, <-pops, nil)
		is(t, <-pushes, nil)
	}
	equal(t, empty.waiting()+full.waiting(), 2*(waiters-4))
	empty.Close()
	full.Close()
	for range waiters - 4 {
		is(t, <-pops, ErrClosed)
		is(t, <-pushes, ErrClosed)
	}
	equal(t, full.Len(), 1)
}

func TestEveryPushServesWaitingPopsOldestFirst(t *testing.T) {
	q := newQueue[int](t, 8)
	var got [5]Entry[int]
	var results []<-chan error
	for i := range got {
		results = append(results, blocked(t, q, func() (err error) {
			got[i], err = q.PopContext(t.Context())
			return err
		}))
	}
	for _, push := range []func(){
		func() { q.Push(0, 0) },
		func() { q.PushWith(0, 1, PushOptions{}) },
		func() { q.PushContext(t.Context(), 0, 2) },
		func() { q.PushMany([]uint64{2, 1}, []int{4, 3}, nil) },
	} {
		push()
		equal(t, q.Len(), 0)
	}
	for i, result := range results {
		is(t, <-result, nil)
		equal(t, got[i].Value, i)
	}
}

func TestEveryWayOfMakingRoomServesAWaitingPush(t *testing.T) {
	type queue = *Queue[string]
	count, weight, quota := func(q queue) { q.SetCapacity(1) }, func(q queue) { q.SetMaxWeight(5) }, func(q queue) { q.SetQuota(1, 1) }
	weightQuota := func(q queue) { q.SetWeightQuota(1, 5) }
	for name, c := range map[string]struct {
		limit    func(queue)
		makeRoom func(queue, ID)
	}{
		"Pop":              {count, func(q queue, _ ID) { q.Pop() }},
		"PopWorst":         {weight, func(q queue, _ ID) { q.PopWorst() }},
		"PopContext":       {quota, func(q queue, _ ID) { q.PopContext(t.Context()) }},
		"PopMany":          {count, func(q queue, _ ID) { q.PopMany(make([]Entry[string], 2)) }},
		"Cancel":           {quota, func(q queue, id ID) { q.Cancel(id) }},
		"Clear":            {weight, func(q queue, _ ID) { q.Clear() }},
		"RemoveIf":         {count, func(q queue, _ ID) { q.RemoveIf(func(Entry[string]) bool { return true }) }},
		"eviction":         {weight, func(q queue, _ ID) { q.Push(0, "light") }},
		"SetCapacity":      {count, func(q queue, _ ID) { q.SetCapacity(2) }},
		"SetMaxWeight":     {weight, func(q queue, _ ID) { q.SetMaxWeight(7) }},
		"SetQuota":         {quota, func(q queue, _ ID) { q.SetQuota(1, 2) }},
		"UnsetQuota":       {quota, func(q queue, _ ID) { q.UnsetQuota(1) }},
		"RemoveTenant":     {quota, func(q queue, _ ID) { q.RemoveTenant(1) }},
		"replacement":      {quota, func(q queue, id ID) { q.PushWith(0, "other", PushOptions{Replaces: id}) }},
		"SetWeightQuota":   {weightQuota, func(q queue, _ ID) { q.SetWeightQuota(1, 7) }},
		"UnsetWeightQuota": {weightQuota, func(q queue, _ ID) { q.UnsetWeightQuota(1) }},
		"SetDefaultWeight": {func(q queue) { q.SetDefaultWeightQuota(5) }, func(q queue, _ ID) { q.SetDefaultWeightQuota(7) }},
		"SetDefault":       {func(q queue) { q.SetDefaultQuota(1) }, func(q queue, _ ID) { q.SetDefaultQuota(2) }},
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue[string](t, 9)
			c.limit(q)
			incumbent, _ := q.PushWith(9, "incumbent", PushOptions{Tenant: 1, Weight: 5})
			var id ID
			result := blocked(t, q, func() (err error) {
				id, err = q.PushContextWith(t.Context(), 1, "waiter", PushOptions{Tenant: 1, Weight: 2})
				return err
			})
			c.makeRoom(q, incumbent)
			equal(t, q.waiting(), 0)
			is(t, <-result, nil)
			e, _ := q.Get(id)
			equal(t, e.Value, "waiter")
			equal(t, q.Stats().RejectedFull+q.Stats().RejectedQuota, 0)
		})
	}
}

func pushThatWaits(t *testing.T, q *Queue[string], value string, options PushOptions) <-chan error {
	t.Helper()
	return blocked(t, q, func() error { return errOf(q.PushContextWith(t.Context(), 1, value, options)) })
}

func TestAPushThatCanNeverFitStopsWaiting(t *testing.T) {
	q := newQueue[string](t, 1, WithMaxWeight(10))
	q.Push(0, "incumbent")
	patient := pushThatWaits(t, q, "patient", PushOptions{})
	heavy := pushThatWaits(t, q, "heavy", PushOptions{Weight: 8})
	banned := pushThatWaits(t, q, "banned", PushOptions{Tenant: 1})
	q.SetMaxWeight(7)
	equal(t, q.waiting(), 2)
	is(t, <-heavy, ErrFull)
	large := pushThatWaits(t, q, "large", PushOptions{Weight: 6})
	q.SetWeightQuota(0, 5)
	is(t, <-large, ErrOverQuota)
	medium := pushThatWaits(t, q, "medium", PushOptions{Tenant: 2, Weight: 4})
	q.SetDefaultWeightQuota(3)
	is(t, <-medium, ErrOverQuota)
	q.SetQuota(1, 0)
	is(t, <-banned, ErrOverQuota)
	q.SetCapacity(0)
	is(t, <-patient, ErrFull)
	is(t, q.PushContext(t.Context(), 0, "late"), ErrFull)
}

func TestAContextEndsAWait(t *testing.T) {
	q := newQueue[string](t, 1)
	soon, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	is(t, errOf(q.PopContext(soon)), context.DeadlineExceeded)
	is(t, q.PushContext(soon, 0, "late"), context.DeadlineExceeded)
	is(t, q.Push(9, "worse"), nil)
	is(t, errOf(q.PopContext(soon)), context.DeadlineExceeded)

	ctx, cancel := context.WithCancel(t.Context())
	result := blocked(t, q, func() error { return q.PushContext(ctx, 0, "better") })
	cancel()
	is(t, <-result, context.Canceled)
	equal(t, values(q), []string{"worse"})
	equal(t, q.Stats().RejectedFull, 1)
	equal(t, q.waiting(), 0)
}

// Deadlines of microseconds make waits end just as they are served.
func TestEachValueLeavesExactlyOnce(t *testing.T) {
	const producers, each = 4, 4000
	var left [producers * each]atomic.Int32
	q := newQueue[int](t, 3, WithOnDrop(func(e Entry[int], _ DropReason) { left[e.Value].Add(1) }))
	briefly := func(call func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(t.Context(), rand.N(30*time.Microsecond))
		defer cancel()
		return call(ctx)
	}
	var producing, consuming sync.WaitGroup
	for producer := range producers {
		producing.Add(1)
		go func() {
			defer producing.Done()
			for value := producer * each; value < (producer+1)*each; value++ {
				priority, kept := rand.Uint64N(4), false
				switch value % 4 {
				case 0:
					kept = q.Push(priority, value) != nil
				case 1:
					admitted, _ := q.PushMany([]uint64{priority}, []int{value}, nil)
					kept = admitted == 0
				case 2:
					id, err := q.PushWith(priority, value, PushOptions{})
					kept = err != nil || found(q.Cancel(id))
				case 3:
					kept = briefly(func(ctx context.Context) error { return q.PushContext(ctx, priority, value) }) != nil
				}
				if kept {
					left[value].Add(1)
				}
			}
		}()
		consuming.Add(1)
		go func() {
			defer consuming.Done()
			for err := error(nil); !errors.Is(err, ErrClosed); {
				err = briefly(func(ctx context.Context) error {
					e, err := q.PopContext(ctx)
					if err == nil {
						left[e.Value].Add(1)
					}
					return err
				})
			}
		}()
	}
	producing.Wait()
	q.Close()
	consuming.Wait()
	for value := range left {
		if times := left[value].Load(); times != 1 {
			t.Fatalf("value %d left %d times", value, times)
		}
	}
}

// Here the queue acts after the context has ended but before the waiter can retake the lock.
func TestAWaitServedAsItEndsKeepsItsResult(t *testing.T) {
	q := newQueue[string](t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	var got Entry[string]
	result := blocked(t, q, func() (err error) { got, err = q.PopContext(ctx); return err })
	q.mu.Lock()
	cancel()
	q.pushIfFits(&request[string]{value: "just in time"})
	q.finish()
	is(t, <-result, nil)
	equal(t, got.Value, "just in time")
}
