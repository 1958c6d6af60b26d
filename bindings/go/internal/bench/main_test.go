package main

import (
	"io"
	"testing"
)

var small = settings{sizes: []int{16, 700}, input: newInput(1 << 14), entries: 10_000, repeats: 2}

func TestRivalsPopTheSameOrder(t *testing.T) {
	if err := small.table(io.Discard); err != nil {
		t.Fatal(err)
	}
}

func TestAWrongRivalIsCaught(t *testing.T) {
	evict := workloads[3]
	evict.rivals = []contestant{tunedHeap}
	if _, err := small.compare(evict, 16); err == nil {
		t.Fatal("a heap that never evicts passed")
	}
}
