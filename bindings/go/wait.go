// Waiting, done in Go so that a waiter holds no thread.
//
// Whoever changes the queue makes the waiters' calls for them before it unlocks. A wake-up thus
// carries a finished result, and cannot be lost or overtaken. Whenever the queue is unlocked, no
// waiter could go on at the time that the C queue was last told.

package sbpq

import (
	"context"
	"fmt"
	"sync"

	"sbpq/internal/native"
)

// sleeper is a blocked call. Its results are written under the lock, and then done gets one
// token. From then on the queue does not touch it, so it can serve for another wait.
type sleeper struct {
	ticket uint64
	status native.Status
	done   chan struct{}
}

// popper is a waiting pop.
type popper[T any] struct {
	sleeper
	options PopOptions
	out     []Entry[T]
	count   int
	single  [1]Entry[T] // out, for a pop of one
}

// The indexes of Queue.poppers.
const (
	anyEntry = iota
	dueOnly
)

// PopContext is [Queue.Pop] that waits for an entry. It returns [ErrClosed] once the queue is
// closed and empty, or ctx.Err() once ctx is done, and then it has taken nothing. Waiters are
// served oldest first.
func (q *Queue[T]) PopContext(ctx context.Context) (Entry[T], error) {
	return q.popOne(ctx, PopOptions{})
}

// PopDue is [Queue.PopContext] for priorities from [Queue.PriorityAt]: it waits until the time of
// any entry has come, also of one that is pushed or moved meanwhile. A closed queue gives the
// entries that are due and then [ErrClosed], though later ones remain.
func (q *Queue[T]) PopDue(ctx context.Context) (Entry[T], error) {
	return q.popOne(ctx, PopOptions{Due: true})
}

func (q *Queue[T]) popOne(ctx context.Context, options PopOptions) (Entry[T], error) {
	var out [1]Entry[T]
	_, err := q.popContext(ctx, options, out[:], nil)
	return out[0], err
}

// PopContextWith is [Queue.PopWith] that waits for the first entry, as [Queue.PopContext] does.
func (q *Queue[T]) PopContextWith(ctx context.Context, options PopOptions, out []Entry[T]) (int, error) {
	if len(out) == 0 {
		return 0, invalid("a pop that waits needs room for an entry")
	}
	return q.popContext(ctx, options, out, out)
}

// popContext pops into out. While it waits it is served through shared, which is out again, or nil
// for one entry: that way a single pop's out can stay on the stack.
func (q *Queue[T]) popContext(ctx context.Context, options PopOptions, out, shared []Entry[T]) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	q.mu.Lock()
	told := q.clock.told
	q.tickForPop(options)
	q.serveIfTimePassed(told)
	if count, status := q.popWith(options, out); status != native.Empty {
		q.finish()
		return count, status.Err()
	}

	place := reuse[link[popper[T]]](&q.sparePoppers)
	w, poppers := &place.waiter, &q.poppers[anyEntry]
	q.enrol(&w.sleeper)
	w.options = options
	defer func() {
		*w = popper[T]{sleeper: w.sleeper}
		q.sparePoppers.Put(place)
	}()
	if w.out = shared; shared == nil {
		w.out = w.single[:]
	}
	if options.Due {
		poppers = &q.poppers[dueOnly]
	}
	poppers.add(place)
	if !q.sleep(ctx, &w.sleeper, func() { poppers.remove(place); q.wake(&w.sleeper, native.Timeout) }) {
		return 0, ctx.Err()
	}
	return copy(out, w.out[:w.count]), w.status.Err()
}

// PushContext is [Queue.Push] with back-pressure: it never evicts, and waits until the value fits.
//
// Waiting pushes are admitted in the order in which they came, so a heavy one holds up lighter ones.
// One that its tenant's quota keeps out holds up only that tenant's, and one that replaces an entry
// and fits does not wait. Pushes that never wait go ahead of all.
//
// It returns [ErrClosed] once the queue is closed, [ErrFull] or [ErrOverQuota] once the value would
// not fit even an empty queue, or ctx.Err() once ctx is done. A wait that ctx ends counts as one
// rejection.
func (q *Queue[T]) PushContext(ctx context.Context, priority uint64, value T) error {
	_, err := q.pushContext(ctx, &request[T]{priority: priority, value: value}, &PushOptions{})
	return err
}

var errExpiredWithContext = fmt.Errorf("%w: %w", ErrExpired, context.DeadlineExceeded)

// PushContextWith is [Queue.PushContext] with the options and the ID of [Queue.PushWith]. The wait
// ends with [ErrExpired] at the entry's deadline. If that is the context's, the error is also
// [context.DeadlineExceeded].
func (q *Queue[T]) PushContextWith(ctx context.Context, priority uint64, value T, options PushOptions) (ID, error) {
	shared := false
	if options.UseContextDeadline {
		options.UseContextDeadline = false
		if deadline, ok := ctx.Deadline(); ok && (options.Deadline.IsZero() || !deadline.After(options.Deadline)) {
			options.Deadline, shared = deadline, true
		}
	}
	if err := options.check(); err != nil {
		return 0, err
	}
	id, err := q.pushContext(ctx, &request[T]{priority: priority, value: value, wantID: true}, &options)
	if shared && (err == ErrExpired || err == context.DeadlineExceeded) {
		err = errExpiredWithContext
	}
	return id, err
}

