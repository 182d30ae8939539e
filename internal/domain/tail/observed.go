package tail

import (
	"math"
	"slices"
)

// Observed is what follows from where and when the jobs really ran.
type Observed struct {
	// BusyNodeHours counts every node. Billed and floor leave out the fixed ones.
	BusyNodeHours, BilledNodeHours, FloorNodeHours float64
	Billed, Needed                                 Series
	// PeakNodes is the most elastic nodes that billed at once.
	PeakNodes int
}

func observe(w *workload, setup Setup) Observed {
	var observed Observed
	w.eachNodeSpan(0, 0, func(_ int32, from, to int64) { observed.BusyNodeHours += float64(to-from) / secondsPerHour })
	billed := newMeter(w, setup)
	var starts, ends []int64
	w.eachNodeSpan(setup.BootSeconds, setup.IdleSeconds, func(node int32, from, to int64) {
		if !w.fixed[node] {
			billed.add(from, to, 1)
			starts, ends = append(starts, from), append(ends, to)
		}
	})
	observed.PeakNodes = mostAtOnce(starts, ends)
	floor := packingFloor(w, setup)
	observed.BilledNodeHours, observed.Billed = billed.hours(), billed.series
	observed.FloorNodeHours, observed.Needed = floor.hours(), floor.series
	return observed
}

func mostAtOnce(starts, ends []int64) int {
	slices.Sort(starts)
	slices.Sort(ends)
	most, ended := 0, 0
	for i, start := range starts {
		for ended <= i && ends[ended] <= start {
			ended++
		}
		most = max(most, i+1-ended)
	}
	return most
}

// eachNodeSpan widens every job by the given seconds and joins those that touch on one node.
func (w *workload) eachNodeSpan(before, after int64, visit func(node int32, from, to int64)) {
	type span struct {
		from, to int64
		open     bool
	}
	spans := make([]span, len(w.fixed))
	for i := range w.jobs {
		j := &w.jobs[i]
		from, to := j.start-before, j.start+j.duration+after
		for _, node := range j.nodes {
			current := &spans[node]
			if current.open && from <= current.to {
				current.to = max(current.to, to)
				continue
			}
			if current.open {
				visit(node, current.from, current.to)
			}
			*current = span{from, to, true}
		}
	}
	for node, last := range spans {
		if last.open {
			visit(int32(node), last.from, last.to)
		}
	}
}

// packingFloor never asks for more nodes than were busy, which oversubscribed or larger nodes would otherwise cause.
func packingFloor(w *workload, setup Setup) *meter {
	var (
		floor    = newMeter(w, setup)
		capacity = setup.Node.capacity()
		jobsOn   = make([]int32, len(w.fixed))
		held     demand
		ends     agenda[*job]
		busy     int
		now      = w.first
	)
	change := func(at int64, j *job, sign int) {
		floor.add(now, at, float64(max(0, min(held.nodesNeeded(capacity), busy)-setup.FixedNodes)))
		now = at
		held.add(j.need, sign*len(j.nodes))
		for _, node := range j.nodes {
			before := jobsOn[node]
			if jobsOn[node] += int32(sign); before == 0 || jobsOn[node] == 0 {
				busy += sign
			}
		}
	}
	endUntil := func(t int64) {
		for ends.dueBy(t) {
			at, ended := ends.pop()
			change(at, ended, -1)
		}
	}
	for i := range w.jobs {
		j := &w.jobs[i]
		endUntil(j.start)
		change(j.start, j, 1)
		ends.push(j.start+j.duration, j)
	}
	endUntil(math.MaxInt64)
	return floor
}
