package sbpq

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"sbpq/internal/native"
)

func popped[T any](q *Queue[T]) T {
	e, _ := q.Pop()
	return e.Value
}

func TestAWaiterIsNotOvertaken(t *testing.T) {
	q := newQueue[string](t, 1)
	q.Push(1, "a")
	pushThatWaits(t, q, "b", PushOptions{})
	equal(t, popped(q), "a")
	pushThatWaits(t, q, "c", PushOptions{})
	equal(t, []string{popped(q), popped(q)}, []string{"b", "c"})
}

func TestAHeavyWaiterIsNext(t *testing.T) {
	q := newQueue[string](t, 9, WithMaxWeight(100))
	for range 3 {
		q.PushWith(0, "first", PushOptions{Weight: 30})
	}
	heavy := pushThatWaits(t, q, "heavy", PushOptions{Weight: 90})
	for range 3 {
		q.Pop()
		pushThatWaits(t, q, "light", PushOptions{Weight: 30, Tenant: 1})
	}
	is(t, <-heavy, nil)
	equal(t, values(q), []string{"heavy"})
	q.Pop()
	equal(t, values(q), []string{"light", "light", "light"})
}

func TestThoseBehindAWaiterGoOnWhenItGivesUp(t *testing.T) {
	q := newQueue[string](t, 9, WithMaxWeight(10))
	q.PushWith(0, "stays", PushOptions{Weight: 5})
	push := func(weight uint64) (<-chan error, context.CancelFunc) {
		ctx, cancel := context.WithCancel(t.Context())
		return blocked(t, q, func() error { return errOf(q.PushContextWith(ctx, 1, "", PushOptions{Weight: weight})) }), cancel
	}
	heavy, cancelHeavy := push(9)
	impatient, cancelImpatient := push(1)
	light := pushThatWaits(t, q, "light", PushOptions{})
	is(t, q.Push(2, "never waits"), nil)
	cancelImpatient()
	is(t, <-impatient, context.Canceled)
	equal(t, q.Stats().RejectedFull, 1)
	cancelHeavy()
	is(t, <-heavy, context.Canceled)
	is(t, <-light, nil)
	equal(t, values(q), []string{"stays", "light", "never waits"})
}

func TestAQuotaHoldsUpOnlyItsTenant(t *testing.T) {
	q := newQueue[string](t, 3, WithDefaultWeightQuota(3))
	q.PushWith(0, "a0", PushOptions{Tenant: 1, Weight: 2})
	pushThatWaits(t, q, "a1", PushOptions{Tenant: 1, Weight: 2})
	pushThatWaits(t, q, "a2", PushOptions{Tenant: 1})
	is(t, errOf(q.PushContextWith(t.Context(), 1, "b0", PushOptions{Tenant: 2})), nil)
	is(t, errOf(q.PushContextWith(t.Context(), 1, "b1", PushOptions{Tenant: 2})), nil)
	pushThatWaits(t, q, "b2", PushOptions{Tenant: 2})
	var order []string
	for q.Len() > 0 {
		order = append(order, popped(q))
	}
	equal(t, order, []string{"a0", "b0", "b1", "a1", "a2", "b2"})
}

func TestWaitersAtTheirQuotasAreNotAskedAgain(t *testing.T) {
	const waiters = 1000
	q := newQueue[int](t, Unbounded, WithDefaultQuota(1))
	ctx, cancel := context.WithCancel(t.Context())
	for tenant := uint64(1); tenant <= waiters; tenant++ {
		q.PushWith(9, 0, PushOptions{Tenant: tenant})
		go q.PushContextWith(ctx, 9, 0, PushOptions{Tenant: tenant})
	}
	eventually(t, "all wait", func() bool { return q.waiting() == waiters })
	is(t, q.PushContext(ctx, 0, 1), nil)
	equal(t, len(q.line.heads.items), 0)
	equal(t, popped(q), 1)
	cancel()
	eventually(t, "all leave", func() bool { return q.waiting() == 0 })
	equal(t, q.Stats().RejectedQuota, waiters)
	equal(t, len(q.line.lanes), 0)
}

func TestAReplacementThatFitsDoesNotWait(t *testing.T) {
	q := newQueue[string](t, 9, WithMaxWeight(10))
	q.PushWith(5, "old", PushOptions{Key: "k", Weight: 4})
	q.PushWith(0, "leaves", PushOptions{Weight: 3})
	pushThatWaits(t, q, "heavy", PushOptions{Weight: 10})
	is(t, errOf(q.PushContextWith(t.Context(), 1, "new", PushOptions{Key: "k", Replace: true, Weight: 7})), nil)

	grown := pushThatWaits(t, q, "grown", PushOptions{Key: "k", Replace: true, Weight: 9})
	early := pushThatWaits(t, q, "early", PushOptions{Key: "j", Replace: true})
	q.Pop()
	is(t, <-grown, nil)
	q.PushWith(2, "arrives", PushOptions{Key: "j"})
	is(t, <-early, nil)
	equal(t, values(q), []string{"grown", "early"})

	e, _ := q.Find("j")
	orphan := pushThatWaits(t, q, "orphan", PushOptions{Replaces: e.ID, Weight: 5})
	q.Cancel(e.ID)
	is(t, <-orphan, ErrNotFound)
}

