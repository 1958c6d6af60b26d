// What an item costs while pushes wait, by how many do.

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
	"time"

	"sbpq"
)

const tenants = 16

// A waitingLoad starts that many producers, and returns what to time for each item.
type waitingLoad struct {
	name  string
	start func(producers int, spawn func(func(context.Context))) (item func())
}

var waitingLoads = []waitingLoad{
	{"producers of mixed weights and tenants", func(producers int, spawn func(func(context.Context))) func() {
		q, _ := sbpq.New[int](sbpq.Unbounded, sbpq.WithMaxWeight(64), sbpq.WithDefaultQuota(2))
		for p := range producers {
			spawn(func(ctx context.Context) {
				for n := uint64(p); ctx.Err() == nil; n++ {
					_, _ = q.PushContextWith(ctx, 0, p, sbpq.PushOptions{Tenant: n % tenants, Weight: 1 + n*7%13})
				}
			})
		}
		// Yielding lets the producer that was released wait again, so that the line keeps its length.
		return func() {
			_, _ = q.PopContext(context.Background())
			runtime.Gosched()
		}
	}},
	{"for comparison, producers on a channel", func(producers int, spawn func(func(context.Context))) func() {
		items := make(chan int, 8)
		for p := range producers {
			spawn(func(ctx context.Context) {
				for ctx.Err() == nil {
					select {
					case items <- p:
					case <-ctx.Done():
					}
				}
			})
		}
		return func() {
			<-items
			runtime.Gosched()
		}
	}},
	{"push and pop beside waiters at their quotas", func(producers int, spawn func(func(context.Context))) func() {
		q, _ := sbpq.New[int](sbpq.Unbounded, sbpq.WithDefaultQuota(1))
		for p := range uint64(producers) {
			options := sbpq.PushOptions{Tenant: 1 + p%tenants, Weight: 1 + p}
			_, _ = q.PushWith(9, 0, options)
			spawn(func(ctx context.Context) { _, _ = q.PushContextWith(ctx, 9, 0, options) })
		}
		return func() {
			_ = q.Push(0, 0)
			q.Pop()
		}
	}},
}

// waitersTable runs on one processor, where each released producer waits again before the next item.
func (s settings) waitersTable(out io.Writer, counts []int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	fmt.Fprintln(out, "| Load | Waiters | ns an item | Against the first row |\n|---|--:|--:|--:|")
	for _, load := range waitingLoads {
		var first float64
		for i, count := range counts {
			ns := s.timeWaiting(load, count)
			if i == 0 {
				first = ns
			}
			fmt.Fprintf(out, "| %s | %d | %.0f | %.2fx |\n", load.name, count, ns, ns/first)
		}
	}
}

func (s settings) timeWaiting(load waitingLoad, producers int) float64 {
	ctx, cancel := context.WithCancel(context.Background())
	var started, running sync.WaitGroup
	item := load.start(producers, func(produce func(context.Context)) {
		started.Add(1)
		running.Add(1)
		go func() {
			defer running.Done()
			started.Done()
			produce(ctx)
		}()
	})
	started.Wait()
	fastest := math.Inf(1)
	for range s.repeats {
		start := time.Now()
		for range s.entries {
			item()
		}
		fastest = min(fastest, float64(time.Since(start))/float64(s.entries))
	}
	cancel()
	running.Wait()
	return fastest
}
