package main

import (
	"fmt"
	"sync"
	"testing"

	"sbpq"
)

// BenchmarkLibrary runs the package alone, for profiles: go test -bench /hold/4096 -cpuprofile FILE.
func BenchmarkLibrary(b *testing.B) {
	input := newInput(inputLength)
	for _, w := range workloads {
		for _, size := range sizes {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				r, entries := w.start(library, size, input), 0
				for b.Loop() {
					entries += w.round(r)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(entries), "ns/entry")
			})
		}
	}
}

// BenchmarkFloor is the least that a single call can cost: a lock and a crossing into C.
func BenchmarkFloor(b *testing.B) {
	var mu sync.Mutex
	for b.Loop() {
		mu.Lock()
		sbpq.PriorityFromInt64(1)
		mu.Unlock()
	}
}
