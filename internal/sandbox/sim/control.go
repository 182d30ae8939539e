package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// ControlPrefix starts every path of the control API.
const ControlPrefix = "/_sandbox/"

// None is the input of a control route that takes no body, or the output of one that has nothing to say.
type None struct{}

// Control adds a route to the control API. The path follows ControlPrefix and
// may hold net/http wildcards. Bodies are JSON, and an unknown member is an error.
func Control[In, Out any](c *Core, method, path string, handle func(*http.Request, In) (Out, error)) {
	c.control.HandleFunc(method+" "+ControlPrefix+path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		input, err := io.ReadAll(r.Body)
		if err := cmp.Or(err, DecodeStrictly(input, &in)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, err := handle(r, in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		body, err := json.MarshalIndent(out, "", "  ")
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		c.stampDate(w)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(body, '\n')) // a client that has gone needs no reply
	})
}

// DecodeStrictly lays a control request's body, which may be empty, over target.
func DecodeStrictly[T any](body []byte, target *T) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading the JSON body: %w", err)
	}
	return nil
}

type clockReading struct {
	Now time.Time `json:"now"`
}

type clockChange struct {
	Set     time.Time `json:"set"`
	Advance string    `json:"advance"`
}

type behaviourChange struct {
	Preset Preset             `json:"preset"`
	Set    map[Behaviour]bool `json:"set"`
}

func (c *Core) addControlRoutes() {
	Control(c, http.MethodGet, "clock", func(*http.Request, None) (clockReading, error) {
		return clockReading{c.Clock.Now()}, nil
	})
	Control(c, http.MethodPost, "clock", c.changeClock)

	Control(c, http.MethodPost, "faults", func(_ *http.Request, f Fault) (Fault, error) {
		if err := f.validate(); err != nil {
			return f, err
		}
		c.Faults.Inject(f)
		return f, nil
	})
	Control(c, http.MethodDelete, "faults", func(*http.Request, None) (None, error) {
		c.Faults.Clear()
		return None{}, nil
	})

	Control(c, http.MethodGet, "requests", func(*http.Request, None) (Requests, error) {
		return c.Log.All(), nil
	})
	Control(c, http.MethodDelete, "requests", func(*http.Request, None) (None, error) {
		c.Log.Clear()
		return None{}, nil
	})

	Control(c, http.MethodGet, "behaviours", func(*http.Request, None) ([]Switch, error) {
		return c.Behaviours.All(), nil
	})
	Control(c, http.MethodPost, "behaviours", func(_ *http.Request, change behaviourChange) ([]Switch, error) {
		err := c.Behaviours.Apply(change.Preset, change.Set)
		return c.Behaviours.All(), err
	})
}

func (c *Core) changeClock(_ *http.Request, change clockChange) (clockReading, error) {
	switch {
	case change.Set.IsZero() == (change.Advance == ""):
		return clockReading{}, errors.New(`give either "set", an RFC 3339 time, or "advance", a duration such as "72h"`)
	case change.Advance != "":
		d, err := time.ParseDuration(change.Advance)
		if err != nil {
			return clockReading{}, fmt.Errorf(`"advance" must be a duration such as "72h": %w`, err)
		}
		c.Clock.Advance(d)
	default:
		c.Clock.Set(change.Set)
	}
	return clockReading{c.Clock.Now()}, nil
}
