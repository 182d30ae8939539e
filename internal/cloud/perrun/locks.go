package perrun

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Locks holds one lock for each key. The zero value is ready to use.
type Locks struct {
	mu    sync.Mutex
	byKey map[string]*semaphore.Weighted
}

// Acquire waits for a key's lock. It fails only when the context ends.
func (l *Locks) Acquire(ctx context.Context, key string) (release func(), err error) {
	l.mu.Lock()
	if l.byKey == nil {
		l.byKey = map[string]*semaphore.Weighted{}
	}
	if l.byKey[key] == nil {
		l.byKey[key] = semaphore.NewWeighted(1)
	}
	lock := l.byKey[key]
	l.mu.Unlock()

	if err := lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { lock.Release(1) }, nil
}
