// Command bench times the package beside container/heap and prints a Markdown table of ratios. It
// fails unless every contestant pops the same values in the same order. A second table has the cost
// of an item while pushes wait.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"sbpq"
)

type settings struct {
	sizes   []int
	input   *input
	entries int // the least pushed and popped in one timing
	repeats int
	only    string
	showNs  bool
}

const inputLength = 1 << 21

var sizes = []int{16, 64, 256, 1024, 4096, 65536, 1 << 20}

func main() {
	s := settings{sizes: sizes, entries: 100_000}
	flag.IntVar(&s.repeats, "repeats", 5, "timings of each cell, of which the fastest counts")
	flag.StringVar(&s.only, "only", "", "run the workloads whose name contains this; the last table is \"waiters\"")
	flag.BoolVar(&s.showNs, "ns", false, "also show ns per entry: the rival's / sbpq's")
	flag.Parse()
	if s.repeats < 1 {
		log.Fatal("-repeats must be at least 1")
	}
	s.input = newInput(inputLength)
	fmt.Printf("Rival's time / sbpq's time, by capacity (%s, sbpq %s, %s).\n\n", runtime.Version(), sbpq.Version(), sbpq.SIMD())
	if err := s.table(os.Stdout); err != nil {
		log.Fatal(err)
	}
	if strings.Contains("waiters", s.only) {
		fmt.Println()
		s.waitersTable(os.Stdout, []int{1, 100, 10_000})
	}
}

func (s settings) table(out io.Writer) error {
	fmt.Fprint(out, "| Workload | container/heap as |")
	for _, size := range s.sizes {
		fmt.Fprintf(out, " %d |", size)
	}
	fmt.Fprintf(out, "\n|---|---|%s\n", strings.Repeat("--:|", len(s.sizes)))
	for _, w := range workloads {
		if !strings.Contains(w.name, s.only) {
			continue
		}
		rows := make([]string, len(w.rivals))
		for _, size := range s.sizes {
			ns, err := s.compare(w, size)
			if err != nil {
				return err
			}
			for i, theirs := range ns[1:] {
				rows[i] += fmt.Sprintf(" %.2fx", theirs/ns[0])
				if s.showNs {
					rows[i] += fmt.Sprintf(" (%.1f / %.1f)", theirs, ns[0])
				}
				rows[i] += " |"
			}
		}
		for i, rival := range w.rivals {
			fmt.Fprintf(out, "| %s | %s |%s\n", w.name, rival.name, rows[i])
		}
	}
	return nil
}

// compare returns ns per entry for the library and then each rival. They take turns, so that a
// noisy moment does not fall on one alone.
func (s settings) compare(w workload, size int) ([]float64, error) {
	var runs []*run
	var fastest []float64
	for _, c := range append([]contestant{library}, w.rivals...) {
		runs, fastest = append(runs, w.start(c, size, s.input)), append(fastest, math.Inf(1))
	}
	runtime.GC()
	for range s.repeats {
		for i, r := range runs {
			entries, start := 0, time.Now()
			for entries < s.entries {
				entries += w.round(r)
			}
			fastest[i] = min(fastest[i], float64(time.Since(start))/float64(entries))
		}
	}
	for i, r := range runs {
		// evict pops nothing, so look at some of what is left as well.
		for n := 0; w.startsFull && n < min(size-1, steps); n++ {
			r.pop()
		}
		if r.checksum != runs[0].checksum {
			return nil, fmt.Errorf("%s at %d: %s and sbpq popped different values", w.name, size, w.rivals[i-1].name)
		}
	}
	return fastest, nil
}
