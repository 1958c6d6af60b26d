// Package shed is an example of net/http middleware that sheds load.
//
// A few requests run at once and a few more wait. Tenants take turns, and each one's most urgent
// request goes first. When the backlog is full, the tenant that holds the most loses its least urgent
// request, which gets a 503 at once. So does a request that has waited too long.
package shed

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"sbpq"
)

// A ticket tells a waiting request, exactly once, whether it may run.
type ticket chan bool

// Config holds the limits. All but Workers, Backlog and Priority may be left out.
type Config struct {
	Workers     int           // the most requests that run at once
	Backlog     int           // the most that wait
	TenantBytes uint64        // the most bytes that one tenant's waiting requests may have
	MaxWait     time.Duration // how long a request may wait, if its context's deadline is not sooner

	Priority func(*http.Request) uint64 // lower is more urgent
	Tenant   func(*http.Request) uint64
}

// What a request counts for: its head, and its body if that has no stated length.
const (
	headBytes        = 1 << 10
	unknownBodyBytes = 64 << 10
)

func bytesOf(r *http.Request) uint64 {
	if r.ContentLength < 0 {
		return headBytes + unknownBodyBytes
	}
	return headBytes + uint64(r.ContentLength)
}

// Shedder is an http.Handler that limits the load on another.
type Shedder struct {
	next    http.Handler
	config  Config
	backlog *sbpq.Queue[ticket]

	mu   sync.Mutex // so that no request joins the backlog while a worker goes idle
	idle int
}

// New is [NewWith] for one tenant, with no limit on bytes or on the wait.
func New(next http.Handler, workers, backlog int, priority func(*http.Request) uint64) (*Shedder, error) {
	return NewWith(next, Config{Workers: workers, Backlog: backlog, Priority: priority})
}

// NewWith guards next with the limits of config.
func NewWith(next http.Handler, config Config) (*Shedder, error) {
	if config.Workers < 1 {
		return nil, fmt.Errorf("shed: workers is %d, and must be at least 1", config.Workers)
	}
	if config.Priority == nil {
		return nil, fmt.Errorf("shed: the priority function is nil")
	}
	options := []sbpq.Option{
		sbpq.WithFairPops(),
		sbpq.WithFairEviction(),
		sbpq.WithOnDrop(func(e sbpq.Entry[ticket], _ sbpq.DropReason) { e.Value <- false }),
	}
	if config.TenantBytes != 0 {
		options = append(options, sbpq.WithDefaultWeightQuota(config.TenantBytes), sbpq.WithQuotaEviction())
	}
	queue, err := sbpq.New[ticket](config.Backlog, options...)
	if err != nil {
		return nil, err
	}
	return &Shedder{next: next, config: config, backlog: queue, idle: config.Workers}, nil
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

// Stats gives the backlog's counters. The requests that were rejected, evicted or expired were shed.
func (s *Shedder) Stats() sbpq.Stats { return s.backlog.Stats() }

// enter reports whether the request got a worker.
func (s *Shedder) enter(r *http.Request) bool {
	priority, options := s.config.Priority(r), sbpq.PushOptions{Weight: bytesOf(r)}
	if s.config.Tenant != nil {
		options.Tenant = s.config.Tenant(r)
	}
	s.mu.Lock()
	if s.idle > 0 {
		s.idle--
		s.mu.Unlock()
		return true
	}
	ctx := r.Context()
	if s.config.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.config.MaxWait)
		defer cancel()
	}
	options.Deadline, _ = ctx.Deadline()
	verdict := make(ticket, 1)
	id, err := s.backlog.PushWith(priority, verdict, options)
	s.mu.Unlock()
	if err != nil {
		return false
	}
	select {
	case run := <-verdict:
		return run
	case <-ctx.Done():
		s.backlog.Expire()
		// If it is too late to cancel, a verdict is on its way.
		_, cancelled := s.backlog.Cancel(id)
		return !cancelled && <-verdict
	}
}

// leave hands the worker to the waiting request whose turn it is.
func (s *Shedder) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiting, ok := s.backlog.Pop(); ok {
		waiting.Value <- true
	} else {
		s.idle++
	}
}
