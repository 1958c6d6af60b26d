// Waiting, done in Go so that a waiter holds no thread.
//
// Whoever changes the queue makes the waiters' calls for them before it unlocks. A wake-up thus
// carries a finished result, and cannot be lost or overtaken. Whenever the queue is unlocked, no
// waiter could go on.

package sbpq

import (
	"container/list"
	"context"

	"sbpq/internal/native"
)

// pendingPush is a push that must not evict.
type pendingPush[T any] struct {
	priority uint64
	value    T
	options  native.PushOptions
	wantID   bool
}

// waiter is a blocked call. Its results are written under the lock, and then done is closed.
type waiter[T any] struct {
	push   pendingPush[T] // unused by a pop
	entry  Entry[T]       // what a pop got; of a push, only the ID
	status native.Status
	done   chan struct{}
}

// PopContext is [Queue.Pop] that waits for an entry. It returns [ErrClosed] once the queue is
// closed and empty, or ctx.Err() once ctx is done, and then it has taken nothing. Waiters are
// served oldest first.
func (q *Queue[T]) PopContext(ctx context.Context) (entry Entry[T], err error) {
	if err := ctx.Err(); err != nil {
		return entry, err
	}
	q.mu.Lock()
	if status := q.tryPop(&entry); status != native.Empty {
		q.unlock()
		return entry, status.Err()
	}
	w := new(waiter[T])
	if q.await(ctx, &q.poppers, w) {
		return w.entry, w.status.Err()
	}
	q.mu.Unlock()
	return entry, ctx.Err()
}

// PushContext is [Queue.Push] with back-pressure: it never evicts, and waits until the value fits.
//
// It returns [ErrClosed] once the queue is closed, [ErrFull] or [ErrOverQuota] once the value would
// not fit even an empty queue, or ctx.Err() once ctx is done. A wait that ctx ends counts as one
// rejection. Waiters are served oldest first, but one that fits passes those that do not.
func (q *Queue[T]) PushContext(ctx context.Context, priority uint64, value T) error {
	_, err := q.pushContext(ctx, pendingPush[T]{priority: priority, value: value})
	return err
}

// PushContextWith is [Queue.PushContext] with the options and the ID of [Queue.PushWith]. A chosen
// sequence is checked when the wait ends.
func (q *Queue[T]) PushContextWith(ctx context.Context, priority uint64, value T, options PushOptions) (ID, error) {
	return q.pushContext(ctx, pendingPush[T]{priority, value, native.PushOptions(options), true})
}

func (q *Queue[T]) pushContext(ctx context.Context, push pendingPush[T]) (ID, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	q.mu.Lock()
	if q.core.Obstacle(push.options) != native.NoObstacle {
		w := &waiter[T]{push: push}
		if q.await(ctx, &q.pushers, w) {
			return w.entry.ID, w.status.Err()
		}
	}
	// After a wait that ctx ended, this is how the library counts the rejection.
	id, status := q.tryPush(&push)
	q.unlock()
	if status == native.Timeout {
		return 0, ctx.Err()
	}
	return id, status.Err()
}

// await joins a line and unlocks. It returns true once w is served. If ctx ends first, it leaves
// the line and returns false with the queue locked again.
func (q *Queue[T]) await(ctx context.Context, line *list.List, w *waiter[T]) bool {
	w.done = make(chan struct{})
	place := line.PushBack(w)
	q.mu.Unlock()
	select {
	case <-w.done:
		return true
	case <-ctx.Done():
	}
	q.mu.Lock()
	select {
	case <-w.done:
		q.mu.Unlock()
		return true
	default:
		line.Remove(place)
		return false
	}
}

func (q *Queue[T]) tryPop(into *Entry[T]) native.Status {
	var found native.Entry
	status := q.core.Pop(&found, q.slots.table)
	if status == native.OK {
		q.take(into, &found)
	}
	return status
}

func (q *Queue[T]) tryPush(push *pendingPush[T]) (ID, native.Status) {
	id, status := q.core.PushIfFits(push.priority, q.slots.next(), push.options, push.wantID)
	if status == native.OK {
		q.slots.fillNext(push.value)
	}
	return ID(id), status
}

// serveWaiters finishes every waiting call that can go on. Serving either kind can free the other.
func (q *Queue[T]) serveWaiters() {
	q.servePoppers()
	for q.servePushers() && q.servePoppers() {
	}
}

func (q *Queue[T]) servePoppers() (served bool) {
	for place := q.poppers.Front(); place != nil; place = q.poppers.Front() {
		w := place.Value.(*waiter[T])
		if w.status = q.tryPop(&w.entry); w.status == native.Empty {
			break
		}
		q.poppers.Remove(place)
		close(w.done)
		served = true
	}
	return served
}

func (q *Queue[T]) servePushers() (served bool) {
	// What blocks one waiter blocks those like it, which saves asking C about each. But after a
	// change of limits any of them may be due a refusal.
	askAll := q.limitsChanged
	q.limitsChanged = false
	var tooHeavy, atQuota *native.PushOptions
	var next *list.Element
	for place := q.pushers.Front(); place != nil; place = next {
		next = place.Next()
		w := place.Value.(*waiter[T])
		options := &w.push.options
		if !askAll && (tooHeavy != nil && options.Weight >= tooHeavy.Weight ||
			atQuota != nil && options.Tenant == atQuota.Tenant) {
			continue
		}
		switch q.core.Obstacle(*options) {
		case native.NoObstacle:
			w.entry.ID, w.status = q.tryPush(&w.push)
			q.pushers.Remove(place)
			close(w.done)
			served = true
		case native.NoRoom:
			if !askAll {
				return served
			}
		case native.TooHeavy:
			tooHeavy = options
		case native.AtQuota:
			atQuota = options
		}
	}
	return served
}
