package sim

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault. Only LostReply and MalformedReply let the call take effect.
const (
	NoFault        FaultKind = ""
	Throttle       FaultKind = "throttle"
	ServerError    FaultKind = "server-error"
	Conflict       FaultKind = "conflict"
	AccessDenied   FaultKind = "access-denied"
	LostReply      FaultKind = "lost-reply"
	MalformedReply FaultKind = "malformed-reply"
	Hang           FaultKind = "hang" // until the client goes away
)

// FaultKinds lists every kind that can be injected.
func FaultKinds() []FaultKind {
	return []FaultKind{Throttle, ServerError, Conflict, AccessDenied, LostReply, MalformedReply, Hang}
}

// Always, as a Fault's Times, keeps it in force until the faults are cleared.
const Always = -1

// A Fault says which calls fail, and how.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Service, Operation and WritesOnly choose the calls that count. Left empty, all do.
	Service    string `json:"service,omitempty"`
	Operation  string `json:"operation,omitempty"`
	WritesOnly bool   `json:"writes_only,omitempty"`
	// Nth is the first such call from now that fails. Both 0 and 1 mean the next.
	Nth int `json:"nth,omitempty"`
	// Times is how many fail from there on. Both 0 and 1 mean once.
	Times int `json:"times,omitempty"`
}

func (f Fault) validate() error {
	if !slices.Contains(FaultKinds(), f.Kind) {
		return fmt.Errorf("unknown fault kind %q: use one of %q", f.Kind, FaultKinds())
	}
	if f.Nth < 0 || f.Times < Always {
		return errors.New("nth must not be negative, and times must be a count or -1 for always")
	}
	return nil
}

func (f Fault) matches(call *Call) bool {
	return (f.Service == "" || f.Service == call.Service) &&
		(f.Operation == "" || f.Operation == call.Operation) &&
		(!f.WritesOnly || call.Write)
}

type armedFault struct {
	Fault
	seen, fired int
}

func (a *armedFault) due() bool {
	return a.seen >= a.Nth && (a.Times == Always || a.fired < max(a.Times, 1))
}

// Faults holds the injected faults. Where several are due, the oldest fires.
type Faults struct {
	mu    sync.Mutex
	armed []*armedFault
}

// Inject arms a fault. It panics on an invalid one, which is a mistake in a test.
func (fs *Faults) Inject(f Fault) {
	if err := f.validate(); err != nil {
		panic(err)
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.armed = append(fs.armed, &armedFault{Fault: f})
}

// Fired counts the calls that were failed since the last Clear.
func (fs *Faults) Fired() int {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	total := 0
	for _, a := range fs.armed {
		total += a.fired
	}
	return total
}

// Clear removes every fault.
func (fs *Faults) Clear() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.armed = nil
}

func (fs *Faults) next(call *Call) FaultKind {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	kind := NoFault
	for _, a := range fs.armed {
		if !a.matches(call) {
			continue
		}
		a.seen++
		if kind == NoFault && a.due() {
			a.fired++
			kind = a.Kind
		}
	}
	return kind
}
