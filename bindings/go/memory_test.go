package sbpq

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"weak"
)

func TestSteadyCallsAllocateNothing(t *testing.T) {
	type job struct {
		name  string
		owner *int
	}
	for _, options := range [][]Option{nil, {WithOnDrop(func(Entry[job], DropReason) {})}} {
		q := newQueue[job](t, 2, append(options, WithMaxWeight(2))...)
		ctx, value := t.Context(), job{"a", new(int)}
		priorities, batch, out := []uint64{3, 2, 1}, make([]job, 3), make([]Entry[job], 2)
		calls := map[string]func(){
			"push, evict, refuse, peek, pop": func() {
				q.Push(3, value)
				q.Push(2, value)
				q.Push(1, value)
				q.Push(9, value)
				q.Peek()
				q.PeekWorst()
				q.Pop()
				q.PopWorst()
				q.Pop()
			},
			"ids": func() {
				id, _ := q.PushWith(1, value, PushOptions{Tenant: 1})
				q.Get(id)
				q.Reprioritize(id, 2)
				q.Cancel(id)
				q.Stats()
			},
			"deadlines and due pops": func() {
				q.PushWith(1, value, PushOptions{Deadline: time.Now().Add(time.Hour)})
				q.PopDue(ctx)
			},
			"waits that need not wait": func() {
				q.PushContext(ctx, 1, value)
				q.PushContextWith(ctx, 1, value, PushOptions{})
				q.PopContext(ctx)
				q.PopContext(ctx)
			},
			// The race detector makes sync.Pool lose a quarter of these buffers, which averages under 1.
			"a heavy push": func() {
				q.Push(5, value)
				q.Push(5, value)
				q.PushWith(1, value, PushOptions{Weight: 2})
				q.Pop()
			},
			"batches": func() {
				q.PushMany(priorities, batch, nil)
				q.List(&out[0], out)
				q.PopMany(out)
			},
		}
		for name, call := range calls {
			if allocations := testing.AllocsPerRun(1000, call); allocations != 0 {
				t.Errorf("%s: %v allocations", name, allocations)
			}
		}
	}
}

func TestReserveAndTrim(t *testing.T) {
	const n = 50_000
	q := newQueue[int](t, n)
	is(t, q.Reserve(n), nil)
	reserved, slots := q.Stats().MemoryBytes, len(q.slots.values)
	for i := range n {
		q.Push(uint64(i+1), i)
	}
	is(t, q.Push(0, -1), nil)
	equal(t, q.Stats().MemoryBytes, reserved)
	equal(t, len(q.slots.values), slots)

	q.Pop()
	q.SetCapacity(3)
	q.Trim()
	equal(t, values(q), []int{0, 1, 2})
	equal(t, cap(q.slots.values), 3)
	equal(t, q.Stats().MemoryBytes < reserved/10, true)
}

func TestOneSurvivorPinsNoSpike(t *testing.T) {
	const n = 200_000
	q := newQueue[int](t, Unbounded)
	var last ID
	for i := range n {
		last, _ = q.PushWith(uint64(i), i, PushOptions{Key: i})
	}
	q.PopMany(make([]Entry[int], n-2))
	q.Trim()
	equal(t, cap(q.slots.values) <= 16 && q.Stats().MemoryBytes < 4<<20, true)
	equal(t, values(q), []int{n - 2, n - 1})
	e, _ := q.Pop()
	equal(t, e.Value, n-2)

	// The table grows back over the survivor's slot.
	PushPositions(q, make([]uint32, 2*n), n, BatchOptions{})
	equal(t, q.Len(), 2*n+1)
	e, _ = q.Discard(n - 1)
	equal(t, e.ID == last && e.Value == n-1, true)
	for i, value := range values(q) {
		if value != n+i {
			t.Fatalf("value %d is %d", i, value)
		}
	}
}

func TestCancelledEntriesKeepNoMemory(t *testing.T) {
	q := newQueue[int](t, Unbounded)
	churn := func(pairs int) (uint64, int) {
		for i := range pairs {
			id, _ := q.PushWith(uint64(i), i, PushOptions{})
			q.Cancel(id)
		}
		return q.Stats().MemoryBytes, len(q.slots.values)
	}
	bytesBefore, slotsBefore := churn(100)
	bytes, slots := churn(100_000)
	equal(t, bytes, bytesBefore)
	equal(t, slots, slotsBefore)
}

type blob [64]byte

