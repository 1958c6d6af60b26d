// The line of waiting pushes. It knows whose turn it is and whom a change may concern. Whether a push
// fits is always the library's answer, to a probe.
//
// Each tenant's waiters stand in a lane, oldest first. The turn belongs to the oldest head of a lane,
// leaving out heads that were last found at their quota, until that tenant's lot changes. Say A1, B1,
// A2 and C1 came in that order, and A is at its quota. Then the heads are B1 and C1, and if B1 needs
// room, C1 waits too. When an entry of A's leaves, A1 is a head again, and first.
//
// Other heaps hold the waiters that can leave out of turn, the likeliest on top, so a change asks
// about those that it releases and one more.

package sbpq

import (
	"cmp"
	"slices"

	"sbpq/internal/native"
)

// pusher is a waiting push.
type pusher[T any] struct {
	sleeper
	request[T]
	id ID // its result

	lane *lane[T]
	link link[*pusher[T]]
	// Its places in line.heads, the two heaps of the heaviest, line.expiring, a heap of replacing
	// pushes, and a group of watchers.
	asHead, byWeight, byWeightInLane, byExpiry, asReplacing, asWatcher seat[T]
}

func (w *pusher[T]) weight() uint64 { return max(w.options.Weight, 1) }

type lane[T any] struct {
	waiters  chain[*pusher[T]]
	heaviest heap[T]
	// Pushes that would replace an entry but for the quota, by the weight that they would add to the
	// tenant. Those that replace another tenant's entry would add an entry too, and so stand apart.
	replacingOwn, replacingOther heap[T]
	listed                       bool // in line.relieved
}

// watch is a key whose arrival, or an entry whose leaving, changes what some pushes would replace.
type watch struct{ key, id uint64 }

type watchers[T any] struct {
	heap[T]
	listed bool // in line.notified
}

type line[T any] struct {
	lanes     map[uint64]*lane[T] // by tenant; none is empty
	spareLane *lane[T]
	heads     heap[T] // by ticket
	heaviest  heap[T]
	weighed   bool // every waiter is in heaviest, and in that of its lane
	expiring  heap[T]
	replacing heap[T] // pushes that would replace an entry but for room, by the weight they would add
	watchers  map[watch]*watchers[T]

	// What has changed since the line was last served.
	relieved []*lane[T]
	notified []*watchers[T]
}

func (w *pusher[T]) watch() watch { return watch{w.options.Key, w.options.Replaces} }

// mayPass reports whether a newcomer of this tenant has nobody to wait behind.
func (l *line[T]) mayPass(tenant uint64) bool { return l.heads.top() == nil && l.lanes[tenant] == nil }

func (l *line[T]) join(w *pusher[T]) {
	if l.lanes == nil {
		l.lanes, l.watchers = map[uint64]*lane[T]{}, map[watch]*watchers[T]{}
	}
	if w.lane = l.lanes[w.options.Tenant]; w.lane == nil {
		if w.lane, l.spareLane = l.spareLane, nil; w.lane == nil {
			w.lane = new(lane[T])
		}
		l.lanes[w.options.Tenant] = w.lane
	}
	w.link.waiter = w
	w.lane.waiters.add(&w.link)
	if l.weighed {
		l.weigh(w)
	}
	if w.options.Expires != 0 {
		l.expiring.add(w, &w.byExpiry, rank{major: w.options.Expires})
	}
	if w.watch() != (watch{}) {
		group := l.watchers[w.watch()]
		if group == nil {
			group = new(watchers[T])
			l.watchers[w.watch()] = group
		}
		group.add(w, &w.asWatcher, rank{})
	}
}

func (l *line[T]) weigh(w *pusher[T]) {
	l.heaviest.add(w, &w.byWeight, rank{major: ^w.weight()})
	w.lane.heaviest.add(w, &w.byWeightInLane, rank{major: ^w.weight()})
}

// weighAll starts the heaps of the heaviest. Only a change of limits needs them, so most lines never pay.
func (l *line[T]) weighAll() {
	if l.weighed || len(l.lanes) == 0 {
		return
	}
	l.weighed = true
	for _, lane := range l.lanes {
		for place := lane.waiters.first; place != nil; place = place.next {
			l.weigh(place.waiter)
		}
	}
}

