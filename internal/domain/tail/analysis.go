// Package tail estimates what an elastic cluster pays for nearly empty nodes, and what each remedy would save.
package tail

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

// The defaults of Setup.
const (
	DefaultIdleSeconds         = 600
	DefaultMoveSeconds         = 300
	DefaultMaxAddedWaitSeconds = 60
)

// worthwhileSaving is the share of today's bill that a remedy must save to be recommended.
const worthwhileSaving = 0.01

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
	s := &search{workload: w, setup: setup, outcomes: map[layout]outcome{}, stopped: ctx.Err}
	s.calibrate(observed.BilledNodeHours)
	chosen := s.run()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a.Options, a.Recommendation = s.options, s.recommend(chosen)
	a.Notes = s.notes(a)
	return a, nil
}

// search tries each remedy alone, and then stacks those that pay.
type search struct {
	workload *workload
	setup    Setup
	today    layout
	outcomes map[layout]outcome
	options  []Option
	stopped  func() error
}

func (s *search) replay(l layout) outcome {
	if _, done := s.outcomes[l]; !done {
		jobs := s.workload
		if s.stopped() != nil {
			jobs = &workload{} // The result is thrown away.
		}
		s.outcomes[l] = replayJobs(jobs, s.setup, l)
	}
	return s.outcomes[l]
}

func (s *search) bill(l layout) float64 { return s.replay(l).bill.hours() }

// calibrate settles whether today's cluster already fills its fixed nodes first, by which replay is nearer the record.
func (s *search) calibrate(billed float64) {
	s.today = layout{idleSeconds: s.setup.IdleSeconds}
	if s.setup.FixedNodes > 0 {
		weighted := s.today
		weighted.fixedFirst = true
		if math.Abs(s.bill(weighted)-billed) < math.Abs(s.bill(s.today)-billed) {
			s.today = weighted
		}
	}
}

// run fills options, and returns the layout to recommend.
func (s *search) run() layout {
	candidates := s.candidates()
	s.try(RemedyToday, s.today)

	var classes, smaller, sooner []layout
	for _, limit := range candidates.TimeLimits {
		classes = append(classes, s.try(RemedyRuntimeClasses, s.today.with(func(l *layout) { l.split = limit })))
	}
	bestSplit := s.today
	if len(classes) > 0 {
		bestSplit = slices.MinFunc(classes, s.byBill)
	}
	for _, size := range candidates.Nodes {
		smaller = append(smaller, s.try(RemedySmallerNodes, bestSplit.with(func(l *layout) { l.small = size })))
	}
	chosen := s.improve(s.today, slices.Concat(classes, smaller))

	if s.setup.FixedNodes > 0 {
		fixedFirst := func(l *layout) { l.fixedFirst = true }
		s.try(RemedyFixedFirst, s.today.with(fixedFirst))
		chosen = s.improve(chosen, []layout{chosen.with(fixedFirst)})
	}
	for _, seconds := range candidates.IdleSeconds {
		idle := func(l *layout) { l.idleSeconds = seconds }
		s.try(RemedyShorterIdle, s.today.with(idle))
		sooner = append(sooner, chosen.with(idle))
	}
	chosen = s.improve(chosen, sooner)

	s.try(RemedyConsolidation, s.today.with(consolidating))
	for _, stacked := range []layout{chosen, chosen.with(consolidating)} {
		if s.optionFor(stacked) == nil {
			s.try(RemedyCombined, stacked)
		}
	}
	s.optionFor(chosen).Recommended = true
	return chosen
}

func consolidating(l *layout) { l.consolidate = true }

func (l layout) with(change func(*layout)) layout {
	change(&l)
	return l
}

func (s *search) byBill(a, b layout) int { return cmp.Compare(s.bill(a), s.bill(b)) }

// improve returns the cheapest alternative that is worth the change and within the limit on waiting, else current.
func (s *search) improve(current layout, alternatives []layout) layout {
	best := current
	for _, l := range alternatives {
		if s.worthwhile(current, l) && s.byBill(l, best) < 0 && s.addedWait(l) <= float64(s.setup.MaxAddedWaitSeconds) {
			best = l
		}
	}
	return best
}

func (s *search) worthwhile(from, to layout) bool {
	return s.bill(from)-s.bill(to) > worthwhileSaving*s.bill(s.today)
}

func (s *search) addedWait(l layout) float64 {
	return float64(s.replay(l).waitSeconds-s.replay(s.today).waitSeconds) / float64(s.workload.Ran)
}

func (s *search) candidates() Candidates {
	c := s.setup.Candidates
	if c.TimeLimits == nil {
		c.TimeLimits = s.workload.splits()
	}
	if c.Nodes == nil {
		c.Nodes = smallerNodes(s.setup.Node)
	}
	if c.IdleSeconds == nil {
		c.IdleSeconds = slices.DeleteFunc([]int64{300, 60}, func(seconds int64) bool { return seconds >= s.setup.IdleSeconds })
	}
	return c
}
