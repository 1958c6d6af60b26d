package sbpq

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// mutex is a sync.Mutex that a long task can give up between its turns. A bare one would let the
// task lock it again and again before the goroutine that it has woken gets to run.
type mutex struct {
	inner            sync.Mutex
	arrived, entered atomic.Uint32 // count the calls that found it locked
}

func (m *mutex) Lock() {
	if !m.inner.TryLock() {
		m.arrived.Add(1)
		m.inner.Lock()
		m.entered.Add(1)
	}
}

func (m *mutex) Unlock() { m.inner.Unlock() }

// giveWay, called while unlocked, returns once a goroutine that waits for the lock has had it.
func (m *mutex) giveWay() {
	entered := m.entered.Load()
	for m.arrived.Load() != entered && m.entered.Load() == entered {
		runtime.Gosched()
	}
}
