package tail

import (
	"cmp"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
)

// The replay follows the consolidation script with its defaults.
const (
	passSeconds   = int64(slurmpolicy.ConsolidationInterval / time.Second)
	settleSeconds = int64(slurmpolicy.DefaultMinRuntime / time.Second)
)

// askForPass schedules passes only while something changes, so that quiet months cost nothing.
func (r *replay) askForPass() {
	if r.layout.consolidate && r.nextPass == never {
		r.nextPass = (r.now/passSeconds + 1) * passSeconds
	}
}

// consolidate empties the emptiest elastic nodes whose jobs fit on busy or fixed ones.
func (r *replay) consolidate() {
	r.nextPass = never
	type source struct {
		*machine
		load float64
	}
	var sources []source
	for _, p := range r.pools {
		if p.group == groupFixed {
			continue
		}
		// Through the tree, so that the stopped nodes of a past peak cost nothing.
		for m := p.firstFit(room{}, 0); m != nil; m = p.firstFit(room{}, m.index+1) {
			if len(m.runs) == 0 || len(m.runs) > slurmpolicy.DefaultMaxMoves {
				continue
			}
			if load := p.capacity.minus(m.free).shareOf(p.capacity); load <= slurmpolicy.MaxSourceLoad && r.allMovable(m) {
				sources = append(sources, source{m, load})
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.load, b.load) })
	left := slurmpolicy.DefaultMaxMoves
	for _, s := range sources {
		if count := len(s.runs); count <= left && s.receivedMovesAt != r.now && r.empty(s.machine) {
			left -= count
			r.askForPass()
		}
	}
}

func (r *replay) allMovable(m *machine) bool {
	for _, candidate := range m.runs {
		remaining := candidate.job.limit - time.Duration(r.now-candidate.begin)*time.Second
		if len(candidate.machines) > 1 || candidate.moves >= slurmpolicy.DefaultMaxRestarts || remaining < slurmpolicy.DefaultMinRuntime {
			return false
		}
		if r.now-candidate.begin < settleSeconds {
			r.askForPass()
			return false
		}
	}
	return true
}

// empty moves all of a node's jobs or none. The node bills until they have moved, and they end that much later.
func (r *replay) empty(source *machine) bool {
	var targets []*machine
	for _, moving := range source.runs {
		target := findTarget(moving, source)
		if target == nil {
			for i, booked := range targets {
				booked.setFree(booked.free.plus(source.runs[i].job.need))
			}
			return false
		}
		target.setFree(target.free.minus(moving.job.need))
		targets = append(targets, target)
	}
	for i, moving := range source.runs {
		targets[i].runs, targets[i].receivedMovesAt = append(targets[i].runs, moving), r.now
		moving.machines[0] = targets[i]
		moving.begin, moving.end = r.now+r.setup.MoveSeconds, moving.end+r.setup.MoveSeconds
		moving.moves++
		r.moves++
		r.waitSeconds += r.setup.MoveSeconds
	}
	source.runs = source.runs[:0]
	r.stop(source, r.now+r.setup.MoveSeconds)
	return true
}

func findTarget(moving *run, source *machine) *machine {
	for _, p := range moving.class.all {
		for m := p.firstFit(moving.job.need, 0); m != nil; m = p.firstFit(moving.job.need, m.index+1) {
			if m != source && (len(m.runs) > 0 || m.isFixed()) {
				return m
			}
		}
	}
	return nil
}
