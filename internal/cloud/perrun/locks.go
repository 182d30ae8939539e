package perrun

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// exclusive is the weight that leaves no room for any other holder.
const exclusive = 1 << 30

// Locks holds one read-write lock for each key. The zero value is ready to use.
type Locks struct {
	mu    sync.Mutex
	byKey map[string]*semaphore.Weighted
}

// Acquire waits until it alone has a key's lock. It fails only when the context ends.
func (l *Locks) Acquire(ctx context.Context, key string) (release func(), err error) {
	return l.acquire(ctx, key, exclusive)
}

// Share is Acquire for holders that may have the lock together.
func (l *Locks) Share(ctx context.Context, key string) (release func(), err error) {
	return l.acquire(ctx, key, 1)
}

func (l *Locks) acquire(ctx context.Context, key string, weight int64) (release func(), err error) {
	l.mu.Lock()
	if l.byKey == nil {
		l.byKey = map[string]*semaphore.Weighted{}
	}
	if l.byKey[key] == nil {
		l.byKey[key] = semaphore.NewWeighted(exclusive)
	}
	lock := l.byKey[key]
	l.mu.Unlock()

	if err := lock.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { lock.Release(weight) }, nil
}
