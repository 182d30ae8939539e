package tail

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
)

// worthwhileSaving is the share of today's bill that a remedy must save to be recommended.
const worthwhileSaving = 0.01

// search tries each remedy alone, and then stacks those that pay.
type search struct {
	workload *workload
	setup    Setup
	observed Observed
	// today is the layout whose replay is nearest to the recorded bill.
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
			*result = replayJobs(jobs, s.setup, s.observed.PeakNodes, l)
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

// tidy is today's layout with the settings that every recommended queue has: it packs jobs, on fixed nodes first.
func (s *search) tidy() layout {
	l := s.today.packing()
	l.fixedFirst = s.setup.FixedNodes > 0
	return l
}

// run fills options, and returns the best layout.
func (s *search) run() layout {
	candidates, tidy := s.candidates(), s.tidy()
	classes := vary(tidy, candidates.TimeLimits, func(l *layout, limit time.Duration) { l.split = limit })
	sooner := vary(s.today, candidates.IdleSeconds, func(l *layout, seconds int64) { l.idleSeconds = seconds })
	var pack, fixedFirst []layout
	if s.today.placement != packed {
		pack = []layout{s.today.packing()}
	}
	if tidy.fixedFirst {
		fixedFirst = []layout{s.today.fillingFixedFirst()}
	}
	s.replayAll(slices.Concat([]layout{tidy.consolidating(), tidy}, pack, fixedFirst, classes, sooner)...)

	bestSplit := tidy
	if len(classes) > 0 {
		bestSplit = slices.MinFunc(classes, s.byBill)
	}
	smaller := vary(bestSplit, candidates.Nodes, func(l *layout, size Node) { l.small = size })
	s.replayAll(smaller...)
	if s.setup.Candidates.Nodes == nil { // A size that nobody asked about and no job fits is only clutter.
		smaller = slices.DeleteFunc(smaller, func(l layout) bool { return s.option(RemedySmallerNodes, l).SmallNodeHours == 0 })
	}

	s.list(RemedyToday, s.today)
	s.list(RemedyPack, pack...)
	s.list(RemedyRuntimeClasses, classes...)
	s.list(RemedySmallerNodes, smaller...)
	s.list(RemedyFixedFirst, fixedFirst...)
	s.list(RemedyShorterIdle, sooner...)
	s.list(RemedyConsolidation, tidy.consolidating())
	if s.workload.hidesSizes(s.setup.Node) { // A job that only seems to fit a smaller node could not run there.
		smaller = nil
	}
	return s.stack(slices.Concat(classes, smaller), candidates.IdleSeconds)
}

// stack adds the best arrangement of nodes and the best idle time to the tidy layout. Each must pay, and the limit
// on waiting may leave room for only one of them.
func (s *search) stack(arrangements []layout, idleTimes []int64) layout {
	sooner := func(base layout) layout {
		alternatives := vary(base, idleTimes, func(l *layout, seconds int64) { l.idleSeconds = seconds })
		s.replayAll(alternatives...)
		return s.improve(base, alternatives...)
	}
	best := slices.MinFunc([]layout{sooner(s.improve(s.tidy(), arrangements...)), sooner(s.tidy())}, s.byBill)
	// A saving that is only the replay's error is none.
	if s.bill(best) > (1-worthwhileSaving)*s.observed.BilledNodeHours {
		return s.today
	}
	return s.improve(s.today, best)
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
		if s.worthwhile(current, l) && s.byBill(l, best) < 0 && s.fitsPlatform(l) && s.addedWait(l) <= float64(s.setup.MaxAddedWaitSeconds) {
			best = l
		}
	}
	return best
}

// fitsPlatform is false where CycleCloud would need two sizes in one partition, which it cannot have.
func (s *search) fitsPlatform(l layout) bool {
	if s.setup.Platform != slurmpolicy.CycleCloud || l.small == (Node{}) {
		return true
	}
	pools := s.replay(l).pools
	return pools[len(pools)-1].peak == 0 && !s.setup.ownsFixedNodes()
}

func (s *search) worthwhile(from, to layout) bool {
	return s.bill(from)-s.bill(to) > worthwhileSaving*s.observed.BilledNodeHours
}

func (s *search) addedWait(l layout) float64 {
	return float64(s.replay(l).waitSeconds-s.replay(s.today).waitSeconds) / float64(max(1, s.workload.Ran))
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
