// The contestants. Each is bounded, stable and behind a mutex, and each rival keeps its entries in
// the heap's own array and locks once per batch.

package main

import (
	"container/heap"
	"sync"

	"sbpq"
)

type entry = sbpq.Entry[int]

type queue interface {
	push(priority uint64, value int)
	pop() (priority uint64, value int)
	pushMany(priorities []uint64, values []int)
	popMany(out []entry)
}

type contestant struct {
	name string
	new  func(capacity int) queue
}

var (
	library = contestant{"sbpq", func(capacity int) queue {
		q, err := sbpq.New[int](capacity)
		if err != nil {
			panic(err)
		}
		return binding{q}
	}}
	usualHeap = contestant{"heap, usual", func(c int) queue { return &oneHeap{capacity: c, min: itemHeap{boxed: true}} }}
	tunedHeap = contestant{"heap, tuned", func(c int) queue { return &oneHeap{capacity: c} }}
	twinHeaps = contestant{"two heaps, tuned", newTwoHeaps}
	topKHeap  = contestant{"max-heap, tuned", func(c int) queue { return &maxHeap{capacity: c} }}
)

type binding struct{ q *sbpq.Queue[int] }

func (b binding) push(priority uint64, value int) { _ = b.q.Push(priority, value) }
func (b binding) pushMany(p []uint64, v []int)    { _, _ = b.q.PushMany(p, v, nil) }
func (b binding) popMany(out []entry)             { b.q.PopMany(out) }
func (b binding) pop() (uint64, int) {
	e, _ := b.q.Pop()
	return e.Priority, e.Value
}

type key struct{ priority, sequence uint64 }

func (a key) before(b key) bool {
	return a.priority < b.priority || a.priority == b.priority && a.sequence < b.sequence
}

type item struct {
	key
	value int
}

// itemHeap is a min-heap. If boxed, items pass through heap.Push and heap.Pop as that package's
// documentation shows, and are allocated on the way. Otherwise they go around them.
type itemHeap struct {
	items []item
	boxed bool
}

func (h *itemHeap) Len() int           { return len(h.items) }
func (h *itemHeap) Less(i, j int) bool { return h.items[i].before(h.items[j].key) }
func (h *itemHeap) Swap(i, j int)      { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *itemHeap) Push(x any) {
	if h.boxed {
		h.items = append(h.items, x.(item))
	}
}
func (h *itemHeap) Pop() (x any) {
	last := len(h.items) - 1
	if h.boxed {
		x = h.items[last]
	}
	h.items = h.items[:last]
	return x
}

func (h *itemHeap) add(it item) {
	if h.boxed {
		heap.Push(h, it)
		return
	}
	h.items = append(h.items, it)
	heap.Push(h, nil)
}

func (h *itemHeap) removeFirst() item {
	if h.boxed {
		return heap.Pop(h).(item)
	}
	first := h.items[0]
	heap.Pop(h)
	return first
}

// oneHeap cannot evict, so it only runs the workloads that never do.
type oneHeap struct {
	mu       sync.Mutex
	min      itemHeap
	capacity int
	sequence uint64
}

func (q *oneHeap) admit(priority uint64, value int) {
	if q.min.Len() < q.capacity {
		q.sequence++
		q.min.add(item{key{priority, q.sequence}, value})
	}
}

func (q *oneHeap) push(priority uint64, value int) {
	q.mu.Lock()
	q.admit(priority, value)
	q.mu.Unlock()
}

func (q *oneHeap) pop() (uint64, int) {
	q.mu.Lock()
	best := q.min.removeFirst()
	q.mu.Unlock()
	return best.priority, best.value
}

func (q *oneHeap) pushMany(priorities []uint64, values []int) {
	q.mu.Lock()
	for i, priority := range priorities {
		q.admit(priority, values[i])
	}
	q.mu.Unlock()
}

func (q *oneHeap) popMany(out []entry) {
	q.mu.Lock()
	for i := range out {
		best := q.min.removeFirst()
		out[i].Priority, out[i].Value = best.priority, best.value
	}
	q.mu.Unlock()
}

// maxHeap is the top-k specialist: it replaces its worst item, and can only be drained whole. Its
// keys are inverted.
type maxHeap struct {
	queue    // the single calls, which top-k does not make
	mu       sync.Mutex
	max      itemHeap
	capacity int
	sequence uint64
}

func (q *maxHeap) pushMany(priorities []uint64, values []int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := 0
	for ; i < len(priorities) && q.max.Len() < q.capacity; i++ {
		q.sequence++
		q.max.add(item{key{^priorities[i], ^q.sequence}, values[i]})
	}
	worst := ^q.max.items[0].priority
	for ; i < len(priorities); i++ {
		if priorities[i] < worst {
			q.sequence++
			q.max.items[0] = item{key{^priorities[i], ^q.sequence}, values[i]}
			heap.Fix(&q.max, 0)
			worst = ^q.max.items[0].priority
		}
	}
}

func (q *maxHeap) popMany(out []entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := len(out) - 1; i >= 0; i-- {
		worst := q.max.removeFirst()
		out[i].Priority, out[i].Value = ^worst.priority, worst.value
	}
}

// linkedHeap is a min-heap whose items each know their place in its twin.
type linkedHeap struct {
	items []linkedItem
	twin  *linkedHeap
}

type linkedItem struct {
	item
	inTwin int
}

func (h *linkedHeap) Len() int           { return len(h.items) }
func (h *linkedHeap) Less(i, j int) bool { return h.items[i].before(h.items[j].key) }
func (h *linkedHeap) Push(any)           {}
func (h *linkedHeap) Pop() any           { return nil }
func (h *linkedHeap) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.twin.items[h.items[i].inTwin].inTwin = i
	h.twin.items[h.items[j].inTwin].inTwin = j
}

// twoHeaps does the whole job: it pops the best and evicts the worst. The keys of max are inverted.
type twoHeaps struct {
	queue    // the batch calls, which its workloads do not make
	mu       sync.Mutex
	min, max linkedHeap
	capacity int
	sequence uint64
}

func newTwoHeaps(capacity int) queue {
	q := &twoHeaps{capacity: capacity}
	q.min.twin, q.max.twin = &q.max, &q.min
	return q
}

func (q *twoHeaps) push(priority uint64, value int) {
	q.mu.Lock()
	q.sequence++
	forMin, forMax := item{key{priority, q.sequence}, value}, item{key: key{^priority, ^q.sequence}}
	if n := q.min.Len(); n < q.capacity {
		q.min.items = append(q.min.items, linkedItem{forMin, n})
		q.max.items = append(q.max.items, linkedItem{forMax, n})
		heap.Push(&q.min, nil)
		heap.Push(&q.max, nil)
	} else if worst := &q.max.items[0]; priority < ^worst.priority {
		at := worst.inTwin
		q.min.items[at].item, worst.item = forMin, forMax
		heap.Fix(&q.min, at)
		heap.Fix(&q.max, 0)
	}
	q.mu.Unlock()
}

func (q *twoHeaps) pop() (uint64, int) {
	q.mu.Lock()
	best, last := q.min.items[0], q.min.Len()-1
	heap.Pop(&q.min)
	heap.Remove(&q.max, best.inTwin)
	q.min.items, q.max.items = q.min.items[:last], q.max.items[:last]
	q.mu.Unlock()
	return best.priority, best.value
}
