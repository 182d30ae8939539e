package tail

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Observed is what follows from where and when the jobs really ran.
type Observed struct {
	// BusyNodeHours counts every node. Billed and floor leave out the fixed ones.
	BusyNodeHours, BilledNodeHours, FloorNodeHours float64
	Billed, Needed                                 Series
}

func observe(w *workload, setup Setup) Observed {
	var observed Observed
	busySeconds := make([]int64, len(w.nodeNames))
	w.eachNodeSpan(0, 0, func(node int32, from, to int64) {
		if busySeconds[node] == 0 {
			w.Nodes++
		}
		busySeconds[node] += max(1, to-from)
		observed.BusyNodeHours += float64(to-from) / secondsPerHour
	})

	fixed := fixedNodes(w.nodeNames, busySeconds, setup.FixedNodes)
	billed := newMeter(w, setup)
	w.eachNodeSpan(setup.BootSeconds, setup.IdleSeconds, func(node int32, from, to int64) {
		if !fixed[node] {
			billed.add(from, to, 1)
		}
	})
	floor := packingFloor(w, setup)
	observed.BilledNodeHours, observed.Billed = billed.hours(), billed.series
	observed.FloorNodeHours, observed.Needed = floor.hours(), floor.series
	return observed
}

// eachNodeSpan widens every job by the given seconds and joins those that touch on one node.
func (w *workload) eachNodeSpan(before, after int64, visit func(node int32, from, to int64)) {
	type span struct {
		from, to int64
		open     bool
	}
	spans := make([]span, len(w.nodeNames))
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

// fixedNodes guesses which nodes are the fixed ones, which an export does not say:
// ParallelCluster's static nodes by their names, and then the busiest.
func fixedNodes(names []string, busySeconds []int64, count int) []bool {
	rank := func(node int) int64 {
		if busySeconds[node] > 0 && strings.Contains(names[node], "-st-") {
			return math.MaxInt64
		}
		return busySeconds[node]
	}
	order := make([]int, len(names))
	for node := range order {
		order[node] = node
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	fixed := make([]bool, len(names))
	for _, node := range order[:min(count, len(order))] {
		fixed[node] = true
	}
	return fixed
}

// packingFloor never asks for more nodes than were busy, which oversubscribed or larger nodes would otherwise cause.
func packingFloor(w *workload, setup Setup) *meter {
	var (
		floor    = newMeter(w, setup)
		capacity = setup.Node.capacity()
		jobsOn   = make([]int32, len(w.nodeNames))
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
