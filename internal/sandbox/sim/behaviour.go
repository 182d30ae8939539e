package sim

import (
	"fmt"
	"slices"
	"sync"
)

// A Behaviour names a point on which the vendor's documents are silent. The
// sandbox can play it either way. Each starts switched off.
type Behaviour string

// A Preset sets every switch at once.
type Preset string

// The presets.
const (
	AllOff Preset = "all-off"
	AllOn  Preset = "all-on"
)

// Presets lists the presets, for tests that must pass under each.
func Presets() []Preset { return []Preset{AllOff, AllOn} }

// A Switch is a behaviour, what it does when on, and its position.
type Switch struct {
	Name   Behaviour `json:"name"`
	WhenOn string    `json:"when_on"`
	On     bool      `json:"on"`
}

// Behaviours holds the switches of all services.
type Behaviours struct {
	mu       sync.Mutex
	switches []Switch
}

// Define adds a switch. A service calls it when it is set up.
func (b *Behaviours) Define(name Behaviour, whenOn string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.switches = append(b.switches, Switch{Name: name, WhenOn: whenOn})
}

// On reports a switch's position. It panics on a name that was never defined.
func (b *Behaviours) On(name Behaviour) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mustFind(name).On
}

// Set moves a switch. It panics on a name that was never defined.
func (b *Behaviours) Set(name Behaviour, on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mustFind(name).On = on
}

// Use moves every switch.
func (b *Behaviours) Use(preset Preset) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.switches {
		b.switches[i].On = preset == AllOn
	}
}

// All lists the switches in the order of their definition.
func (b *Behaviours) All() []Switch {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]Switch{}, b.switches...)
}

// Apply takes a user's choices: an optional preset, then single switches.
// It changes nothing if any name is unknown.
func (b *Behaviours) Apply(preset Preset, positions map[Behaviour]bool) error {
	if preset != "" && !slices.Contains(Presets(), preset) {
		return fmt.Errorf("unknown preset %q: use one of %q", preset, Presets())
	}
	var known []Behaviour
	for _, s := range b.All() {
		known = append(known, s.Name)
	}
	for name := range positions {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown behaviour %q: use one of %q", name, known)
		}
	}
	if preset != "" {
		b.Use(preset)
	}
	for name, on := range positions {
		b.Set(name, on)
	}
	return nil
}

func (b *Behaviours) mustFind(name Behaviour) *Switch {
	for i := range b.switches {
		if b.switches[i].Name == name {
			return &b.switches[i]
		}
	}
	panic(fmt.Sprintf("sandbox behaviour %q is not defined", name))
}