func TestValuesAreReleasedAsTheyLeave(t *testing.T) {
	type queue = *Queue[*blob]
	for name, leave := range map[string]func(queue, ID){
		"Pop":         func(q queue, _ ID) { q.Pop() },
		"PopWorst":    func(q queue, _ ID) { q.PopWorst() },
		"PopMany":     func(q queue, _ ID) { q.PopMany(make([]Entry[*blob], 1)) },
		"PopContext":  func(q queue, _ ID) { q.PopContext(t.Context()) },
		"Cancel":      func(q queue, id ID) { q.Cancel(id) },
		"Push":        func(q queue, _ ID) { q.Push(0, nil) },
		"PushWith":    func(q queue, _ ID) { q.PushWith(0, nil, PushOptions{}) },
		"PushMany":    func(q queue, _ ID) { q.PushMany([]uint64{0}, []*blob{nil}, nil) },
		"SetCapacity": func(q queue, _ ID) { q.SetCapacity(0) },
		"RemoveIf":    func(q queue, _ ID) { q.RemoveIf(func(Entry[*blob]) bool { return true }) },
		"Clear":       func(q queue, _ ID) { q.Clear() },
	} {
		for _, options := range [][]Option{nil, {WithOnDrop(func(Entry[*blob], DropReason) {})}} {
			q := newQueue[*blob](t, 1, options...)
			admitted, refused := new(blob), new(blob)
			weakAdmitted, weakRefused := weak.Make(admitted), weak.Make(refused)
			id, _ := q.PushWith(1, admitted, PushOptions{})
			is(t, q.Push(2, refused), ErrFull)
			runtime.GC()
			equal(t, weakAdmitted.Value() != nil && weakRefused.Value() == nil, true)
			leave(q, id)
			runtime.GC()
			if weakAdmitted.Value() != nil {
				t.Errorf("%s kept the value", name)
			}
			runtime.KeepAlive(q)
		}
	}
}

func TestAQueueThatHoldsItselfIsCollected(t *testing.T) {
	var told atomic.Bool
	forgotten := func() weak.Pointer[Queue[any]] {
		var q *Queue[any]
		q = newQueue[any](t, 4, WithOnDrop(func(Entry[any], DropReason) { told.Store(q != nil) }))
		q.Push(1, q)
		return weak.Make(q)
	}()
	eventuallyCollected(t, "the queue", func() bool { return forgotten.Value() == nil })
	equal(t, told.Load(), false)
}

func TestForgottenQueuesFreeTheirCMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	resident := func() uint64 {
		debug.FreeOSMemory()
		statm, err := os.ReadFile("/proc/self/statm")
		is(t, err, nil)
		pages, err := strconv.ParseUint(strings.Fields(string(statm))[1], 10, 64)
		is(t, err, nil)
		return pages * uint64(os.Getpagesize())
	}
	priorities, nothing := make([]uint64, 20_000), make([]struct{}, 20_000)
	before, forgotten := resident(), uint64(0)
	for forgotten < 100<<20 {
		q := newQueue[struct{}](t, Unbounded)
		q.PushMany(priorities, nothing, nil)
		forgotten += q.Stats().MemoryBytes
		runtime.GC()
	}
	if after := resident(); after > before+forgotten/3 {
		t.Fatalf("grew by %d bytes after forgetting %d", after-before, forgotten)
	}
}

// Slots 0, 1, 2... are the payloads. The runtime dies if it finds one in a pointer variable while
// it moves a stack or marks the heap, and -race adds checkptr.
func TestSmallPayloadsSurviveStackGrowthAndCollection(t *testing.T) {
	var descend func(depth int, then func()) byte
	descend = func(depth int, then func()) byte {
		var frame [256]byte
		if depth == 0 {
			then()
			return 0
		}
		return descend(depth-1, then) + frame[depth%len(frame)]
	}
	for depth := range 40 {
		var got []uintptr
		q := newQueue[uintptr](t, 2, WithOnDrop(func(e Entry[uintptr], _ DropReason) {
			descend(100*len(got), runtime.GC)
			got = append(got, e.Value)
		}))
		done := make(chan byte)
		go func() {
			done <- descend(depth, func() {
				q.PushMany([]uint64{5, 4, 3}, []uintptr{1, 2, 3}, nil)
				q.Push(2, 4)
				out := make([]Entry[uintptr], 2)
				for _, e := range out[:q.PopMany(out)] {
					got = append(got, e.Value)
				}
			})
		}()
		<-done
		equal(t, got, []uintptr{1, 2, 4, 3})
	}
}

// The call is the last use of each queue, so only the binding keeps it from being freed meanwhile.
func TestAQueueOutlivesItsLastCall(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.GC()
		}
	}()
	priorities := slices.Repeat([]uint64{3, 1, 2}, 1000)
	for range 100 {
		q := newQueue[uint64](t, Unbounded)
		q.PushMany(priorities, priorities, nil)
		out := make([]Entry[uint64], len(priorities))
		equal(t, q.PopMany(out), len(out))
		equal(t, out[len(out)-1].Value, 3)
	}
}
