package sbpq

import (
	"math"
	"testing"
)

func TestReplacingByKey(t *testing.T) {
	q, log := logged(t, 2, WithMaxWeight(5))
	push := func(priority uint64, value string, o PushOptions) error {
		o.Key = "k"
		return errOf(q.PushWith(priority, value, o))
	}
	is(t, push(1, "first", PushOptions{}), nil)
	is(t, push(0, "twin", PushOptions{}), ErrDuplicate)
	is(t, push(5, "second", PushOptions{Replace: true}), nil)
	is(t, push(5, "no better", PushOptions{IfBetter: true}), ErrDuplicate)
	is(t, push(0, "too heavy", PushOptions{Replace: true, Weight: 6}), ErrFull)
	q.Push(1, "younger")
	is(t, push(1, "third", PushOptions{IfBetter: true, KeepSequence: true}), nil)
	equal(t, values(q), []string{"third", "younger"})
	equal(t, *log, []string{"replaced first", "replaced second"})

	e, _ := q.Find("k")
	is(t, errOf(q.PushWith(9, "keyless", PushOptions{Replaces: e.ID})), nil)
	is(t, errOf(q.PushWith(9, "", PushOptions{Replaces: e.ID})), ErrNotFound)
	equal(t, found(q.Find("k")) || found(q.Discard("k")), false)
	equal(t, q.Stats().Replaced, 3)
	equal(t, len(q.keys.byKey), 0)
}

func TestAnyComparableValueIsAKey(t *testing.T) {
	type pair struct {
		name string
		n    int
	}
	keys := []any{0, int64(0), uint64(0), "", 0.0, false, pair{"a", 1}, pair{"a", 2}, [2]int{}, new(int), new(int)}
	q := newQueue[int](t, Unbounded)
	for i, key := range keys {
		is(t, errOf(q.PushWith(0, i, PushOptions{Key: key})), nil)
	}
	for _, key := range []any{[]int{}, math.NaN(), [1]any{func() {}}} {
		is(t, errOf(q.PushWith(0, 0, PushOptions{Key: key})), ErrInvalidArgument)
		is(t, errOf(q.PushContextWith(t.Context(), 0, 0, PushOptions{Key: key})), ErrInvalidArgument)
		equal(t, found(q.Find(key)) || found(q.Discard(key)), false)
	}
	is(t, errOf(q.PushWith(0, 0, PushOptions{Replace: true})), ErrInvalidArgument)
	is(t, errOf(q.PushWith(0, 0, PushOptions{Key: 1, Replaces: 1})), ErrInvalidArgument)
	for i, key := range keys {
		e, _ := q.Discard(key)
		equal(t, e.Value, i)
	}
	equal(t, q.Len()+len(q.keys.byKey)+len(q.keys.bySlot), 0)
}

func TestMovesWithOptions(t *testing.T) {
	q := newQueue[string](t, 2)
	a, _ := q.PushWith(5, "a", PushOptions{})
	q.Push(1, "b")
	is(t, q.ReprioritizeWith(a, 1, MoveOptions{KeepSequence: true}), nil)
	is(t, q.ReprioritizeWith(a, 7, MoveOptions{IfBetter: true}), nil)
	equal(t, values(q), []string{"a", "b"})
}

func TestRemoveIfSparesAReplacementInTheSamePlace(t *testing.T) {
	q := newQueue[string](t, 1)
	q.PushWith(1, "old", PushOptions{Key: 1})
	count, _ := q.RemoveIf(func(Entry[string]) bool {
		q.PushWith(1, "new", PushOptions{Key: 1, Replace: true, KeepSequence: true})
		return true
	})
	equal(t, count, 0)
	equal(t, values(q), []string{"new"})
}