func (l *line[T]) leave(w *pusher[T]) {
	if group := w.asWatcher.heap; group != nil && len(group.items) == 1 {
		delete(l.watchers, w.watch())
	}
	for _, s := range [...]*seat[T]{&w.asHead, &w.byWeight, &w.byWeightInLane, &w.byExpiry, &w.asReplacing, &w.asWatcher} {
		s.vacate()
	}
	wasHead := w.link.previous == nil
	w.lane.waiters.remove(&w.link)
	if w.lane.waiters.first == nil {
		delete(l.lanes, w.options.Tenant)
		l.spareLane, l.weighed = w.lane, l.weighed && len(l.lanes) != 0
	} else if wasHead {
		l.enterHead(w.lane.waiters.first.waiter)
	}
	w.lane = nil
}

func (l *line[T]) enterHead(w *pusher[T]) {
	if w.asHead.heap == nil {
		l.heads.add(w, &w.asHead, rank{major: w.ticket})
	}
}

// relieve notes that a tenant may no longer be at its quota.
func (l *line[T]) relieve(lane *lane[T]) {
	l.enterHead(lane.waiters.first.waiter)
	if !lane.listed && len(lane.replacingOwn.items)+len(lane.replacingOther.items) != 0 {
		lane.listed = true
		l.relieved = append(l.relieved, lane)
	}
}

func (l *line[T]) entryLeft(tenant, id uint64) {
	if lane := l.lanes[tenant]; lane != nil {
		l.relieve(lane)
	}
	l.notify(watch{id: id})
}

func (l *line[T]) notify(what watch) {
	if len(l.watchers) == 0 {
		return
	}
	if group := l.watchers[what]; group != nil && !group.listed {
		group.listed = true
		l.notified = append(l.notified, group)
	}
}

func (l *line[T]) trim() {
	if len(l.lanes) == 0 {
		*l = line[T]{}
	}
}

// mustWait reports whether a probed push has to stay in line, or to join it.
func mustWait(probe native.Probe, hasTurn bool) bool {
	return probe.Status == native.Timeout || probe.Status == native.OK && !hasTurn && probe.Replaces == 0
}

// review ends the wait of w if it can, and otherwise files w by what is in its way.
func (q *Queue[T]) review(w *pusher[T], hasTurn bool) (released bool) {
	probe := q.core.Probe(w.priority, &w.options)
	if mustWait(probe, hasTurn) {
		q.file(w, probe)
		return false
	}
	q.complete(w)
	return true
}

func (q *Queue[T]) file(w *pusher[T], probe native.Probe) {
	if probe.AtQuota {
		w.asHead.vacate()
	} else if w.link.previous == nil {
		q.line.enterHead(w)
	}
	w.asReplacing.vacate()
	if probe.Replaces == 0 {
		return
	}
	predecessor, _ := q.core.Get(probe.Replaces)
	into, added := &q.line.replacing, w.weight()-min(w.weight(), uint64(predecessor.Weight))
	if probe.AtQuota && uint64(predecessor.Tenant) == w.options.Tenant {
		into = &w.lane.replacingOwn
	} else if probe.AtQuota {
		into, added = &w.lane.replacingOther, w.weight()
	}
	into.add(w, &w.asReplacing, rank{added, w.ticket})
}

// reviewWhileReleased reviews the top of a heap until one stays there.
func (q *Queue[T]) reviewWhileReleased(h *heap[T]) (released bool) {
	for w := h.top(); w != nil; w = h.top() {
		if q.review(w, h == &q.line.heads) {
			released = true
		} else if h.top() == w {
			break
		}
	}
	return released
}

// reviewLane follows a change to a tenant's quotas.
func (q *Queue[T]) reviewLane(lane *lane[T]) {
	q.line.relieve(lane)
	q.line.weighAll()
	q.reviewWhileReleased(&lane.heaviest)
}

// servePushers releases waiting pushes. If it reports none, then none can go on.
func (q *Queue[T]) servePushers() (released bool) {
	l := &q.line
	released = q.reviewWhileReleased(&l.heads)
	for len(l.notified) != 0 {
		group := takeLast(&l.notified)
		group.listed = false
		members := slices.SortedFunc(slices.Values(group.items), func(a, b heapItem[T]) int {
			return cmp.Compare(a.seat.owner.ticket, b.seat.owner.ticket)
		})
		for _, member := range members {
			released = q.review(member.seat.owner, false) || released
		}
	}
	for len(l.relieved) != 0 {
		lane := takeLast(&l.relieved)
		lane.listed = false
		released = q.reviewWhileReleased(&lane.replacingOwn) || released
		released = q.reviewWhileReleased(&lane.replacingOther) || released
	}
	return q.reviewWhileReleased(&l.replacing) || released
}

func takeLast[E any](list *[]*E) *E {
	end := len(*list) - 1
	last := (*list)[end]
	(*list)[end], *list = nil, (*list)[:end]
	return last
}
