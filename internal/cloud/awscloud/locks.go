package awscloud

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// locks serialise this process's writes to one object. Against other
// processes there is only PCS's ConflictException, which is retried.
type locks struct {
	mu   sync.Mutex
	byID map[string]*semaphore.Weighted
}

func (l *locks) acquire(ctx context.Context, id string) (release func(), err error) {
	l.mu.Lock()
	if l.byID == nil {
		l.byID = map[string]*semaphore.Weighted{}
	}
	if l.byID[id] == nil {
		l.byID[id] = semaphore.NewWeighted(1)
	}
	lock := l.byID[id]
	l.mu.Unlock()

	if err := lock.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("waiting for another change to %s: %w", id, err)
	}
	return func() { lock.Release(1) }, nil
}
