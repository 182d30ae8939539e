// Package tail estimates what an elastic cluster pays for nearly empty nodes, and what each remedy would save.
package tail

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

// The defaults of Setup.
const (
	DefaultIdleSeconds         = 600
	DefaultMoveSeconds         = 300
	DefaultMaxAddedWaitSeconds = 300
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

// search tries each remedy alone, and then stacks those that pay.
type search struct {
	workload *workload
	setup    Setup
	today    layout
	outcomes map[layout]*outcome
	options  []Option
	stopped  func() error
}

// replayAll runs the replays that are still missing, side by side.
func (s *search) replayAll(layouts ...layout) {
	var replays errgroup.Group
	replays.SetLimit(runtime.GOMAXPROCS(0))
	for _, l := range layouts {
		if s.outcomes[l] != nil {
			continue
		}
		result, jobs := new(outcome), s.workload
		if s.stopped() != nil {
			jobs = &workload{} // The result is thrown away.
		}
		s.outcomes[l] = result
		replays.Go(func() error {
			*result = replayJobs(jobs, s.setup, l)
			return nil
		})
	}
	_ = replays.Wait() // A replay cannot fail.
}

func (s *search) replay(l layout) *outcome {
	s.replayAll(l)
	return s.outcomes[l]
}

func (s *search) bill(l layout) float64 { return s.replay(l).bill.hours() }

// calibrate settles whether today's cluster already fills its fixed nodes first, by which replay is nearer the record.
func (s *search) calibrate(billed float64) {
	s.today = layout{idleSeconds: s.setup.IdleSeconds}
	if s.setup.FixedNodes > 0 {
		weighted := s.today.fillingFixedFirst()
		s.replayAll(s.today, weighted)
		if math.Abs(s.bill(weighted)-billed) < math.Abs(s.bill(s.today)-billed) {
			s.today = weighted
		}
	}
}

// run fills options, and returns the layout to recommend.
func (s *search) run() layout {
	candidates := s.candidates()
	withSplit := func(l *layout, limit time.Duration) { l.split = limit }
	withSmall := func(l *layout, size Node) { l.small = size }
	withIdle := func(l *layout, seconds int64) { l.idleSeconds = seconds }

	classes, sooner := vary(s.today, candidates.TimeLimits, withSplit), vary(s.today, candidates.IdleSeconds, withIdle)
	s.replayAll(slices.Concat([]layout{s.today.consolidating(), s.today}, classes, sooner)...)
	bestSplit := s.today
	if len(classes) > 0 {
		bestSplit = slices.MinFunc(classes, s.byBill)
	}
	smaller := vary(bestSplit, candidates.Nodes, withSmall)
	chosen := s.improve(s.today, slices.Concat(classes, smaller))

	s.list(RemedyToday, s.today)
	s.list(RemedyRuntimeClasses, classes...)
	s.list(RemedySmallerNodes, smaller...)
	if s.setup.FixedNodes > 0 {
		s.list(RemedyFixedFirst, s.today.fillingFixedFirst())
		chosen = s.improve(chosen, []layout{chosen.fillingFixedFirst()})
	}
	s.list(RemedyShorterIdle, sooner...)
	s.list(RemedyConsolidation, s.today.consolidating())

	chosen = s.improve(chosen, vary(chosen, candidates.IdleSeconds, withIdle))
	for _, stacked := range []layout{chosen, chosen.consolidating()} {
		if s.optionFor(stacked) == nil {
			s.list(RemedyCombined, stacked)
		}
	}
	s.optionFor(chosen).Recommended = true
	return chosen
}

// vary makes one layout for each distinct value.
func vary[T any](base layout, values []T, set func(*layout, T)) []layout {
	var layouts []layout
	for _, value := range values {
		if set(&base, value); !slices.Contains(layouts, base) {
			layouts = append(layouts, base)
		}
	}
	return layouts
}

func (l layout) consolidating() layout {
	l.consolidate = true
	return l
}

func (l layout) fillingFixedFirst() layout {
	l.fixedFirst = true
	return l
}

func (s *search) byBill(a, b layout) int { return cmp.Compare(s.bill(a), s.bill(b)) }

// improve returns the cheapest alternative that is worth the change and within the limit on waiting, else current.
func (s *search) improve(current layout, alternatives []layout) layout {
	s.replayAll(alternatives...)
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
