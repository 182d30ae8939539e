// Package sandbox is a cloud on loopback. It speaks the wire protocols of the
// APIs that the provider uses, so the real SDK clients run against it unchanged.
//
// It is written from the vendors' documents and shares no code or data with the
// provider, or it would agree with the provider's mistakes.
package sandbox

import (
	"cmp"
	"context"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// Options configure a sandbox. The zero value is fine.
type Options struct {
	// Address is a loopback IP address and port. The default is any free port.
	Address string
	// Now is where the clock starts. The default is the real time.
	Now time.Time
}

// Sandbox is a running cloud with a ready-made account.
type Sandbox struct {
	*sim.Core

	// URL serves the AWS APIs and the control API, and below azuresim.Path and cyclesim.Path the others.
	URL        string
	AWS        *awssim.Account
	Azure      *azuresim.Subscription
	CycleCloud *cyclesim.Server
}

// Start runs a sandbox until Close.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	s := &Sandbox{Core: sim.New()}
	if !options.Now.IsZero() {
		s.Clock.Set(options.Now)
	}
	s.Azure = azuresim.New(s.Core)
	s.CycleCloud = cyclesim.New(s.Core, s.Azure)
	s.AWS = awssim.New(s.Core)

	var err error
	if s.URL, err = s.Listen(ctx, cmp.Or(options.Address, sim.AnyPort), nil); err != nil {
		return nil, err
	}
	return s, nil
}
