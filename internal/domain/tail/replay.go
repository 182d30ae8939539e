package tail

import (
	"math"
	"slices"
)

// class is where a job may run.
type class struct {
	// elastic pools are in order of weight.
	elastic []*pool
	// all has the fixed pool before them, if the class may use it.
	all []*pool
}

// run is a job while it holds nodes.
type run struct {
	job      *job
	class    *class
	machines []*machine
	// taken is what the job keeps from others on each machine, which is all of it if the job is exclusive.
	taken      room
	begin, end int64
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
// Jobs keep their recorded times, so a launch bills from one boot time before its job, as in the recorded bill.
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
	// peakNodes is the most elastic nodes that the real cluster ran.
	peakNodes int
	// nextPass is when consolidation next looks at the cluster.
	nextPass int64
}

const never = math.MaxInt64

func replayJobs(w *workload, setup Setup, peakNodes int, l layout) outcome {
	r := &replay{setup: setup, peakNodes: peakNodes, layout: l, now: w.first, capacity: setup.Node.capacity(), nextPass: never}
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
	var fixed []*pool
	if r.layout.fixedFirst {
		fixed = add(groupFixed, full)
		for range r.setup.FixedNodes {
			fixed[0].powerOn(r.now)
		}
	}
	classOf := func(first []*pool, pools ...[]*pool) *class {
		elastic := slices.Concat(pools...)
		return &class{elastic: elastic, all: slices.Concat(first, elastic)}
	}
	if r.layout.split == 0 {
		r.long = classOf(fixed, add(groupSmall, r.layout.small), add(groupElastic, full))
		return
	}
	var sharedFixed []*pool
	if r.setup.sharesFixedNodes() {
		sharedFixed = fixed
	}
	r.short = classOf(sharedFixed, add(groupShort, full))
	r.long = classOf(fixed, add(groupLongSmall, r.layout.small), add(groupLong, full))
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

func (r *replay) place(j *job) {
	placed, wanted := r.newRun(j), len(j.nodes)
	if !r.layout.fixedFirst {
		wanted -= int(j.onFixed)
	}
	// The last pool has full nodes, which hold any job.
	launchIn := placed.class.elastic[slices.IndexFunc(placed.class.elastic, func(p *pool) bool { return p.capacity.holds(placed.taken) })]
	if r.layout.placement == leastLoadedOfAll {
		r.takeRunning(placed, wanted, r.capacity)
		r.launch(placed, launchIn, min(wanted-len(placed.machines), r.peakNodes-launchIn.running))
	}
	r.takeRunning(placed, wanted, placed.taken)
	r.launch(placed, launchIn, wanted-len(placed.machines))

	var wait int64
	for _, m := range placed.machines {
		m.setFree(m.free.minus(placed.taken))
		m.runs = append(m.runs, placed)
		wait = max(wait, m.readyAt-r.now)
	}
	r.waitSeconds += wait
	r.held.add(j.need, len(j.nodes))
	r.events.push(placed.end, placed)
	r.askForPass()
}

// takeRunning prefers running nodes to stopped ones whatever their weight, as Slurm does.
// It hides each node that it takes from further searches, until place has booked the job on it.
func (r *replay) takeRunning(placed *run, wanted int, need room) {
	spreads := r.layout.placement == leastLoaded || r.layout.placement == leastLoadedOfAll
	for _, p := range placed.class.all {
		for len(placed.machines) < wanted {
			m := p.firstFit(need, 0)
			if m == nil {
				break
			}
			if spreads {
				m = p.leastLoaded(need)
			}
			placed.machines = append(placed.machines, m)
			if len(placed.machines) < wanted {
				p.offer(m, noRoom)
			}
		}
	}
}

func (r *replay) launch(placed *run, in *pool, count int) {
	for range count {
		m := in.powerOn(r.now - r.setup.BootSeconds)
		m.readyAt = r.now + r.setup.BootSeconds
		in.offer(m, noRoom)
		placed.machines = append(placed.machines, m)
	}
}

func (r *replay) newRun(j *job) *run {
	var fresh *run
	if last := len(r.spare) - 1; last >= 0 {
		fresh, r.spare = r.spare[last], r.spare[:last]
	} else {
		fresh = new(run)
	}
	*fresh = run{job: j, class: r.long, machines: fresh.machines[:0], taken: j.need, begin: r.now, end: r.now + j.duration}
	if r.layout.placement == exclusive {
		fresh.taken = r.capacity
	}
	if r.layout.split > 0 && j.limit <= r.layout.split {
		fresh.class = r.short
	}
	return fresh
}

// handle ends a run that is due.
func (r *replay) handle(due *run) {
	if due.end > r.now { // A move put the end off.
		r.events.push(due.end, due)
	} else {
		r.release(due)
	}
	r.askForPass()
}

func (r *replay) release(ended *run) {
	r.held.add(ended.job.need, -len(ended.job.nodes))
	for _, m := range ended.machines {
		m.setFree(m.free.plus(ended.taken))
		at := slices.Index(m.runs, ended)
		if m.runs = slices.Delete(m.runs, at, at+1); len(m.runs) == 0 && !m.isFixed() {
			m.idleUntil = r.now + r.layout.idleSeconds
			r.idle.push(m.idleUntil, m)
		}
	}
	r.spare = append(r.spare, ended)
}
