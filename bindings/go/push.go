// Single pushes that never wait.

package sbpq

import (
	"time"

	"sbpq/internal/native"
)

// MaxSequence is the highest sequence that a caller may choose.
const MaxSequence uint64 = native.MaxSequence

// PushOptions says more about an entry. The zero value means a plain push.
type PushOptions struct {
	Tenant uint64 // whose quotas it counts against
	Weight uint64 // counted against the maximum weight and the weight quota; 0 means 1

	// With AtSequence, Sequence is the entry's place among equal priorities. Pass a popped entry's
	// to put it back where it was, or give every push a number of your own up to MaxSequence.
	Sequence   uint64
	AtSequence bool

	// At its Deadline the entry is dropped, and holds no more room. The zero Time means never.
	Deadline time.Time
	// UseContextDeadline gives the entry the deadline of the context of [Queue.PushContextWith], if
	// that has one and it is earlier.
	UseContextDeadline bool

	// Key is any comparable value but nil, and at most one queued entry has it. Keys are equal as
	// they are in a map[any], so int(1) and int64(1) differ. The entry that has it is the push's
	// predecessor, and causes [ErrDuplicate] unless Replace or IfBetter is set.
	Key any
	// Replaces names the predecessor by its ID instead, and implies Replace. The push gives
	// [ErrNotFound] if that entry has left.
	Replaces ID
	// Replace judges the push as if its predecessor had left. That entry is dropped if the push is
	// admitted, and stays if not.
	Replace bool
	// IfBetter is Replace only for a lower priority than the predecessor's.
	IfBetter bool
	// KeepSequence gives the entry its predecessor's age among equal priorities.
	KeepSequence bool
}

func (o *PushOptions) check() error {
	switch {
	case o.Key != nil && !isKey(o.Key):
		return invalid("a key must be comparable and equal to itself, and this %T is not", o.Key)
	case o.Key != nil && o.Replaces != 0:
		return invalid("a push takes Key or Replaces, not both")
	case o.Key == nil && o.Replaces == 0 && (o.Replace || o.IfBetter || o.KeepSequence):
		return invalid("Replace, IfBetter and KeepSequence need Key or Replaces")
	case o.UseContextDeadline:
		return invalid("UseContextDeadline needs PushContextWith")
	}
	return nil
}

// request is a push in C's terms. It holds its key until settle.
type request[T any] struct {
	priority uint64
	options  native.PushOptions
	key      *keyUse
	wantID   bool
	value    T
}

// prepare fills in a request from checked options, and drops what has expired.
func (q *Queue[T]) prepare(r *request[T], o *PushOptions) {
	r.options = native.PushOptions{
		Tenant: o.Tenant, Weight: o.Weight, Sequence: o.Sequence, Replaces: uint64(o.Replaces),
		Flags: flagIf(o.AtSequence, native.AtSequence) | flagIf(o.Key != nil, native.Keyed) |
			flagIf(o.Replace, native.Replace) | flagIf(o.IfBetter, native.IfBetter) |
			flagIf(o.KeepSequence, native.KeepSequence),
	}
	if o.Key != nil {
		r.key = q.keys.hold(o.Key)
		r.options.Key = r.key.number
	}
	if !o.Deadline.IsZero() {
		r.options.Expires = max(q.clock.reading(o.Deadline), 1)
		q.clock.expect(r.options.Expires)
	}
	q.tick()
}

// settle follows the last try of a request, which offered C the next slot.
func (q *Queue[T]) settle(r *request[T], status native.Status) {
	if status != native.OK {
		q.keys.release(r.key)
		return
	}
	if r.key != nil {
		q.keys.attach(q.slots.next(), r.key)
		q.line.notify(watch{key: r.key.number})
	}
	q.clock.expect(r.options.Expires)
	q.slots.fillNext(r.value)
}

// Push adds value, with tenant 0 and weight 1, evicting a worse entry if it must. It returns
// [ErrFull], [ErrOverQuota] or [ErrClosed] if the value is refused.
func (q *Queue[T]) Push(priority uint64, value T) error {
	q.mu.Lock()
	q.tick()
	offered := q.slots.offer(2)
	status := q.core.Push(priority, offered[1], offered[0], q.slots.table)
	if status == native.OK {
		q.slots.fillNext(value)
	}
	q.finish()
	return status.Err()
}

// PushWith is [Queue.Push] with options, and returns an ID for [Queue.Get], [Queue.Cancel] and
// [Queue.Reprioritize]. A heavy entry evicts several worse ones or none. The options can also give
// [ErrExpired], [ErrNotFound] and [ErrDuplicate].
func (q *Queue[T]) PushWith(priority uint64, value T, options PushOptions) (ID, error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	r := request[T]{value: value}
	q.mu.Lock()
	q.prepare(&r, &options)
	id, status := q.core.PushWith(priority, q.slots.next(), &r.options)
	q.settle(&r, status)
	q.finish()
	return ID(id), status.Err()
}
