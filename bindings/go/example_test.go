package sbpq_test

import (
	"context"
	"errors"
	"fmt"

	"sbpq"
)

func Example() {
	q, err := sbpq.New[string](2)
	if err != nil {
		panic(err)
	}
	q.Push(5, "report")
	q.Push(5, "backup")
	fmt.Println("a tie is refused:", errors.Is(q.Push(5, "reindex"), sbpq.ErrFull))
	q.Push(1, "page") // evicts the backup
	for e, ok := q.Pop(); ok; e, ok = q.Pop() {
		fmt.Println(e.Priority, e.Value)
	}
	// Output:
	// a tie is refused: true
	// 1 page
	// 5 report
}

func ExampleWithOnDrop() {
	q, _ := sbpq.New[string](sbpq.Unbounded, sbpq.WithMaxWeight(1000),
		sbpq.WithOnDrop(func(e sbpq.Entry[string], why sbpq.DropReason) { fmt.Println(why, e.Value) }))
	q.PushWith(8, "thumbnail", sbpq.PushOptions{Weight: 400})
	q.PushWith(9, "preview", sbpq.PushOptions{Weight: 500})
	q.PushWith(1, "invoice", sbpq.PushOptions{Weight: 900})
	// Output:
	// evicted preview
	// evicted thumbnail
}

func ExampleWithDefaultQuota() {
	const noisy, quiet = 1, 2
	q, _ := sbpq.New[int](100, sbpq.WithDefaultQuota(2))
	for job := range 5 {
		q.PushWith(1, job, sbpq.PushOptions{Tenant: noisy})
	}
	_, err := q.PushWith(1, 5, sbpq.PushOptions{Tenant: quiet})
	fmt.Println(q.TenantStats(noisy).RejectedQuota, err)
	// Output: 3 <nil>
}

func ExampleQueue_PopContext() {
	ctx := context.Background()
	q, _ := sbpq.New[int](2)
	go func() {
		defer q.Close()
		for job := range 4 {
			q.PushContext(ctx, 0, job) // waits for room
		}
	}()
	for {
		e, err := q.PopContext(ctx)
		if err != nil {
			fmt.Println("closed:", errors.Is(err, sbpq.ErrClosed))
			return
		}
		fmt.Print(e.Value, " ")
	}
	// Output: 0 1 2 3 closed: true
}

func ExampleQueue_PopUpTo() {
	timers, _ := sbpq.New[string](sbpq.Unbounded)
	timers.Push(100, "heartbeat")
	retry, _ := timers.PushWith(150, "retry", sbpq.PushOptions{})
	lease, _ := timers.PushWith(120, "lease", sbpq.PushOptions{})
	timers.Cancel(retry)
	timers.Reprioritize(lease, 900)

	const now = 200
	due := make([]sbpq.Entry[string], 16)
	for _, e := range due[:timers.PopUpTo(now, due)] {
		fmt.Println(e.Value)
	}
	// Output: heartbeat
}

func ExampleQueue_PushMany() {
	names := []string{"ash", "birch", "cedar", "elm"}
	var priorities []uint64
	for _, height := range []float64{31.5, 24, 40.25, 35} {
		priorities = append(priorities, sbpq.PriorityFromFloat64(-height)) // highest first
	}
	tallest, _ := sbpq.New[string](2)
	tallest.PushMany(priorities, names, nil)
	for e := range tallest.All() {
		fmt.Println(e.Value, -sbpq.PriorityToFloat64(e.Priority))
	}
	// Output:
	// cedar 40.25
	// elm 35
}

func ExampleQueue_PushWith() {
	q, _ := sbpq.New[string](8)
	q.Push(1, "first")
	q.Push(1, "second")
	failed, _ := q.Pop()
	q.PushWith(failed.Priority, failed.Value, sbpq.PushOptions{Sequence: failed.Sequence, AtSequence: true})
	again, _ := q.Peek()
	fmt.Println(again.Value)
	// Output: first
}
