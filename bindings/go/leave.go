// How entries leave, and the step that ends every change.

package sbpq

import "sbpq/internal/native"

// DropReason says why an entry left without being handed to a caller.
type DropReason uint32

// The reasons that a drop handler is given.
const (
	Evicted  DropReason = native.DropEvicted  // by another entry or a lowered limit
	Removed  DropReason = native.DropRemoved  // by RemoveIf or RemoveTenant
	Cleared  DropReason = native.DropCleared  // by Clear
	Expired  DropReason = native.DropExpired  // at its deadline
	Replaced DropReason = native.DropReplaced // by a push with its key or its ID
)

func (r DropReason) String() string {
	switch r {
	case Evicted:
		return "evicted"
	case Removed:
		return "removed"
	case Cleared:
		return "cleared"
	case Expired:
		return "expired"
	case Replaced:
		return "replaced"
	}
	return "dropped"
}

type drop[T any] struct {
	entry  Entry[T]
	reason DropReason
}

// take turns an entry that has left the C queue into one that owns its value.
func (q *Queue[T]) take(into *Entry[T], from *native.Entry) {
	into.set(from, q.slots.release(uintptr(from.Slot)))
	if q.tracksLeaving() {
		q.noteLeft(from)
	}
}

// takeAll is take for a batch, without a call for each entry.
func (q *Queue[T]) takeAll(into []Entry[T], from []native.Entry) {
	for i := range from {
		into[i].set(&from[i], q.slots.release(uintptr(from[i].Slot)))
	}
	for i := 0; i < len(from) && q.tracksLeaving(); i++ {
		q.noteLeft(&from[i])
	}
}

// lend is take for an entry that stays queued.
func (q *Queue[T]) lend(into *Entry[T], from *native.Entry) {
	into.set(from, q.slots.get(uintptr(from.Slot)))
}

func (q *Queue[T]) tracksLeaving() bool { return q.keys.queued|q.waiters != 0 }

func (q *Queue[T]) noteLeft(entry *native.Entry) {
	q.keys.detach(uintptr(entry.Slot))
	q.line.entryLeft(uint64(entry.Tenant), uint64(entry.ID))
}

// collect takes over the entries that the C queue has dropped.
func (q *Queue[T]) collect() {
	if !q.core.HasDrops() {
		return
	}
	drops := q.core.Drops()
	if q.onDrop == nil && !q.tracksLeaving() {
		q.slots.discard(drops)
	} else {
		for i := range drops {
			d := drop[T]{reason: DropReason(drops[i].Reason)}
			q.take(&d.entry, &drops[i].Entry)
			if q.onDrop != nil {
				q.dropped = append(q.dropped, d)
			}
		}
	}
	q.core.ForgetDrops()
}

// finish ends any change: it serves the waiters, unlocks, and then tells the handler of the drops.
func (q *Queue[T]) finish() {
	if q.core.HasDrops() {
		q.collect()
	}
	if q.waiters != 0 || q.alarm.at != 0 {
		q.serveWaiters()
	}
	if len(q.dropped) == 0 {
		q.mu.Unlock()
		return
	}
	q.unlockAndReport()
}

func (q *Queue[T]) unlockAndReport() {
	if len(q.dropped) == 1 {
		only := q.dropped[0]
		q.dropped[0], q.dropped = drop[T]{}, q.dropped[:0]
		q.mu.Unlock()
		q.onDrop(only.entry, only.reason)
		return
	}
	buffer := q.buffers.Get().(*[]drop[T])
	*buffer, q.dropped = q.dropped, *buffer
	q.mu.Unlock()
	for _, d := range *buffer {
		q.onDrop(d.entry, d.reason)
	}
	if len(*buffer) <= native.PushBatchSize {
		clear(*buffer)
		*buffer = (*buffer)[:0]
		q.buffers.Put(buffer)
	}
}
