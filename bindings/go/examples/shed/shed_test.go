package shed_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sbpq/examples/shed"
)

func fromPath(r *http.Request) uint64 {
	priority, _ := strconv.ParseUint(r.URL.Path[1:], 10, 64)
	return priority
}

// get starts a request and returns where its status will arrive.
func get(ctx context.Context, handler http.Handler, priority int) <-chan int {
	status := make(chan int, 1)
	go func() {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, "GET", fmt.Sprint("/", priority), nil))
		status <- response.Code
	}()
	return status
}

// busy returns a Shedder whose one worker is taken. Each receive from served lets one request end.
func busy(backlog int) (*shed.Shedder, chan uint64) { return busyWith(shed.Config{Backlog: backlog}) }

// In busyWith's Shedder, a priority's hundreds are its tenant.
func busyWith(config shed.Config) (s *shed.Shedder, served chan uint64) {
	config.Workers, config.Priority = 1, fromPath
	config.Tenant = func(r *http.Request) uint64 { return fromPath(r) / 100 }
	served = make(chan uint64)
	entered := make(chan bool, 8)
	s, _ = shed.NewWith(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		entered <- true
		served <- fromPath(r)
	}), config)
	get(context.Background(), s, 0)
	<-entered
	return s, served
}

// enqueue is get that returns once the request is in the backlog.
func enqueue(ctx context.Context, s *shed.Shedder, priority int) <-chan int {
	before := s.Stats().Admitted
	status := get(ctx, s, priority)
	for s.Stats().Admitted == before {
		time.Sleep(time.Millisecond)
	}
	return status
}

func Example() {
	ctx := context.Background()
	s, served := busy(2)
	report := enqueue(ctx, s, 7)
	search := enqueue(ctx, s, 5)
	fmt.Println("crawler:", <-get(ctx, s, 9))
	checkout := enqueue(ctx, s, 1)
	fmt.Println("report:", <-report)
	fmt.Println("served:", <-served, <-served, <-served)
	fmt.Println("checkout:", <-checkout, "search:", <-search)
	// Output:
	// crawler: 503
	// report: 503
	// served: 0 1 5
	// checkout: 200 search: 200
}

func TestAClientThatLeavesFreesItsPlace(t *testing.T) {
	s, served := busy(1)
	ctx, leave := context.WithCancel(t.Context())
	gone := enqueue(ctx, s, 1)
	leave()
	<-gone
	later := enqueue(t.Context(), s, 9)
	if first, second, status := <-served, <-served, <-later; first != 0 || second != 9 || status != 200 {
		t.Fatalf("served %d and %d, with status %d", first, second, status)
	}
}

func expectStatus(t *testing.T, status <-chan int, want int) {
	t.Helper()
	if got := <-status; got != want {
		t.Fatalf("got status %d, want %d", got, want)
	}
}

func TestAQuietTenantIsServedBesideAFlood(t *testing.T) {
	s, served := busyWith(shed.Config{Backlog: 4})
	var flood []<-chan int
	for priority := range 4 {
		flood = append(flood, enqueue(t.Context(), s, 1+priority))
	}
	quiet := enqueue(t.Context(), s, 199)
	expectStatus(t, flood[3], 503)
	if order := fmt.Sprint(<-served, <-served, <-served, <-served, <-served); order != "0 1 199 2 3" {
		t.Fatalf("served %s", order)
	}
	expectStatus(t, quiet, 200)
}

func TestATenantKeepsToItsBytes(t *testing.T) {
	s, served := busyWith(shed.Config{Backlog: 9, TenantBytes: 2 << 10})
	enqueue(t.Context(), s, 2)
	worst := enqueue(t.Context(), s, 3)
	expectStatus(t, get(t.Context(), s, 4), 503)
	enqueue(t.Context(), s, 1)
	expectStatus(t, worst, 503)

	response := httptest.NewRecorder()
	s.ServeHTTP(response, httptest.NewRequest("POST", "/100", strings.NewReader(strings.Repeat("x", 1500))))
	if stats := s.Stats(); response.Code != 503 || stats.RejectedQuota != 2 {
		t.Fatalf("a large body got %d, with %+v", response.Code, stats)
	}
	for range 3 {
		<-served
	}
}

func TestARequestWaitsNoLongerThanItMay(t *testing.T) {
	s, served := busyWith(shed.Config{Backlog: 1, MaxWait: 20 * time.Millisecond})
	expectStatus(t, get(t.Context(), s, 1), 503)
	if stats := s.Stats(); stats.Len != 0 || stats.Expired+stats.RejectedExpired != 1 {
		t.Fatalf("%+v", stats)
	}
	<-served
}

func TestBadLimits(t *testing.T) {
	for _, limits := range [][2]int{{0, 1}, {1, -1}} {
		if _, err := shed.New(http.NotFoundHandler(), limits[0], limits[1], fromPath); err == nil {
			t.Errorf("%v was accepted", limits)
		}
	}
}

func TestFloodOverHTTP(t *testing.T) {
	const workers, backlog, clients = 2, 3, 20
	var entered atomic.Int32
	release := make(chan struct{})
	s, _ := shed.New(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		entered.Add(1)
		<-release
	}), workers, backlog, fromPath)
	server := httptest.NewServer(s)
	defer server.Close()
	releaseAll := sync.OnceFunc(func() { close(release) })
	defer releaseAll()

	answers := make(chan string, clients)
	for i := range clients {
		go func() {
			response, err := server.Client().Get(fmt.Sprint(server.URL, "/", i))
			if err != nil {
				answers <- err.Error()
				return
			}
			response.Body.Close()
			answers <- fmt.Sprintf("%d retry=%s", response.StatusCode, response.Header.Get("Retry-After"))
		}()
	}
	expect := func(count int, want string) {
		for range count {
			if got := <-answers; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	expect(clients-workers-backlog, "503 retry=1")
	if n := entered.Load(); n > workers {
		t.Fatalf("%d requests ran at once", n)
	}
	releaseAll()
	expect(workers+backlog, "200 retry=")
}
