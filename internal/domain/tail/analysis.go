// Package tail estimates what an elastic cluster pays for nearly empty nodes, and what each remedy would save.
package tail

import (
	"context"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

// The defaults of Setup.
const (
	DefaultIdleSeconds         = 600
	DefaultMoveSeconds         = 300
	DefaultMaxAddedWaitSeconds = 300
)

// Setup is today's cluster, and what to try on it.
type Setup struct {
	Node Node
	// Partitions narrows the export. Their jobs are replayed as one pool.
	Partitions []string
	// FixedNodes run all the time. They are paid for anyway, and are left out of every bill.
	FixedNodes               int
	IdleSeconds, BootSeconds int64
	// MoveSeconds is what a job loses each time consolidation moves it.
	MoveSeconds int64
	// MaxAddedWaitSeconds bounds what the recommendation adds to the mean wait.
	MaxAddedWaitSeconds int64
	Candidates          Candidates
}

// Candidates are the values to replay. A nil list gets defaults, and an empty one leaves its remedy out.
type Candidates struct {
	TimeLimits  []time.Duration
	Nodes       []Node
	IdleSeconds []int64
}

// Analysis holds estimates only.
type Analysis struct {
	Counts
	Observed
	Setup   Setup
	Skipped map[sacct.SkipReason]sacct.Skip
	// From and To are the first start and the last end.
	From, To time.Time
	// Options starts with the replay of today's set-up.
	Options        []Option
	Recommendation Recommendation
	// Notes say what limits these particular estimates.
	Notes []string
}

// Analyze measures the export and replays it under each remedy.
func Analyze(ctx context.Context, export *sacct.Export, setup Setup) (*Analysis, error) {
	w, err := newWorkload(export, setup)
	if err != nil {
		return nil, err
	}
	observed := observe(w, setup)
	a := &Analysis{
		Counts: w.Counts, Observed: observed, Setup: setup, Skipped: export.Skipped,
		From: time.Unix(w.first, 0).UTC(), To: time.Unix(w.last, 0).UTC(),
	}
	s := &search{workload: w, setup: setup, outcomes: map[layout]*outcome{}, stopped: ctx.Err}
	s.calibrate(observed.BilledNodeHours)
	chosen := s.run()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a.Options, a.Recommendation = s.options, s.recommend(chosen)
	a.Notes = s.notes(a)
	return a, nil
}
