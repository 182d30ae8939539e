package sim

import (
	"encoding/json"
	"slices"
	"sync"
	"time"
)

// Request is one entry of the request log.
type Request struct {
	Time      time.Time       `json:"time"`
	Service   string          `json:"service"`
	Operation string          `json:"operation"`
	Caller    string          `json:"caller,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Write     bool            `json:"write"`
	// Succeeded says that the service carried the call out, even if a fault then spoiled the reply.
	Succeeded bool      `json:"succeeded"`
	Status    int       `json:"status,omitempty"`
	ErrorCode string    `json:"error_code,omitempty"`
	Fault     FaultKind `json:"fault,omitempty"`
}

// Requests is a part of the log, oldest first.
type Requests []Request

// Of keeps the calls of the given operations.
func (rs Requests) Of(operations ...string) Requests {
	return rs.where(func(r Request) bool { return slices.Contains(operations, r.Operation) })
}

// To keeps the calls to one service.
func (rs Requests) To(service string) Requests {
	return rs.where(func(r Request) bool { return r.Service == service })
}

// Writes keeps the calls that tried to change something.
func (rs Requests) Writes() Requests {
	return rs.where(func(r Request) bool { return r.Write })
}

// Operations lists the calls' names in order.
func (rs Requests) Operations() []string {
	var names []string
	for _, r := range rs {
		names = append(names, r.Operation)
	}
	return names
}

func (rs Requests) where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !keep(r) })
}

// Log records every call to a service. Control requests are left out.
type Log struct {
	mu       sync.Mutex
	requests Requests
}

// All returns a copy of the log.
func (l *Log) All() Requests {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append(Requests{}, l.requests...)
}

// Clear empties the log.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = nil
}

func (l *Log) add(r Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, r)
}
