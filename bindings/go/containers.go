// The two containers that waiters stand in. Either lets any member leave without a search.

package sbpq

// link is a member of a chain.
type link[W any] struct {
	previous, next *link[W]
	waiter         W
}

// chain is a list, oldest first.
type chain[W any] struct{ first, last *link[W] }

func (c *chain[W]) add(l *link[W]) {
	if l.previous = c.last; c.last == nil {
		c.first = l
	} else {
		c.last.next = l
	}
	c.last = l
}

func (c *chain[W]) remove(l *link[W]) {
	if l.previous == nil {
		c.first = l.next
	} else {
		l.previous.next = l.next
	}
	if l.next == nil {
		c.last = l.previous
	} else {
		l.next.previous = l.previous
	}
	l.previous, l.next = nil, nil
}

// heap holds waiting pushes, lowest rank first.
type heap[T any] struct{ items []heapItem[T] }

type heapItem[T any] struct {
	rank rank
	seat *seat[T]
}

type rank struct{ major, minor uint64 }

func (a rank) before(b rank) bool {
	return a.major < b.major || a.major == b.major && a.minor < b.minor
}

// seat is a waiting push's place in at most one heap.
type seat[T any] struct {
	owner *pusher[T]
	heap  *heap[T]
	index int
}

func (h *heap[T]) top() *pusher[T] {
	if len(h.items) == 0 {
		return nil
	}
	return h.items[0].seat.owner
}

// add seats w, in a seat that must be vacant.
func (h *heap[T]) add(w *pusher[T], s *seat[T], r rank) {
	s.owner, s.heap = w, h
	h.items = append(h.items, heapItem[T]{})
	h.sift(len(h.items)-1, heapItem[T]{r, s})
}

// vacate takes the seat out of its heap, if it is in one.
func (s *seat[T]) vacate() {
	h := s.heap
	if h == nil {
		return
	}
	end := len(h.items) - 1
	last := h.items[end]
	s.heap, h.items[end], h.items = nil, heapItem[T]{}, h.items[:end]
	if s.index != end {
		h.sift(s.index, last)
	}
}

// sift puts item where it belongs, starting from a hole.
func (h *heap[T]) sift(hole int, item heapItem[T]) {
	const fanOut = 4 // each move touches a waiter, so few levels beat few comparisons
	items := h.items
	move := func(from int) {
		items[hole] = items[from]
		items[hole].seat.index, hole = hole, from
	}
	for hole > 0 && item.rank.before(items[(hole-1)/fanOut].rank) {
		move((hole - 1) / fanOut)
	}
	for first := fanOut*hole + 1; first < len(items); first = fanOut*hole + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, len(items)); child++ {
			if items[child].rank.before(items[least].rank) {
				least = child
			}
		}
		if !items[least].rank.before(item.rank) {
			break
		}
		move(least)
	}
	items[hole], item.seat.index = item, hole
}
