// The workloads. Priorities are uniform in [0, 2^32) unless a workload says otherwise.

package main

import "math/rand/v2"

const batchSize = 256

// A run is one contestant's pass over a workload.
type run struct {
	q        queue
	size     int
	input    *input
	next     int // in input
	out      []entry
	base     uint64
	checksum uint64 // of the order of the pops
}

// input is drawn beforehand, and is too long for a branch predictor to learn.
type input struct {
	priorities []uint64
	values     []int
}

func newInput(length int) *input {
	random := rand.New(rand.NewPCG(1, 2))
	in := &input{make([]uint64, length), make([]int, length)}
	for i := range length {
		in.priorities[i], in.values[i] = uint64(random.Uint32()), i
	}
	return in
}

func (r *run) draw(n int) ([]uint64, []int) {
	if r.next+n > len(r.input.values) {
		r.next = 0
	}
	r.next += n
	return r.input.priorities[r.next-n : r.next], r.input.values[r.next-n : r.next]
}

func (r *run) note(value int) { r.checksum = r.checksum*31 + uint64(value) }

func (r *run) fill(mask uint64) {
	priorities, values := r.draw(r.size)
	for i, priority := range priorities {
		r.q.push(r.base+priority&mask, values[i])
	}
}

func (r *run) pop() uint64 {
	priority, value := r.q.pop()
	r.note(value)
	return priority
}

func (r *run) popMany(n int) {
	r.q.popMany(r.out[:n])
	for i := range n {
		r.note(r.out[i].Value)
	}
}

type workload struct {
	name       string
	rivals     []contestant
	startsFull bool
	round      func(*run) (entries int) // how many it pushed and popped
}

func (w workload) start(c contestant, size int, in *input) *run {
	r := &run{q: c.new(size), size: size, input: in, out: make([]entry, size), base: 1 << 62}
	if w.startsFull {
		r.fill(uniform)
	}
	return r
}

const (
	uniform = 1<<32 - 1
	steps   = 4096 // in a round of a workload that starts full
)

func fillDrain(mask uint64) func(*run) int {
	return func(r *run) int {
		r.fill(mask)
		for range r.size {
			r.pop()
		}
		return 2 * r.size
	}
}

var workloads = []workload{
	{"fill-drain", []contestant{usualHeap, tunedHeap}, false, fillDrain(uniform)},
	{"levels", []contestant{usualHeap, tunedHeap}, false, fillDrain(7)},
	{"hold", []contestant{usualHeap, tunedHeap}, true, func(r *run) int {
		delays, values := r.draw(steps)
		for i, delay := range delays {
			r.q.push(r.pop()+delay, values[i])
		}
		return 2 * steps
	}},
	{"evict", []contestant{twinHeaps}, true, func(r *run) int {
		priorities, values := r.draw(steps)
		step := 1 << 32 / uint64(r.size)
		for i, priority := range priorities {
			r.base -= step
			r.q.push(r.base+priority, values[i])
		}
		return steps
	}},
	{"overload", []contestant{twinHeaps}, true, func(r *run) int {
		priorities, values := r.draw(steps)
		step := 1 << 30 / uint64(r.size)
		for i, priority := range priorities {
			r.base += step
			r.q.push(r.base+priority, values[i])
			if i%2 == 1 {
				r.pop()
			}
		}
		return steps * 3 / 2
	}},
	{"fill-drain in batches", []contestant{usualHeap, tunedHeap}, false, func(r *run) int {
		for left := r.size; left > 0; left -= batchSize {
			r.q.pushMany(r.draw(min(left, batchSize)))
		}
		for left := r.size; left > 0; left -= batchSize {
			r.popMany(min(left, batchSize))
		}
		return 2 * r.size
	}},
	{"top-k in one batch", []contestant{topKHeap}, false, func(r *run) int {
		n := min(100*r.size, len(r.input.values))
		r.q.pushMany(r.draw(n))
		r.popMany(r.size)
		return n + r.size
	}},
}
