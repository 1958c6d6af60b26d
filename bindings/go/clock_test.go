package sbpq

import (
	"context"
	"fmt"
	"testing"
	"time"
	"weak"
)

var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

// logged returns a queue on a manual clock, and where its drops are told.
func logged(t *testing.T, capacity int, options ...Option) (*Queue[string], *[]string) {
	var log []string
	handler := WithOnDrop(func(e Entry[string], why DropReason) { log = append(log, fmt.Sprint(why, " ", e.Value)) })
	return newQueue[string](t, capacity, append(options, handler, WithManualClock(start))...), &log
}

func TestEntriesExpireOnTheManualClock(t *testing.T) {
	q, log := logged(t, 3)
	is(t, errOf(q.PushWith(0, "late", PushOptions{Deadline: start})), ErrExpired)
	q.PushWith(1, "second", PushOptions{Deadline: second(2)})
	q.PushWith(2, "first", PushOptions{Deadline: second(1)})
	q.PushWith(3, "third", PushOptions{Deadline: second(9)})
	is(t, q.SetTime(second(2)), nil)
	is(t, q.SetTime(second(1)), nil)
	equal(t, q.Now(), second(2))
	equal(t, *log, []string{"expired first", "expired second"})
	_, next := q.Expire()
	equal(t, next, second(9))
	equal(t, [3]uint64{q.Stats().Expired, q.Stats().RejectedExpired, q.TenantStats(0).Expired}, [3]uint64{2, 1, 2})
	is(t, newQueue[int](t, 1).SetTime(start), ErrInvalidArgument)
}

func TestAnyTimeWillDo(t *testing.T) {
	for _, origin := range []time.Time{{}, time.Unix(0, 0), time.Now(), time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)} {
		q := newQueue[int](t, 2, WithManualClock(origin))
		is(t, errOf(q.PushWith(0, 0, PushOptions{Deadline: origin.AddDate(-500, 0, 0)})), ErrExpired)
		q.PushWith(0, 1, PushOptions{Deadline: origin.Add(1)})
		q.PushWith(0, 2, PushOptions{Deadline: origin.AddDate(500, 0, 0)})
		q.SetTime(origin.Add(1))
		equal(t, values(q), []int{2})
		equal(t, q.TimeOf(q.PriorityAt(origin.Add(time.Hour))).Equal(origin.Add(time.Hour)), true)
	}
	q := newQueue[int](t, 2)
	is(t, errOf(q.PushWith(0, 0, PushOptions{Deadline: time.Now().Add(-time.Second).Round(0)})), ErrExpired)
	is(t, errOf(q.PushWith(0, 0, PushOptions{Deadline: time.Now().Add(time.Hour).Round(0)})), nil)
}

func TestEveryPushAndPopFirstDropsWhatExpired(t *testing.T) {
	type queue = *Queue[string]
	out := make([]Entry[string], 1)
	for name, call := range map[string]func(queue){
		"Push":        func(q queue) { q.Push(5, "") },
		"PushWith":    func(q queue) { q.PushWith(5, "", PushOptions{}) },
		"PushMany":    func(q queue) { q.PushMany([]uint64{5}, []string{""}, nil) },
		"PushContext": func(q queue) { q.PushContext(t.Context(), 5, "") },
		"Pop":         func(q queue) { q.Pop() },
		"PopWorst":    func(q queue) { q.PopWorst() },
		"PopMany":     func(q queue) { q.PopMany(out) },
		"PopUpTo":     func(q queue) { q.PopUpTo(9, out) },
		"SetCapacity": func(q queue) { q.SetCapacity(0) },
		"Expire":      func(q queue) { equal(t, fmt.Sprint(q.Expire()), fmt.Sprint(1, time.Time{})) },
	} {
		var reasons []DropReason
		q := newQueue[string](t, 1, WithOnDrop(func(_ Entry[string], why DropReason) { reasons = append(reasons, why) }))
		pushSoonExpiring(q, time.Millisecond)
		time.Sleep(time.Millisecond)
		call(q)
		if len(reasons) != 1 || reasons[0] != Expired || q.Stats().RejectedFull != 0 {
			t.Errorf("%s dropped %v, with %+v", name, reasons, q.Stats())
		}
	}
}

// pushSoonExpiring tries until the entry is in before its deadline.
func pushSoonExpiring(q *Queue[string], life time.Duration) {
	for errOf(q.PushWith(1, "brief", PushOptions{Deadline: time.Now().Add(life)})) != nil {
	}
}

func TestAnExpiryIsToldWhileAnybodyWaits(t *testing.T) {
	told := make(chan DropReason, 1)
	q := newQueue[string](t, 1, WithOnDrop(func(_ Entry[string], why DropReason) { told <- why }))
	pushSoonExpiring(q, 20*time.Millisecond)
	is(t, q.PushContext(t.Context(), q.PriorityAt(time.Now().Add(time.Hour)), "let in"), nil)
	equal(t, <-told, Expired)

	q.SetCapacity(2)
	blocked(t, q, func() error { return errOf(q.PopDue(t.Context())) })
	deadline := time.Now().Add(20 * time.Millisecond)
	if errOf(q.PushWith(1<<63, "not due", PushOptions{Deadline: deadline})) == nil {
		equal(t, <-told, Expired)
		equal(t, time.Now().Before(deadline), false)
	}
}

