package awscloud

import (
	"context"
	"sync"
	"time"
)

// errorLifetime lets the objects of a run share one failed read, without making the failure last.
const errorLifetime = 5 * time.Second

// memo runs each read once, however many goroutines ask. The zero value is ready to use.
type memo[K comparable, V any] struct {
	// aliases, if set, gives the other keys under which a value is found.
	aliases func(V) []K

	mu      sync.Mutex
	entries map[K]*reading[V]
	// writes counts the calls of forget, to tell a read that overlapped one.
	writes int
}

type reading[V any] struct {
	done  chan struct{}
	value V
	err   error
	// expires is set on a failure.
	expires time.Time
	// abandoned is set if the reader's own timeout or interrupt ended the read, which says nothing to others.
	abandoned bool
}

func (m *memo[K, V]) get(ctx context.Context, key K, fetch func() (V, error)) (V, error) {
	for {
		entry, writes, first := m.join(key)
		if first {
			value, err := fetch()
			m.finish(ctx, entry, writes, value, err)
			return value, err
		}
		select {
		case <-entry.done:
			if !entry.abandoned {
				return entry.value, entry.err
			}
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		}
	}
}

func (m *memo[K, V]) join(key K) (entry *reading[V], writes int, first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if entry = m.entries[key]; entry != nil && !entry.abandoned && (entry.err == nil || time.Now().Before(entry.expires)) {
		return entry, m.writes, false
	}
	if m.entries == nil {
		m.entries = map[K]*reading[V]{}
	}
	m.entries[key] = &reading[V]{done: make(chan struct{})}
	return m.entries[key], m.writes, true
}

func (m *memo[K, V]) finish(ctx context.Context, entry *reading[V], writes int, value V, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer close(entry.done)
	if entry.value, entry.err = value, err; err != nil {
		entry.expires, entry.abandoned = time.Now().Add(errorLifetime), ctx.Err() != nil
		return
	}
	if m.aliases == nil || writes != m.writes {
		return
	}
	for _, alias := range m.aliases(value) {
		if m.entries[alias] == nil {
			m.entries[alias] = entry
		}
	}
}

func (m *memo[K, V]) forget(keys ...K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writes++
	for _, key := range keys {
		delete(m.entries, key)
	}
}