// checkLine walks the whole line, which the queue never does, for a waiter that should have left.
func checkLine(t *testing.T, q *Queue[int]) {
	t.Helper()
	q.mu.Lock()
	defer q.mu.Unlock()
	var line []*pusher[int]
	for _, lane := range q.line.lanes {
		for l := lane.waiters.first; l != nil; l = l.next {
			line = append(line, l.waiter)
		}
	}
	slices.SortFunc(line, func(a, b *pusher[int]) int { return int(a.ticket) - int(b.ticket) })
	equal(t, len(line), q.waiters)
	roomIsTaken, atQuota, holders := false, map[uint64]bool{}, q.keys.queued
	for _, w := range line {
		probe := q.core.Probe(w.priority, &w.options)
		hasTurn := !roomIsTaken && !atQuota[w.options.Tenant]
		if probe.Status != native.Timeout && (probe.Status != native.OK || hasTurn || probe.Replaces != 0) {
			t.Fatalf("%+v still waits, though its probe is %+v", w.request, probe)
		}
		if hasTurn {
			atQuota[w.options.Tenant], roomIsTaken = probe.AtQuota, !probe.AtQuota
		}
		if w.key != nil {
			holders++
		}
	}
	for _, use := range q.keys.byKey {
		holders -= use.holders
	}
	equal(t, holders, 0)
}

func TestNoWaiterIsLeftWhoCouldGoOn(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runLineTrace(t, seed) })
	}
}

func runLineTrace(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 2))
	const steps = 3000
	var left [steps]atomic.Int32
	options := []Option{WithManualClock(start), WithOnDrop(func(e Entry[int], _ DropReason) { left[e.Value].Add(1) })}
	for bit, option := range []Option{WithFairPops(), WithFairEviction(), WithQuotaEviction()} {
		if seed>>bit&1 != 0 {
			options = append(options, option)
		}
	}
	q := newQueue[int](t, 6, append(options, WithMaxWeight(20), WithDefaultQuota(3), WithDefaultWeightQuota(12))...)
	var lastID ID
	draw := func() PushOptions {
		o := PushOptions{Tenant: random.Uint64N(4), Weight: random.Uint64N(10)}
		if random.IntN(4) == 0 {
			o.Deadline = q.Now().Add(time.Duration(random.IntN(9)))
		}
		if kind := random.IntN(8); kind < 4 {
			o.Key, o.Replace = random.IntN(6), kind != 0
		} else if kind == 4 {
			o.Replaces = lastID
		}
		return o
	}
	type call struct {
		value  int
		ticket uint64
		cancel context.CancelFunc
		result chan error
	}
	var calls []call
	end := func(c call) {
		if c.cancel(); <-c.result != nil {
			left[c.value].Add(1)
		}
	}
	pushes, longest := 0, 0
	for range steps {
		priority := random.Uint64N(5)
		switch step := random.IntN(24); {
		case step < 10:
			ctx, cancel := context.WithCancel(t.Context())
			c, o := call{pushes, q.tickets, cancel, make(chan error, 1)}, draw()
			pushes++
			go func() { c.result <- errOf(q.PushContextWith(ctx, priority, c.value, o)) }()
			for joined := false; !joined && len(c.result) == 0; runtime.Gosched() {
				q.mu.Lock()
				joined = q.tickets != c.ticket
				q.mu.Unlock()
			}
			calls = append(calls, c)
		case step < 13:
			id, err := q.PushWith(priority, pushes, draw())
			if lastID = id; err != nil {
				left[pushes].Add(1)
			}
			pushes++
		case step < 16:
			if e, ok := q.Pop(); ok {
				left[e.Value].Add(1)
			}
		case step < 18 && len(calls) > 30:
			at := len(calls) - 1 - random.IntN(30)
			end(calls[at])
			calls = slices.Delete(calls, at, at+1)
		case step == 18:
			q.SetTime(q.Now().Add(1))
		case step == 19:
			q.SetCapacity(2 + random.IntN(7))
			q.SetMaxWeight(8 + random.Uint64N(20))
		case step == 20:
			q.SetQuota(random.Uint64N(2), random.IntN(5))
			q.SetWeightQuota(random.Uint64N(2), 4+random.Uint64N(12))
		case step == 21:
			q.SetDefaultQuota(1 + random.IntN(4))
			q.SetDefaultWeightQuota(7 + random.Uint64N(9))
		case step == 22:
			q.RemoveTenant(random.Uint64N(8))
			q.Trim()
		}
		checkLine(t, q)
		longest = max(longest, q.waiting())
	}
	q.Close()
	for _, c := range calls {
		end(c)
	}
	q.Clear()
	checkLine(t, q)
	equal(t, longest >= 10, true)
	equal(t, len(q.keys.byKey)+len(q.line.watchers), 0)
	for value := range pushes {
		if left[value].Load() != 1 {
			t.Fatalf("value %d left %d times", value, left[value].Load())
		}
	}
}
