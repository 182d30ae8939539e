package sim

import (
	"sync"
	"time"
)

// Clock is the sandbox's time. It starts at the real time, and keeps ticking
// from wherever it is put. Every reply carries it in the Date header.
type Clock struct {
	mu     sync.Mutex
	offset time.Duration
}

// Now returns the sandbox's time in UTC.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.offset).UTC()
}

// Set moves the clock to t.
func (c *Clock) Set(t time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset = time.Until(t)
}

// Advance moves the clock by d.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset += d
}
