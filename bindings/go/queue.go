// The queue itself, its creation, and the step that ends every change.

package sbpq

import (
	"container/list"
	"math"
	"slices"
	"sync"

	"sbpq/internal/native"
)

// Unbounded is the capacity or quota that sets no limit.
const Unbounded = math.MaxInt

// ID names an entry while it is queued. It is never 0, and it is not a secret.
type ID uint64

// Entry is a value and what the queue knows about it.
type Entry[T any] struct {
	Priority uint64
	Value    T
	Sequence uint64 // breaks ties, lowest first
	ID       ID     // 0 unless its push returned one
	Tenant   uint64
	Weight   uint64
}

func (e *Entry[T]) set(from *native.Entry, value T) {
	e.Priority, e.Value, e.Sequence = uint64(from.Priority), value, uint64(from.Sequence)
	e.ID, e.Tenant, e.Weight = ID(from.ID), uint64(from.Tenant), uint64(from.Weight)
}

// Queue is a stable bounded priority queue of T. Make one with [New], and do not copy it.
type Queue[T any] struct {
	mu      sync.Mutex // never held while the caller's code runs
	core    native.Queue
	slots   slots[T]
	poppers list.List      // of *waiter[T], oldest first
	pushers list.List      // the same
	batch   []native.Entry // where batches arrive from C

	limitsChanged bool // since the pushers were last looked at

	onDrop  func(Entry[T], DropReason)
	victims *sync.Pool // of *[]Entry[T], which carry dropped entries out of the lock
}

// An Option configures a queue in [New].
type Option func(*config)

type config struct {
	maxWeight    uint64
	defaultQuota int
	quotaEvicts  bool
	onDrop       any
}

// WithMaxWeight limits the sum of the entries' weights, for example to a budget in bytes.
func WithMaxWeight(weight uint64) Option { return func(c *config) { c.maxWeight = weight } }

// WithDefaultQuota limits the entries of each tenant that has no quota of its own.
func WithDefaultQuota(quota int) Option { return func(c *config) { c.defaultQuota = quota } }

// WithQuotaEviction lets a tenant at its quota replace its own worst entry with a better one.
func WithQuotaEviction() Option { return func(c *config) { c.quotaEvicts = true } }

// WithOnDrop tells handler of each entry that is evicted, removed or cleared.
//
// It runs on the goroutine of the call that dropped the entry, before that call returns and with
// the queue unlocked. So it may call the queue, and may run on several goroutines at once. If it
// panics the queue stays sound, but that call's later drops go untold. It does not run for the
// entries of a queue that is garbage collected.
func WithOnDrop[T any](handler func(Entry[T], DropReason)) Option {
	return func(c *config) { c.onDrop = handler }
}

// New makes a queue that holds at most capacity entries. The capacity is a limit, not an
// allocation: 0 refuses every push, and [Unbounded] none.
func New[T any](capacity int, options ...Option) (*Queue[T], error) {
	c := config{maxWeight: math.MaxUint64, defaultQuota: Unbounded}
	for _, option := range options {
		if option == nil {
			return nil, invalid("an option is nil")
		}
		option(&c)
	}
	if err := checkSize("capacity", capacity); err != nil {
		return nil, err
	}
	q := new(Queue[T])
	if c.onDrop != nil {
		var ok bool
		if q.onDrop, ok = c.onDrop.(func(Entry[T], DropReason)); !ok {
			return nil, invalid("the drop handler is a %T, and must be a %T", c.onDrop, q.onDrop)
		}
		q.victims = &sync.Pool{New: func() any { return new([]Entry[T]) }}
	}
	// Limits that were not asked for stay unset, which keeps the library on its plain path.
	err := q.core.Init(capacity, c.quotaEvicts).Err()
	if err == nil && c.maxWeight != math.MaxUint64 {
		err = q.SetMaxWeight(c.maxWeight)
	}
	if err == nil && c.defaultQuota != Unbounded {
		err = q.SetDefaultQuota(c.defaultQuota)
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

// Close ends pushes and lets pops drain, as closing a channel does, and wakes every waiter.
// Everything else works on. Closing twice is harmless, and so is never closing.
func (q *Queue[T]) Close() { _ = q.setLimit(q.core.Close) }

// DropReason says why an entry left without being handed to a caller.
type DropReason uint32

// The reasons that a drop handler is given.
const (
	Evicted DropReason = native.DropEvicted // by a better entry or a lowered limit
	Removed DropReason = native.DropRemoved // by RemoveIf
	Cleared DropReason = native.DropCleared // by Clear
)

func (r DropReason) String() string {
	switch r {
	case Evicted:
		return "evicted"
	case Removed:
		return "removed"
	case Cleared:
		return "cleared"
	}
	return "dropped"
}

// take turns an entry that has left the C queue into one that owns its value.
func (q *Queue[T]) take(into *Entry[T], from *native.Entry) {
	into.set(from, q.slots.release(uintptr(from.Slot)))
}

// lend is take for an entry that stays queued.
func (q *Queue[T]) lend(into *Entry[T], from *native.Entry) {
	into.set(from, q.slots.values[from.Slot])
}

// unlock ends a change that dropped nothing.
func (q *Queue[T]) unlock() {
	if q.poppers.Len()|q.pushers.Len() != 0 {
		q.serveWaiters()
	}
	q.mu.Unlock()
}

// finish ends any change: it releases what was dropped, unlocks, and then tells the handler.
func (q *Queue[T]) finish() {
	dropped, reason := q.core.Drops()
	switch {
	case len(dropped) == 0:
		q.unlock()
	case q.onDrop == nil:
		for i := range dropped {
			q.slots.release(uintptr(dropped[i].Slot))
		}
		q.core.ForgetDrops()
		q.unlock()
	case len(dropped) == 1:
		var victim [1]Entry[T]
		q.report(victim[:], dropped, reason)
	default:
		buffer := q.victims.Get().(*[]Entry[T])
		victims := slices.Grow(*buffer, len(dropped))[:len(dropped)]
		q.report(victims, dropped, reason)
		if len(victims) <= native.BatchSize {
			clear(victims)
			*buffer = victims[:0]
		}
		q.victims.Put(buffer)
	}
}

// report carries the dropped entries out of the lock in victims, and tells the handler.
func (q *Queue[T]) report(victims []Entry[T], dropped []native.Entry, reason uint32) {
	for i := range dropped {
		q.take(&victims[i], &dropped[i])
	}
	q.core.ForgetDrops()
	q.unlock()
	for i := range victims {
		q.onDrop(victims[i], DropReason(reason))
	}
}
