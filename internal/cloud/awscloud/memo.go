package awscloud

import (
	"sync"
	"time"
)

// errorLifetime lets the objects of a run share one failed read, without making the failure last.
const errorLifetime = 5 * time.Second

// memo runs each read once, however many goroutines ask. The zero value is ready to use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*lazy[V]
}

func (m *memo[K, V]) get(key K, fetch func() (V, error)) (V, error) {
	entry := m.entry(key)
	return entry.get(func() (V, error) {
		value, err := fetch()
		if err != nil {
			time.AfterFunc(errorLifetime, func() { m.forget(key) })
		}
		return value, err
	})
}

// alias makes a value that was read under one key available under another.
func (m *memo[K, V]) alias(key K, value V) {
	entry := &lazy[V]{value: value}
	entry.once.Do(func() {})
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[key] == nil {
		m.entries[key] = entry
	}
}

func (m *memo[K, V]) entry(key K) *lazy[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*lazy[V]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &lazy[V]{}
	}
	return m.entries[key]
}

func (m *memo[K, V]) forget(keys ...K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		delete(m.entries, key)
	}
}
