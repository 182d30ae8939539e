// Package perrun holds what a cloud's client keeps for the length of one plan or apply: answers and locks.
package perrun

import (
	"context"
	"sync"
)

// Cache holds one answer, or failure, for each key. The zero value is ready to use.
type Cache[V any] struct {
	mu      sync.Mutex
	entries map[string]*entry[V]
}

type entry[V any] struct {
	turn    chan struct{}
	fetched bool
	value   V
	err     error
}

// Get fetches a key once, however many ask at the same time. A fetch that ends
// with its caller's context is not remembered.
func (c *Cache[V]) Get(ctx context.Context, key string, fetch func(context.Context) (V, error)) (V, error) {
	e := c.entry(key)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
	if !e.fetched {
		e.value, e.err = fetch(ctx)
		e.fetched = e.err == nil || ctx.Err() == nil
	}
	return e.value, e.err
}

// Forget makes the next Get of a key fetch again.
func (c *Cache[V]) Forget(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

func (c *Cache[V]) entry(key string) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]*entry[V]{}
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry[V]{turn: make(chan struct{}, 1)}
	}
	return c.entries[key]
}
