package sbpq

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// model is a sorted slice. The rules have their own tests in the library; this one checks that
// every value stays with its entry, through every way in and out.
type model struct {
	entries []Entry[int] // without sequences
	dropped []int
	stats   Stats
}

func (m *model) insert(e Entry[int]) {
	at, _ := slices.BinarySearchFunc(m.entries, e.Priority, func(e Entry[int], p uint64) int {
		return cmp.Or(cmp.Compare(e.Priority, p), -1)
	})
	m.entries = slices.Insert(m.entries, at, e)
	m.stats.Weight += e.Weight
}

func (m *model) remove(at int, counter *uint64) Entry[int] {
	e := m.entries[at]
	m.entries = slices.Delete(m.entries, at, at+1)
	m.stats.Weight -= e.Weight
	*counter++
	return e
}

func (m *model) shrink() {
	for len(m.entries) > m.stats.Capacity || m.stats.Weight > m.stats.MaxWeight {
		m.dropped = append(m.dropped, m.remove(len(m.entries)-1, &m.stats.Evicted).Value)
	}
}

func (m *model) push(e Entry[int]) error {
	count, weight := len(m.entries)+1, m.stats.Weight+e.Weight
	for ; count > m.stats.Capacity || weight > m.stats.MaxWeight; count-- {
		if count == 1 || m.entries[count-2].Priority <= e.Priority {
			m.stats.RejectedFull++
			return ErrFull
		}
		weight -= m.entries[count-2].Weight
	}
	m.insert(e)
	m.shrink()
	m.stats.Admitted++
	m.stats.PeakLen = max(m.stats.PeakLen, len(m.entries))
	return nil
}

func TestAgainstModel(t *testing.T) {
	for seed, capacity := range []int{1, 7, 100, 1500} {
		for _, handler := range []bool{true, false} {
			t.Run(fmt.Sprint(capacity, handler), func(t *testing.T) { runTrace(t, uint64(seed), capacity, handler) })
		}
	}
}

func runTrace(t *testing.T, seed uint64, capacity int, handler bool) {
	random := rand.New(rand.NewPCG(seed, 1))
	var dropped []int
	var options []Option
	if handler {
		options = append(options, WithOnDrop(func(e Entry[int], _ DropReason) { dropped = append(dropped, e.Value) }))
	}
	q := newQueue[int](t, capacity, options...)
	m := model{stats: Stats{Capacity: capacity, MaxWeight: math.MaxUint64}}
	serial := 0
	fresh := func() Entry[int] {
		serial++
		return Entry[int]{Priority: random.Uint64N(200), Value: serial, Weight: 1}
	}
	same := func(got, want Entry[int]) {
		t.Helper()
		if got.Sequence = 0; got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	// check compares a look at position `at` and then its removal.
	check := func(at int, counter *uint64, look, take func() (Entry[int], bool)) {
		t.Helper()
		looked, ok := look()
		taken, _ := take()
		if equal(t, ok, len(m.entries) > 0); ok {
			equal(t, looked, taken)
			same(taken, m.remove(at, counter))
		}
	}

	for range 2000 {
		switch random.IntN(16) {
		case 0, 1, 2:
			e := fresh()
			is(t, q.Push(e.Priority, e.Value), m.push(e))
		case 3, 4, 5:
			e := fresh()
			e.Tenant, e.Weight = random.Uint64N(3), 1+random.Uint64N(20)
			id, err := q.PushWith(e.Priority, e.Value, PushOptions{Tenant: e.Tenant, Weight: e.Weight})
			e.ID = id
			is(t, err, m.push(e))
		case 6:
			n := random.IntN(capacity + 3)
			priorities, batch, got, want := make([]uint64, n), make([]int, n), make([]bool, n), make([]bool, n)
			before := m.stats.Admitted
			for i := range n {
				e := fresh()
				priorities[i], batch[i], want[i] = e.Priority, e.Value, m.push(e) == nil
			}
			count, err := q.PushMany(priorities, batch, got)
			is(t, err, nil)
			equal(t, slices.Equal(got, want), true)
			equal(t, uint64(count), m.stats.Admitted-before)
		case 7:
			check(0, &m.stats.Popped, q.Peek, q.Pop)
		case 8:
			check(len(m.entries)-1, &m.stats.Popped, q.PeekWorst, q.PopWorst)
		case 9:
			out, limit := make([]Entry[int], random.IntN(capacity+2)), random.Uint64N(300)
			count := q.PopUpTo(limit, out)
			for _, e := range out[:count] {
				same(e, m.remove(0, &m.stats.Popped))
				equal(t, e.Priority <= limit, true)
			}
			equal(t, count == len(out) || len(m.entries) == 0 || m.entries[0].Priority > limit, true)
		case 10, 11:
			at := slices.IndexFunc(m.entries, func(e Entry[int]) bool { return e.ID != 0 && random.IntN(3) == 0 })
			if at < 0 {
				continue
			}
			id := m.entries[at].ID
			if random.IntN(2) == 0 {
				e := m.remove(at, &m.stats.Reprioritized)
				e.Priority ^= 1 + random.Uint64N(63)
				m.insert(e)
				is(t, q.Reprioritize(id, e.Priority), nil)
				break
			}
			check(at, &m.stats.Cancelled,
				func() (Entry[int], bool) { return q.Get(id) }, func() (Entry[int], bool) { return q.Cancel(id) })
			equal(t, found(q.Get(id)) || found(q.Cancel(id)), false)
			is(t, q.Reprioritize(id, 0), ErrNotFound)
		case 12:
			m.stats.Capacity = capacity - random.IntN(capacity+1)/2
			m.stats.MaxWeight = uint64(20 + random.IntN(4*capacity))
			m.shrink()
			is(t, q.SetCapacity(m.stats.Capacity), nil)
			is(t, q.SetMaxWeight(m.stats.MaxWeight), nil)
		case 13:
			divisor, before := 2+random.IntN(9), len(m.entries)
			for at := 0; at < len(m.entries); at++ {
				if m.entries[at].Value%divisor == 0 {
					m.dropped = append(m.dropped, m.remove(at, &m.stats.Removed).Value)
					at--
				}
			}
			count, err := q.RemoveIf(func(e Entry[int]) bool { return e.Value%divisor == 0 })
			is(t, err, nil)
			equal(t, count, before-len(m.entries))
			slices.Sort(dropped)
			slices.Sort(m.dropped)
		case 14:
			var listed []Entry[int]
			page := make([]Entry[int], 1+random.IntN(capacity))
			for n := q.List(nil, page); n > 0; n = q.List(&page[n-1], page) {
				listed = append(listed, page[:n]...)
			}
			equal(t, slices.Equal(listed, slices.Collect(q.All())), true)
			equal(t, len(listed), len(m.entries))
			for i, e := range listed {
				same(e, m.entries[i])
			}
		case 15:
			if random.IntN(4) == 0 {
				q.Clear()
				for len(m.entries) > 0 {
					m.dropped = append(m.dropped, m.remove(0, &m.stats.Cleared).Value)
				}
			}
			q.Trim()
		}

		if handler && !slices.Equal(dropped, m.dropped) {
			t.Fatalf("dropped %v, want %v", dropped, m.dropped)
		}
		dropped, m.dropped = nil, nil
		stats := q.Stats()
		m.stats.Len, m.stats.MemoryBytes = len(m.entries), stats.MemoryBytes
		equal(t, stats, m.stats)
		equal(t, q.Len(), stats.Len)
	}
}