func TestAWaitingPushEndsAtItsDeadline(t *testing.T) {
	q, _ := logged(t, 1)
	q.Push(0, "stays")
	pushThatWaits(t, q, "patient", PushOptions{})
	brief := pushThatWaits(t, q, "brief", PushOptions{Deadline: second(1)})
	q.SetTime(second(1))
	is(t, <-brief, ErrExpired)
	equal(t, q.waiting(), 1)

	real := newQueue[int](t, 1)
	real.Push(0, 0)
	is(t, errOf(real.PushContextWith(t.Context(), 0, 0, PushOptions{Deadline: time.Now().Add(time.Millisecond)})), ErrExpired)
	equal(t, real.Stats().RejectedExpired, 1)
}

func TestAPushTakesItsContextsDeadline(t *testing.T) {
	q, options := newQueue[int](t, 1), PushOptions{UseContextDeadline: true}
	is(t, errOf(q.PushWith(0, 0, options)), ErrInvalidArgument)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	is(t, errOf(q.PushContextWith(ctx, 0, 0, options)), nil)
	deadline, _ := ctx.Deadline()
	_, next := q.Expire()
	equal(t, next.Equal(deadline), true)

	soon, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	_, err := q.PushContextWith(soon, 0, 0, options)
	is(t, err, ErrExpired)
	is(t, err, context.DeadlineExceeded)
}

func TestPopDueWakesForAnEarlierTimer(t *testing.T) {
	q := newQueue[string](t, 9)
	far := q.PriorityAt(time.Now().Add(time.Hour))
	q.Push(far, "far")
	moved, _ := q.PushWith(far, "moved", PushOptions{})
	for value, schedule := range map[string]func(uint64){
		"pushed": func(at uint64) { q.Push(at, "pushed") },
		"moved":  func(at uint64) { q.Reprioritize(moved, at) },
	} {
		var got Entry[string]
		result := blocked(t, q, func() (err error) { got, err = q.PopDue(t.Context()); return err })
		due := time.Now().Add(10 * time.Millisecond)
		schedule(q.PriorityAt(due))
		is(t, <-result, nil)
		equal(t, got.Value == value && !time.Now().Before(due), true)
	}
	result := blocked(t, q, func() error { return errOf(q.PopDue(t.Context())) })
	q.Close()
	is(t, <-result, ErrClosed)
	equal(t, values(q), []string{"far"})
}

func TestDueAndPlainWaitersShareAQueue(t *testing.T) {
	q, _ := logged(t, 9)
	got := make([]Entry[string], 3)
	var results []<-chan error
	for i, pop := range []func(context.Context) (Entry[string], error){q.PopDue, q.PopDue, q.PopContext} {
		results = append(results, blocked(t, q, func() (err error) { got[i], err = pop(t.Context()); return err }))
	}
	for i, value := range []string{"any", "one", "two"} {
		q.Push(q.PriorityAt(second(1+i)), value)
	}
	q.SetTime(second(2))
	equal(t, q.waiting(), 1)
	q.SetTime(second(3))
	for i, value := range []string{"one", "two", "any"} {
		is(t, <-results[i], nil)
		equal(t, got[i].Value, value)
	}
}

func TestPopsKeepToAWeightBudget(t *testing.T) {
	q, out := newQueue[int](t, Unbounded), make([]Entry[int], 2000)
	for i := range 3000 {
		q.PushWith(0, i, PushOptions{Weight: 2})
	}
	for _, budget := range []uint64{5, 1024, 1025, 1400} {
		count, err := q.PopWith(PopOptions{MaxWeight: budget}, out)
		is(t, err, nil)
		equal(t, uint64(count), budget/2)
	}
	is(t, errOf(q.PopWith(PopOptions{MaxWeight: 1}, out)), ErrTooHeavy)
	is(t, errOf(q.PopContextWith(t.Context(), PopOptions{}, nil)), ErrInvalidArgument)
	q.Clear()
	is(t, errOf(q.PopWith(PopOptions{}, out)), nil)

	var count int
	small := blocked(t, q, func() error { return errOf(q.PopContextWith(t.Context(), PopOptions{MaxWeight: 1}, out[:1])) })
	large := blocked(t, q, func() (err error) { count, err = q.PopContextWith(t.Context(), PopOptions{}, out); return err })
	q.PushWith(0, 7, PushOptions{Weight: 2})
	is(t, <-small, ErrTooHeavy)
	is(t, <-large, nil)
	equal(t, [2]int{count, out[0].Value}, [2]int{1, 7})
}

func TestAnAlarmKeepsNoQueueAlive(t *testing.T) {
	forgotten := func() weak.Pointer[Queue[int]] {
		q := newQueue[int](t, 1)
		q.Push(q.PriorityAt(time.Now().Add(time.Hour)), 0)
		ctx, cancel := context.WithCancel(context.Background())
		result := blocked(t, q, func() error { return errOf(q.PopDue(ctx)) })
		cancel()
		<-result
		return weak.Make(q)
	}()
	eventuallyCollected(t, "the queue", func() bool { return forgotten.Value() == nil })
}