func (q *Queue[T]) pushContext(ctx context.Context, r *request[T], options *PushOptions) (ID, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	q.mu.Lock()
	told := q.clock.told
	q.prepare(r, options)
	q.serveIfTimePassed(told)
	probe := q.core.Probe(r.priority, &r.options)
	if !mustWait(probe, q.line.mayPass(r.options.Tenant)) {
		id, status := q.pushIfFits(r)
		q.finish()
		return id, status.Err()
	}

	w := reuse[pusher[T]](&q.sparePushers)
	q.enrol(&w.sleeper)
	w.request = *r
	defer func() {
		w.request = request[T]{}
		q.sparePushers.Put(w)
	}()
	q.line.join(w)
	q.clock.expect(w.options.Expires)
	q.file(w, probe)
	if !q.sleep(ctx, &w.sleeper, func() { q.abandon(w) }) {
		return 0, ctx.Err()
	}
	return w.id, w.status.Err()
}

func (q *Queue[T]) pushIfFits(r *request[T]) (ID, native.Status) {
	id, status := q.core.PushIfFits(r.priority, q.slots.next(), &r.options, r.wantID)
	q.settle(r, status)
	q.collect()
	return ID(id), status
}

// complete makes the push of a waiter that is sure to be admitted or refused.
func (q *Queue[T]) complete(w *pusher[T]) {
	q.line.leave(w)
	id, status := q.pushIfFits(&w.request)
	w.id = id
	q.wake(&w.sleeper, status)
}

func (q *Queue[T]) abandon(w *pusher[T]) {
	if q.tick(); w.lane == nil {
		return // it expired just now
	}
	q.line.leave(w)
	q.core.CountTimeout(w.priority, &w.options)
	q.settle(&w.request, native.Timeout)
	q.wake(&w.sleeper, native.Timeout)
}

func reuse[W any](spares *sync.Pool) *W {
	if w, ok := spares.Get().(*W); ok {
		return w
	}
	return new(W)
}

func (q *Queue[T]) enrol(s *sleeper) {
	q.waiters++
	q.tickets++
	if s.ticket, s.status = q.tickets, waiting; s.done == nil {
		s.done = make(chan struct{}, 1)
	}
}

// waiting is the status of a sleeper that has no result yet. No wait ends with it.
const waiting = native.Empty

func (q *Queue[T]) wake(s *sleeper, status native.Status) {
	s.status = status
	q.waiters--
	s.done <- struct{}{}
}

// sleep unlocks, and returns true once s is served. If ctx ends first, or the drop handler panics, it
// calls withdraw with the queue locked, which must wake s.
func (q *Queue[T]) sleep(ctx context.Context, s *sleeper, withdraw func()) (served bool) {
	defer func() {
		if !served {
			q.mu.Lock()
			if s.status == waiting {
				withdraw()
			}
			<-s.done
			served = s.status != native.Timeout
			q.finish()
		}
	}()
	if len(q.dropped) == 0 {
		q.setAlarm() // one more waiter lets no other go on
		q.mu.Unlock()
	} else {
		q.finish()
	}
	select {
	case <-s.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// serveIfTimePassed lets those who waited go before a newcomer that has moved the clock from told.
func (q *Queue[T]) serveIfTimePassed(told uint64) {
	if q.waiters != 0 && q.clock.told != told {
		q.serveWaiters()
	}
}

// serveWaiters finishes every waiting call that can go on. Serving one can free another.
func (q *Queue[T]) serveWaiters() {
	if q.poppers[dueOnly].first != nil {
		q.advance(q.clock.now())
	} else {
		q.tick()
	}
	for q.servePoppers(); len(q.line.lanes) != 0 && q.servePushers(); {
		q.servePoppers()
	}
	q.setAlarm()
}

func (q *Queue[T]) servePoppers() {
	next := [...]*link[popper[T]]{anyEntry: q.poppers[anyEntry].first, dueOnly: q.poppers[dueOnly].first}
	for next[anyEntry] != nil || next[dueOnly] != nil {
		kind := anyEntry
		if next[anyEntry] == nil || next[dueOnly] != nil && next[dueOnly].waiter.ticket < next[anyEntry].waiter.ticket {
			kind = dueOnly
		}
		w := &next[kind].waiter
		count, status := q.popWith(w.options, w.out)
		if status == native.Empty {
			next[kind] = nil
			continue
		}
		q.poppers[kind].remove(next[kind])
		next[kind], w.count = q.poppers[kind].first, count
		q.wake(&w.sleeper, status)
	}
}
