// The queue itself, and its creation.

package sbpq

import (
	"math"
	"sync"
	"time"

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
	mu      mutex // never held while the caller's code runs
	core    native.Queue
	slots   slots[T]
	keys    keys
	clock   clock
	batch   []native.Entry // where batches arrive from C
	indexes []uint16       // and the indexes of a batch's admitted items

	waiters                    int                 // in poppers and line
	tickets                    uint64              // numbers them in order of arrival
	poppers                    [2]chain[popper[T]] // those that take any entry, and those that take a due one
	line                       line[T]
	sparePoppers, sparePushers sync.Pool
	alarm                      alarm

	onDrop  func(Entry[T], DropReason)
	dropped []drop[T] // not yet told to onDrop
	buffers sync.Pool // of *[]drop[T], which carry dropped entries out of the lock
}

// An Option configures a queue in [New].
type Option func(*config)

type config struct {
	flags              uint32
	maxWeight          uint64
	defaultQuota       int
	defaultWeightQuota uint64
	clock              clock
	onDrop             any
}

// WithMaxWeight limits the sum of the entries' weights, for example to a budget in bytes.
func WithMaxWeight(weight uint64) Option { return func(c *config) { c.maxWeight = weight } }

// WithDefaultQuota limits the entries of each tenant that has no quota of its own.
func WithDefaultQuota(quota int) Option { return func(c *config) { c.defaultQuota = quota } }

// WithDefaultWeightQuota limits the weight of each tenant that has no weight quota of its own.
func WithDefaultWeightQuota(weight uint64) Option {
	return func(c *config) { c.defaultWeightQuota = weight }
}

// WithQuotaEviction lets a tenant at a quota evict its own worse entries to admit a better one.
func WithQuotaEviction() Option { return func(c *config) { c.flags |= native.QuotaEvicts } }

// WithFairPops makes tenants take turns, each getting weight in proportion to its share. Priority
// then orders a tenant's own entries. PopWorst, PopUpTo and due pops still go by priority alone.
func WithFairPops() Option { return func(c *config) { c.flags |= native.FairPops } }

// WithFairEviction takes room from the tenant that holds the most for its share, whatever the
// priorities. So a tenant may use room that nobody else wants, and loses it first.
func WithFairEviction() Option { return func(c *config) { c.flags |= native.FairEvicts } }

// WithManualClock gives the queue a clock that stands at start until [Queue.SetTime] moves it.
func WithManualClock(start time.Time) Option {
	return func(c *config) { c.clock = newClock(start.Round(0), true) }
}

// WithOnDrop tells handler of each entry that is evicted, removed, cleared, expired or replaced.
//
// It runs on the goroutine of the call that brought the drop about, before that call returns and
// with the queue unlocked. So it may call the queue, and may run on several goroutines at once.
// While any call waits, entries also expire on time without a call, and then it runs on a
// goroutine of its own. If it panics the queue stays sound, but that call's result is lost and
// its later drops go untold.
// It does not run for the entries of a queue that is garbage collected.
func WithOnDrop[T any](handler func(Entry[T], DropReason)) Option {
	return func(c *config) { c.onDrop = handler }
}

// New makes a queue that holds at most capacity entries. The capacity is a limit, not an
// allocation: 0 refuses every push, and [Unbounded] none.
func New[T any](capacity int, options ...Option) (*Queue[T], error) {
	c := config{maxWeight: math.MaxUint64, defaultQuota: Unbounded, defaultWeightQuota: math.MaxUint64, clock: realClock}
	for _, option := range options {
		if option == nil {
			return nil, invalid("an option is nil")
		}
		option(&c)
	}
	if err := checkSize("capacity", capacity); err != nil {
		return nil, err
	}
	q := &Queue[T]{clock: c.clock}
	if c.onDrop != nil {
		var ok bool
		if q.onDrop, ok = c.onDrop.(func(Entry[T], DropReason)); !ok {
			return nil, invalid("the drop handler is a %T, and must be a %T", c.onDrop, q.onDrop)
		}
		q.buffers.New = func() any { return new([]drop[T]) }
	}
	// Limits that were not asked for stay unset, which keeps the library on its plain path.
	err := q.core.Init(capacity, c.flags).Err()
	if err == nil && c.maxWeight != math.MaxUint64 {
		err = q.SetMaxWeight(c.maxWeight)
	}
	if err == nil && c.defaultQuota != Unbounded {
		err = q.SetDefaultQuota(c.defaultQuota)
	}
	if err == nil && c.defaultWeightQuota != math.MaxUint64 {
		err = q.SetDefaultWeightQuota(c.defaultWeightQuota)
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

// Close ends pushes and lets pops drain, as closing a channel does, and wakes every waiter.
// Everything else works on. Closing twice is harmless, and so is never closing.
func (q *Queue[T]) Close() { _ = q.setLimit(q.core.Close) }
