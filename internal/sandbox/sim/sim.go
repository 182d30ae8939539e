// Package sim is the part of the sandbox that knows no vendor: a clock, a
// request log, injected faults, behaviour switches and their control API.
// A simulated cloud API plugs in as a Service.
package sim

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const maxBodyBytes = 16 << 20

// A Service speaks one wire protocol.
type Service interface {
	// Accept decodes a request without acting on it. It returns nil for a
	// request that is meant for another service.
	Accept(r *http.Request, body []byte) *Call
}

// A Call is a decoded request that has not been served yet.
type Call struct {
	Service   string
	Operation string
	// Caller is the access key or user name that the request carries.
	Caller string
	// Input goes into the request log.
	Input json.RawMessage
	// Write is true for an operation that can change something.
	Write bool
	// Serve carries the call out.
	Serve func() Reply
	// Refuse words Throttle, ServerError, Conflict or AccessDenied in the service's protocol.
	Refuse func(FaultKind) Reply
}

// A Reply is a service's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// ErrorCode is the service's name for the failure, and empty on success.
	ErrorCode string
}

// Core routes requests to services. It holds no global state, so any number
// can run in one process.
type Core struct {
	Clock      Clock
	Log        Log
	Faults     Faults
	Behaviours Behaviours

	control *http.ServeMux

	mu       sync.Mutex
	services []Service
	hooks    []func(Request)
	stopping chan struct{}
	servers  []*http.Server
}

// New returns a core with no services and no listener.
func New() *Core {
	c := &Core{control: http.NewServeMux(), stopping: make(chan struct{})}
	c.addControlRoutes()
	return c
}

// Add plugs services in. The first that accepts a request serves it.
func (c *Core) Add(services ...Service) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = append(c.services, services...)
}

// OnRequest has hook called before each call is served. No lock is held, so
// the hook may change the sandbox or inject a fault into that very call.
func (c *Core) OnRequest(hook func(Request)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hooks = append(c.hooks, hook)
}

func (c *Core) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.stampDate(w)
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	if strings.HasPrefix(r.URL.Path, ControlPrefix) {
		c.control.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}

	c.mu.Lock()
	services, hooks := slices.Clone(c.services), slices.Clone(c.hooks)
	c.mu.Unlock()

	for _, service := range services {
		if call := service.Accept(r, body); call != nil {
			c.serve(w, r, call, hooks)
			return
		}
	}
	http.Error(w, fmt.Sprintf("the sandbox has no service for %s %q", r.Method, r.URL.Path), http.StatusNotFound)
}

func (c *Core) serve(w http.ResponseWriter, r *http.Request, call *Call, hooks []func(Request)) {
	entry := Request{
		Time:      c.Clock.Now(),
		Service:   call.Service,
		Operation: call.Operation,
		Caller:    call.Caller,
		Input:     call.Input,
		Write:     call.Write,
	}
	for _, hook := range hooks {
		hook(entry)
	}

	var reply Reply
	entry.Fault = c.Faults.next(call)
	switch entry.Fault {
	case Hang:
		c.Log.add(entry)
		select {
		case <-r.Context().Done():
		case <-c.stopping:
		}
		panic(http.ErrAbortHandler)
	case Throttle, ServerError, Conflict, AccessDenied:
		reply = call.Refuse(entry.Fault)
	case NoFault, LostReply, MalformedReply:
		reply = call.Serve()
		entry.Succeeded = reply.ErrorCode == "" && reply.Status < http.StatusBadRequest
	}
	entry.Status, entry.ErrorCode = reply.Status, reply.ErrorCode
	c.Log.add(entry)

	if entry.Fault == LostReply {
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
	if entry.Fault == MalformedReply {
		reply.Body = garble(reply.Body)
	}
	maps.Copy(w.Header(), reply.Header)
	c.stampDate(w) // again, as a hook may have moved the clock
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // a client that has gone needs no reply
}

func (c *Core) stampDate(w http.ResponseWriter) {
	w.Header().Set("Date", c.Clock.Now().Format(http.TimeFormat))
}

// garble returns a body that is neither JSON nor XML.
func garble(body []byte) []byte {
	return slices.Concat(body[:len(body)/2], []byte("<\x00"))
}
