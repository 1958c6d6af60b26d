// Package shed is an example of net/http middleware that sheds load.
//
// A few requests run at once and a few more wait, most urgent first. When the backlog is full, the
// least urgent request gets a 503 at once, whether it is the newcomer or one that was waiting.
package shed

import (
	"fmt"
	"net/http"
	"sync"

	"sbpq"
)

// A ticket tells a waiting request, exactly once, whether it may run.
type ticket chan bool

// Shedder is an http.Handler that limits the load on another.
type Shedder struct {
	next     http.Handler
	priority func(*http.Request) uint64
	backlog  *sbpq.Queue[ticket]

	mu   sync.Mutex // so that no request joins the backlog while a worker goes idle
	idle int
}

// New lets at most workers requests into next at once, and keeps at most backlog waiting. A lower
// priority is more urgent.
func New(next http.Handler, workers, backlog int, priority func(*http.Request) uint64) (*Shedder, error) {
	if workers < 1 {
		return nil, fmt.Errorf("shed: workers is %d, and must be at least 1", workers)
	}
	queue, err := sbpq.New[ticket](backlog, sbpq.WithOnDrop(func(e sbpq.Entry[ticket], _ sbpq.DropReason) {
		e.Value <- false
	}))
	if err != nil {
		return nil, err
	}
	return &Shedder{next: next, priority: priority, backlog: queue, idle: workers}, nil
}

func (s *Shedder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.enter(r) {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "overloaded", http.StatusServiceUnavailable)
		return
	}
	defer s.leave()
	s.next.ServeHTTP(w, r)
}

// Stats gives the backlog's counters. RejectedFull + Evicted requests were shed.
func (s *Shedder) Stats() sbpq.Stats { return s.backlog.Stats() }

// enter reports whether the request got a worker.
func (s *Shedder) enter(r *http.Request) bool {
	priority := s.priority(r)
	s.mu.Lock()
	if s.idle > 0 {
		s.idle--
		s.mu.Unlock()
		return true
	}
	verdict := make(ticket, 1)
	id, err := s.backlog.PushWith(priority, verdict, sbpq.PushOptions{})
	s.mu.Unlock()
	if err != nil {
		return false
	}
	select {
	case run := <-verdict:
		return run
	case <-r.Context().Done():
		// If it is too late to cancel, a verdict is on its way.
		_, cancelled := s.backlog.Cancel(id)
		return !cancelled && <-verdict
	}
}

// leave hands the worker to the most urgent waiting request.
func (s *Shedder) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiting, ok := s.backlog.Pop(); ok {
		waiting.Value <- true
	} else {
		s.idle++
	}
}
