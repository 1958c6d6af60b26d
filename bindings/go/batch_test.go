package sbpq

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"sbpq/internal/native"
)

func checkTopK[N Number](t *testing.T, draw func() N) {
	numbers, positions := make([]N, 5000), make([]int, 5000)
	for i := range numbers {
		numbers[i], positions[i] = draw(), i
	}
	for _, highest := range []bool{false, true} {
		want := slices.Clone(positions)
		slices.SortStableFunc(want, func(a, b int) int {
			if highest {
				a, b = b, a
			}
			return cmp.Compare(numbers[a], numbers[b])
		})
		byValue, byPosition := newQueue[int](t, 40), newQueue[int](t, 40)
		options := BatchOptions{HighestFirst: highest}
		is(t, errOf(PushBatch(byValue, numbers, positions, options)), nil)
		is(t, errOf(PushPositions(byPosition, numbers[:100], 0, options)), nil)
		is(t, errOf(PushPositions(byPosition, numbers[100:], 100, options)), nil)
		equal(t, values(byValue), want[:40])
		equal(t, values(byPosition), want[:40])
	}
}

func TestTopKOfEveryNumberType(t *testing.T) {
	type score float32
	r := rand.New(rand.NewPCG(3, 3))
	checkTopK(t, r.Uint64)
	checkTopK(t, r.Uint32)
	checkTopK(t, r.Uint)
	checkTopK(t, r.NormFloat64)
	checkTopK(t, func() score { return score(r.NormFloat64()) })
	checkTopK(t, func() int64 { return int64(r.Uint64()) })
	checkTopK(t, func() int32 { return int32(r.Uint32()) })
	checkTopK(t, func() int { return r.IntN(500) - 250 })
}

func TestNaNIsLastBothWays(t *testing.T) {
	for highest, want := range map[bool][]int{false: {2, 1, 0}, true: {1, 2, 0}} {
		q := newQueue[int](t, 3)
		PushPositions(q, []float64{math.NaN(), 2, -1}, 0, BatchOptions{HighestFirst: highest})
		equal(t, values(q), want)
	}
}

// The handler runs between turns. There it sends another call to wait for the lock.
func TestABatchGivesWayAfterOneTurn(t *testing.T) {
	var q *Queue[int]
	var admitted chan uint64
	q = newQueue[int](t, 1, WithOnDrop(func(Entry[int], DropReason) {
		if admitted != nil {
			return
		}
		admitted = make(chan uint64, 1)
		q.mu.Lock()
		go func() { admitted <- q.Stats().Admitted }()
		for q.mu.arrived.Load() == 0 {
			runtime.Gosched()
		}
		q.mu.Unlock()
	}))
	falling := make([]int, 50*native.PushBatchSize)
	for i := range falling {
		falling[i] = -i
	}
	PushPositions(q, falling, 0, BatchOptions{})
	equal(t, <-admitted, native.PushBatchSize)
}
