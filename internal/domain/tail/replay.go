package tail

import (
	"math"
	"slices"
)

// class is where a job may run.
type class struct {
	// elastic pools are in order of weight.
	elastic []*pool
	// all adds the fixed pool, at its place in the order.
	all []*pool
}

// run is a job while it holds nodes.
type run struct {
	job        *job
	class      *class
	machines   []*machine
	begin, end int64
	begun      bool
	moves      int
}

// outcome is what one replay measured.
type outcome struct {
	pools []*pool
	// bill is in hours of a full node, weighted by price.
	bill        *meter
	floor       *meter
	waitSeconds int64
	moves       int
}

// replay runs the jobs on a cluster that can launch any number of nodes. It places a job
// by its time limit and size alone; the job's real duration only tells when it leaves.
type replay struct {
	outcome
	setup       Setup
	layout      layout
	short, long *class
	now         int64
	held        demand
	capacity    room
	events      agenda[*run]
	idle        agenda[*machine]
	spare       []*run
	// nextPass is when consolidation next looks at the cluster.
	nextPass int64
}

const never = math.MaxInt64

func replayJobs(w *workload, setup Setup, l layout) outcome {
	r := &replay{setup: setup, layout: l, now: w.first, capacity: setup.Node.capacity(), nextPass: never}
	r.bill, r.floor = newMeter(w, setup), newMeter(w, setup)
	r.buildClasses()
	for i := range w.jobs {
		r.runUntil(w.jobs[i].start)
		r.place(&w.jobs[i])
	}
	r.runUntil(never - 1)
	return r.outcome
}

func (r *replay) buildClasses() {
	full := r.setup.Node
	add := func(name group, size Node) []*pool {
		if size == (Node{}) {
			return nil
		}
		added := newPool(name, size, full)
		r.pools = append(r.pools, added)
		return []*pool{added}
	}
	fixed := add(groupFixed, full)
	for range r.setup.FixedNodes {
		fixed[0].powerOn(r.now, r.now)
	}
	classOf := func(pools ...[]*pool) *class {
		elastic := slices.Concat(pools...)
		if r.layout.fixedFirst {
			return &class{elastic: elastic, all: slices.Concat(fixed, elastic)}
		}
		return &class{elastic: elastic, all: slices.Concat(elastic, fixed)}
	}
	if r.layout.split == 0 {
		r.long = classOf(add(groupSmall, r.layout.small), add(groupElastic, full))
		return
	}
	r.short = classOf(add(groupShort, full))
	r.long = classOf(add(groupLongSmall, r.layout.small), add(groupLong, full))
}

// runUntil handles everything that happens before a job arrives at t.
func (r *replay) runUntil(t int64) {
	for {
		switch {
		case r.events.dueBy(min(t, r.nextPass)):
			at, due := r.events.pop()
			r.advance(at)
			r.handle(due)
		case r.nextPass <= t:
			r.advance(r.nextPass)
			r.consolidate()
		default:
			r.advance(t)
			return
		}
	}
}

func (r *replay) advance(t int64) {
	if t == r.now {
		return
	}
	for r.idle.dueBy(t - 1) {
		if at, m := r.idle.pop(); m.on && len(m.runs) == 0 && m.idleUntil == at {
			r.stop(m, at)
		}
	}
	r.floor.add(r.now, t, float64(max(0, r.held.nodesNeeded(r.capacity)-r.setup.FixedNodes)))
	r.now = t
}

func (r *replay) stop(m *machine, at int64) {
	m.pool.nodeSeconds += at - m.since
	r.bill.add(m.since, at, m.pool.price)
	m.pool.powerOff(m)
}

// place prefers running nodes to stopped ones whatever their weight, as Slurm does.
func (r *replay) place(j *job) {
	placed := r.newRun(j)
	for _, p := range placed.class.all {
		for from := 0; len(placed.machines) < len(j.nodes); {
			m := p.firstFit(j.need, from)
			if m == nil {
				break
			}
			placed.machines, from = append(placed.machines, m), m.index+1
		}
	}
	// The last pool has full nodes, which hold any job.
	launchIn := placed.class.elastic[slices.IndexFunc(placed.class.elastic, func(p *pool) bool { return p.capacity.holds(j.need) })]
	for len(placed.machines) < len(j.nodes) {
		placed.machines = append(placed.machines, launchIn.powerOn(r.now, r.now+r.setup.BootSeconds))
	}
	for _, m := range placed.machines {
		m.setFree(m.free.minus(j.need))
		m.runs = append(m.runs, placed)
		placed.begin = max(placed.begin, m.readyAt)
	}
	placed.end = placed.begin + j.duration
	r.waitSeconds += placed.begin - r.now
	if placed.begin > r.now {
		r.events.push(placed.begin, placed)
	} else {
		r.handle(placed)
	}
}

func (r *replay) newRun(j *job) *run {
	var fresh *run
	if last := len(r.spare) - 1; last >= 0 {
		fresh, r.spare = r.spare[last], r.spare[:last]
	} else {
		fresh = new(run)
	}
	*fresh = run{job: j, class: r.long, machines: fresh.machines[:0], begin: r.now}
	if r.layout.split > 0 && j.limit <= r.layout.split {
		fresh.class = r.short
	}
	return fresh
}

// handle takes a run to its next stage.
func (r *replay) handle(due *run) {
	switch {
	case !due.begun:
		due.begun = true
		r.held.add(due.job.need, len(due.machines))
		r.events.push(due.end, due)
	case due.end > r.now: // A move put the end off.
		r.events.push(due.end, due)
	default:
		r.release(due)
	}
	r.askForPass()
}

func (r *replay) release(ended *run) {
	r.held.add(ended.job.need, -len(ended.machines))
	for _, m := range ended.machines {
		m.setFree(m.free.plus(ended.job.need))
		at := slices.Index(m.runs, ended)
		if m.runs = slices.Delete(m.runs, at, at+1); len(m.runs) == 0 && !m.isFixed() {
			m.idleUntil = r.now + r.layout.idleSeconds
			r.idle.push(m.idleUntil, m)
		}
	}
	r.spare = append(r.spare, ended)
}
