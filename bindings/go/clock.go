// Time. The C queue has a manual clock that follows Go's, so deadlines, timers and the library agree
// on every platform. It is moved only when that can matter, and a queue without deadlines never
// reads the time.

package sbpq

import (
	"math"
	"time"
)

// clock counts nanoseconds. It read base at the time origin.
type clock struct {
	origin     time.Time
	base       uint64
	manual     bool
	told       uint64 // what the C queue's clock reads; a manual clock's own reading
	nextExpiry uint64 // no entry or waiting push expires earlier; 0 if none can
}

var realClock = newClock(time.Now(), false)

// newClock counts from 1970 where it can. 0 is left out, since that expiry means never.
func newClock(origin time.Time, manual bool) clock {
	base := uint64(max(origin.Sub(time.Unix(0, 0)), 1))
	return clock{origin: origin, base: base, manual: manual, told: base}
}

func (c *clock) now() uint64 {
	if c.manual {
		return c.told
	}
	return c.after(time.Since(c.origin))
}

func (c *clock) after(elapsed time.Duration) uint64 {
	if elapsed < 0 && uint64(-elapsed) > c.base {
		return 0
	}
	return c.base + uint64(elapsed)
}

func (c *clock) reading(t time.Time) uint64 {
	if !c.manual && t == t.Round(0) {
		// t has no monotonic reading, so allow for how the wall clock was set since the origin.
		// Rounding keeps equal times equal.
		now := time.Now()
		t = t.Add((now.Sub(c.origin) - now.Round(0).Sub(c.origin)).Round(time.Millisecond))
	}
	return c.after(t.Sub(c.origin))
}

func (c *clock) timeOf(reading uint64) time.Time {
	if reading < c.base {
		return c.origin.Add(-time.Duration(c.base - reading))
	}
	return c.origin.Add(time.Duration(min(reading-c.base, math.MaxInt64)))
}

// earlier is min for readings of which 0 means never.
func earlier(a, b uint64) uint64 { return min(a-1, b-1) + 1 }

// expect notes an expiry. It holds until the clock next advances, which counts only the entries and
// the waiting pushes.
func (c *clock) expect(expires uint64) { c.nextExpiry = earlier(c.nextExpiry, expires) }

// Now is the time on the queue's clock: that of [time.Now], unless the clock is manual.
func (q *Queue[T]) Now() time.Time {
	if !q.clock.manual {
		return time.Now()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.clock.timeOf(q.clock.told)
}

// PriorityAt is the priority of an entry that is due at t. See [Queue.PopDue].
func (q *Queue[T]) PriorityAt(t time.Time) uint64 { return q.clock.reading(t) }

// TimeOf undoes [Queue.PriorityAt].
func (q *Queue[T]) TimeOf(priority uint64) time.Time { return q.clock.timeOf(priority) }

// SetTime moves a clock from [WithManualClock], drops what has then expired, and serves the waiters
// that can go on. An earlier time leaves the clock as it is.
func (q *Queue[T]) SetTime(now time.Time) error {
	if !q.clock.manual {
		return invalid("SetTime needs a queue made WithManualClock")
	}
	q.mu.Lock()
	defer q.finish()
	q.advance(q.clock.reading(now))
	return nil
}

// Expire drops the entries whose deadline has passed, as every push and pop does first. It returns
// how many, and the earliest deadline that is left, or the zero Time.
func (q *Queue[T]) Expire() (count int, next time.Time) {
	q.mu.Lock()
	defer q.finish()
	before := q.slots.used()
	if expiry := q.advance(q.clock.now()); expiry != 0 {
		next = q.clock.timeOf(expiry)
	}
	return before - q.slots.used(), next
}

// tick comes before every push and pop, and brings the C queue's clock up if something has expired.
func (q *Queue[T]) tick() {
	if q.clock.nextExpiry != 0 {
		q.advanceIfExpired()
	}
}

func (q *Queue[T]) advanceIfExpired() {
	if now := q.clock.now(); now >= q.clock.nextExpiry {
		q.advance(now)
	}
}

func (q *Queue[T]) tickForPop(options PopOptions) {
	if options.Due {
		q.advance(q.clock.now())
	} else {
		q.tick()
	}
}

// advance tells the C queue the time, and returns the earliest expiry of its entries, or 0.
func (q *Queue[T]) advance(now uint64) uint64 {
	q.clock.told = max(q.clock.told, now)
	next := q.core.SetTime(q.clock.told)
	q.collect()
	for w := q.line.expiring.top(); w != nil && w.options.Expires <= q.clock.told; w = q.line.expiring.top() {
		q.complete(w)
	}
	q.clock.nextExpiry = next
	if w := q.line.expiring.top(); w != nil {
		q.clock.expect(w.options.Expires)
	}
	return next
}

// alarm rings when the time alone may let a waiter go on, or expire an entry while one waits. An
// early ring is harmless. It is off while nobody waits, so it keeps no queue from being collected.
type alarm struct {
	timer *time.Timer
	at    uint64 // 0 if off
}

func (q *Queue[T]) setAlarm() {
	var at uint64
	if q.waiters != 0 && !q.clock.manual {
		at = q.clock.nextExpiry
		if q.poppers[dueOnly].first != nil {
			if best := q.core.List(nil, q.batchFor(1)); len(best) != 0 {
				at = earlier(at, max(uint64(best[0].Priority), 1))
			}
		}
	}
	switch {
	case at == 0 && q.alarm.at != 0:
		q.alarm.timer.Stop()
		q.alarm.at = 0
	case earlier(at, q.alarm.at) != q.alarm.at:
		delay := time.Until(q.clock.timeOf(at))
		if q.alarm.timer == nil {
			q.alarm.timer = time.AfterFunc(delay, q.ring)
		} else {
			q.alarm.timer.Reset(delay)
		}
		q.alarm.at = at
	}
}

func (q *Queue[T]) ring() {
	q.mu.Lock()
	defer q.finish()
	q.alarm.timer.Stop() // a call may have set it again while this ring waited for the lock
	q.alarm.at = 0
	q.advance(q.clock.now())
}
