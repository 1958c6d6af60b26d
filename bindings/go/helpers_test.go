package sbpq

import (
	"errors"
	"reflect"
	"runtime"
	"testing"
	"time"
)

func newQueue[T any](t testing.TB, capacity int, options ...Option) *Queue[T] {
	t.Helper()
	q, err := New[T](capacity, options...)
	is(t, err, nil)
	return q
}

func is(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func found[T any](_ Entry[T], ok bool) bool { return ok }

func values[T any](q *Queue[T]) (all []T) {
	for e := range q.All() {
		all = append(all, e.Value)
	}
	return all
}

// eventually polls. The deadline only turns a hang into a failure.
func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func eventuallyCollected(t testing.TB, what string, gone func() bool) {
	t.Helper()
	eventually(t, what+" is collected", func() bool { runtime.GC(); return gone() })
}

func (q *Queue[T]) waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiters
}

// blocked starts a call, and returns once it waits.
func blocked[T any](t testing.TB, q *Queue[T], call func() error) <-chan error {
	t.Helper()
	before := q.waiting()
	result := make(chan error, 1)
	go func() { result <- call() }()
	eventually(t, "the call blocks", func() bool { return q.waiting() > before || len(result) > 0 })
	if len(result) > 0 {
		t.Fatalf("returned %v instead of waiting", <-result)
	}
	return result
}
