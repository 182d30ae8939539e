package sim_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// counter is a service whose POST adds one.
type counter struct {
	*sim.Core
	url    string
	writes atomic.Int32
}

func (c *counter) Accept(r *http.Request, _ []byte) *sim.Call {
	write := r.Method == http.MethodPost
	return &sim.Call{
		Service: "counter", Operation: r.Method, Write: write,
		Serve: func() sim.Reply {
			if write {
				c.writes.Add(1)
			}
			return sim.Reply{Status: http.StatusOK, Body: []byte(`{"ok":true}`)}
		},
		Refuse: func(kind sim.FaultKind) sim.Reply {
			return sim.Reply{Status: http.StatusTeapot, ErrorCode: string(kind)}
		},
	}
}

func start(t *testing.T) *counter {
	t.Helper()
	c := &counter{Core: sim.New()}
	c.Add(c)
	var err error
	if c.url, err = c.Listen(t.Context(), sim.AnyPort, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// send returns status 0 if no reply came.
func (c *counter) send(ctx context.Context, method, path, body string) sim.Reply {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return sim.Reply{}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return sim.Reply{Status: resp.StatusCode, Header: resp.Header, Body: text}
}

func TestFaultKinds(t *testing.T) {
	for _, kind := range sim.FaultKinds() {
		t.Run(string(kind), func(t *testing.T) {
			c := start(t)
			c.Faults.Inject(sim.Fault{Kind: kind})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if kind == sim.Hang {
				go func() {
					for len(c.Log.All()) == 0 {
						time.Sleep(time.Millisecond)
					}
					cancel()
				}()
			}
			if reply := c.send(ctx, http.MethodPost, "/", ""); reply.Status == http.StatusOK && json.Valid(reply.Body) {
				t.Errorf("the call succeeded: %s", reply.Body)
			}
			takesEffect := kind == sim.LostReply || kind == sim.MalformedReply
			entry := c.Log.All()[0]
			if (c.writes.Load() == 1) != takesEffect || entry.Succeeded != takesEffect || entry.Fault != kind {
				t.Errorf("%d writes, logged as %+v", c.writes.Load(), entry)
			}
			if reply := c.send(t.Context(), http.MethodPost, "/", ""); reply.Status != http.StatusOK {
				t.Errorf("the next call got status %d", reply.Status)
			}
		})
	}
}

func TestFaultSelection(t *testing.T) {
	for name, tc := range map[string]struct {
		fault sim.Fault
		want  []int
	}{
		"third call":    {sim.Fault{Nth: 3}, []int{2}},
		"twice":         {sim.Fault{Nth: 2, Times: 2}, []int{1, 2}},
		"operation":     {sim.Fault{Operation: "GET", Times: sim.Always}, []int{0, 2}},
		"second write":  {sim.Fault{WritesOnly: true, Nth: 2}, []int{3}},
		"other service": {sim.Fault{Service: "other"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			tc.fault.Kind = sim.Throttle
			c.Faults.Inject(tc.fault)
			var failed []int
			for i, method := range []string{"GET", "POST", "GET", "POST"} {
				if c.send(t.Context(), method, "/", "").Status != http.StatusOK {
					failed = append(failed, i)
				}
			}
			if !slices.Equal(failed, tc.want) || c.Faults.Fired() != len(tc.want) {
				t.Errorf("calls %v failed, want %v", failed, tc.want)
			}
		})
	}
}

func TestRepliesCarryTheClock(t *testing.T) {
	c := start(t)
	c.send(t.Context(), http.MethodPost, "/_sandbox/clock", `{"set": "2031-03-01T00:00:00Z"}`)
	c.OnRequest(func(sim.Request) { c.Clock.Advance(48 * time.Hour) })
	if date := c.send(t.Context(), http.MethodGet, "/", "").Header.Get("Date"); !strings.Contains(date, "03 Mar 2031") {
		t.Errorf("Date = %q", date)
	}
}

func TestControlAPI(t *testing.T) {
	c := start(t)
	c.Behaviours.Define("a", "does a")
	c.Behaviours.Define("b", "does b")
	for _, tc := range []struct {
		path, body string
		want       int
	}{
		{"behaviours", `{"preset": "all-on", "set": {"b": false}}`, 200},
		{"behaviours", `{"preset": "all-off", "set": {"c": true}}`, 400},
		{"behaviours", `{"preset": "some"}`, 400},
		{"faults", `{"kind": "throttle", "operaton": "GET"}`, 400},
		{"faults", `{"kind": "fire"}`, 400},
		{"clock", `{}`, 400},
		{"clock", `{"advance": "3d"}`, 400},
	} {
		if reply := c.send(t.Context(), http.MethodPost, sim.ControlPrefix+tc.path, tc.body); reply.Status != tc.want {
			t.Errorf("%s %s: status %d, want %d: %s", tc.path, tc.body, reply.Status, tc.want, reply.Body)
		}
	}
	if !c.Behaviours.On("a") || c.Behaviours.On("b") {
		t.Errorf("switches = %+v", c.Behaviours.All())
	}
	if logged := c.Log.All(); len(logged) != 0 {
		t.Errorf("control requests were logged: %+v", logged)
	}
}
