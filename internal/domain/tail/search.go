package tail

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// worthwhileSaving is the share of today's bill that a remedy must save to be recommended.
const worthwhileSaving = 0.01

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
	classes := vary(s.today, candidates.TimeLimits, func(l *layout, limit time.Duration) { l.split = limit })
	sooner := vary(s.today, candidates.IdleSeconds, func(l *layout, seconds int64) { l.idleSeconds = seconds })
	s.replayAll(slices.Concat([]layout{s.today.consolidating(), s.today}, classes, sooner)...)

	bestSplit := s.today
	if len(classes) > 0 {
		bestSplit = slices.MinFunc(classes, s.byBill)
	}
	smaller := vary(bestSplit, candidates.Nodes, func(l *layout, size Node) { l.small = size })
	s.replayAll(smaller...)
	if s.setup.Candidates.Nodes == nil { // A size that nobody asked about and no job fits is only clutter.
		smaller = slices.DeleteFunc(smaller, func(l layout) bool { return s.option(RemedySmallerNodes, l).SmallNodeHours == 0 })
	}
	var fixedFirst []layout
	if s.setup.FixedNodes > 0 {
		fixedFirst = []layout{s.today.fillingFixedFirst()}
	}

	s.list(RemedyToday, s.today)
	s.list(RemedyRuntimeClasses, classes...)
	s.list(RemedySmallerNodes, smaller...)
	s.list(RemedyFixedFirst, fixedFirst...)
	s.list(RemedyShorterIdle, sooner...)
	s.list(RemedyConsolidation, s.today.consolidating())

	chosen := s.stack(slices.Concat(classes, smaller), fixedFirst, sooner)
	for _, stacked := range []layout{chosen, chosen.consolidating()} {
		if s.optionFor(stacked) == nil {
			s.list(RemedyCombined, stacked)
		}
	}
	s.optionFor(chosen).Recommended = true
	return chosen
}

// stack takes the best layout of each kind and adds them up, from the largest saving
// down, as long as each still pays beside those before it.
func (s *search) stack(kinds ...[]layout) layout {
	var best []layout
	for _, alternatives := range kinds {
		best = append(best, s.improve(s.today, alternatives...))
	}
	slices.SortStableFunc(best, s.byBill)
	chosen := s.today
	for _, l := range best {
		chosen = s.improve(chosen, chosen.withChanges(s.today, l))
	}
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

func (s *search) byBill(a, b layout) int { return cmp.Compare(s.bill(a), s.bill(b)) }

// improve returns the cheapest alternative that is worth the change and within the limit on waiting, else current.
func (s *search) improve(current layout, alternatives ...layout) layout {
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
