package main

import (
	"io"
	"strings"
	"testing"
)

var small = settings{sizes: []int{16, 700}, input: newInput(1 << 14), entries: 10_000, repeats: 2}

func TestRivalsPopTheSameOrder(t *testing.T) {
	if err := small.table(io.Discard); err != nil {
		t.Fatal(err)
	}
}

func TestWaitersAreTimed(t *testing.T) {
	var table strings.Builder
	settings{entries: 500, repeats: 1}.waitersTable(&table, []int{1, 50})
	if rows := strings.Count(table.String(), "x |\n"); rows != 2*len(waitingLoads) {
		t.Fatal(table.String())
	}
}

func TestAWrongRivalIsCaught(t *testing.T) {
	evict := workloads[3]
	evict.rivals = []contestant{tunedHeap}
	if _, err := small.compare(evict, 16); err == nil {
		t.Fatal("a heap that never evicts passed")
	}
}
