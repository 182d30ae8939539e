package tail

// group names a set of like nodes. The names are those of the recommended node groups.
type group string

const (
	groupFixed     group = "fixed"
	groupElastic   group = "elastic"
	groupSmall     group = "small"
	groupShort     group = "short"
	groupLong      group = "long"
	groupLongSmall group = "long-small"
)

// machine is one node of a replay.
type machine struct {
	pool  *pool
	index int
	free  room
	runs  []*run
	on    bool
	since int64
	// readyAt is until when a job that is placed here counts as waiting for the boot.
	readyAt         int64
	idleUntil       int64
	receivedMovesAt int64
}

// pool is a node group. It finds the first running node with room in logarithmic time.
type pool struct {
	group    group
	size     Node
	capacity room
	// price is in hours of a full node.
	price    float64
	machines []*machine
	// mostFree is a binary tree over the machines: each entry has the most of each resource that is free below it.
	mostFree []room
	// off holds the stopped machines by index, so that the lowest is used again first.
	off         agenda[*machine]
	running     int
	peak        int
	nodeSeconds int64
}

var noRoom = room{-1, -1, -1}

func newPool(name group, size, full Node) *pool {
	return &pool{group: name, size: size, capacity: size.capacity(), price: size.relativePrice(full), mostFree: []room{noRoom, noRoom}}
}

func (p *pool) powerOn(since int64) *machine {
	var m *machine
	if len(p.off) > 0 {
		_, m = p.off.pop()
	} else {
		m = &machine{pool: p, index: len(p.machines)}
		p.machines = append(p.machines, m)
		p.growTree()
	}
	m.on, m.free, m.since = true, p.capacity, since
	p.running++
	p.peak = max(p.peak, p.running)
	p.offer(m, m.free)
	return m
}

func (p *pool) powerOff(m *machine) {
	m.on = false
	p.running--
	p.offer(m, noRoom)
	p.off.push(int64(m.index), m)
}

func (p *pool) growTree() {
	old := p.mostFree[len(p.mostFree)/2:]
	if len(p.machines) <= len(old) {
		return
	}
	leaves := 2 * len(old)
	p.mostFree = make([]room, 2*leaves)
	for i := leaves + copy(p.mostFree[leaves:], old); i < 2*leaves; i++ {
		p.mostFree[i] = noRoom
	}
	for i := leaves - 1; i > 0; i-- {
		p.mostFree[i] = p.mostBelow(i)
	}
}

func (p *pool) mostBelow(i int) room {
	left, right := &p.mostFree[2*i], &p.mostFree[2*i+1]
	return room{max(left[0], right[0]), max(left[1], right[1]), max(left[2], right[2])}
}

// offer sets how much room searches see on a machine.
func (p *pool) offer(m *machine, free room) {
	i := len(p.mostFree)/2 + m.index
	p.mostFree[i] = free
	for i /= 2; i > 0; i /= 2 {
		most := p.mostBelow(i)
		if most == p.mostFree[i] {
			return
		}
		p.mostFree[i] = most
	}
}

// firstFit returns the first running machine from the given index on that has room, or nil.
func (p *pool) firstFit(need room, from int) *machine {
	leaves := len(p.mostFree) / 2
	if from >= leaves || !p.mostFree[1].holds(need) {
		return nil
	}
	i := 1
	if from > 0 {
		i = leaves + from
	}
	for {
		switch holds := p.mostFree[i].holds(need); {
		case holds && i >= leaves:
			return p.machines[i-leaves]
		case holds:
			i *= 2
		default:
			for i%2 == 1 { // Climb until there is a subtree to the right.
				i /= 2
			}
			if i == 0 {
				return nil
			}
			i++
		}
	}
}

// leastLoaded returns the running machine with room that has the most free cores, or nil.
func (p *pool) leastLoaded(need room) *machine {
	leaves := len(p.mostFree) / 2
	var best *machine
	var visit func(i int)
	visit = func(i int) {
		switch {
		case !p.mostFree[i].holds(need):
		case i >= leaves:
			best = p.machines[i-leaves]
			need[cores] = best.free[cores] + 1 // Only an emptier machine is of interest now.
		case p.mostFree[2*i][cores] >= p.mostFree[2*i+1][cores]:
			visit(2 * i)
			visit(2*i + 1)
		default:
			visit(2*i + 1)
			visit(2 * i)
		}
	}
	visit(1)
	return best
}

func (m *machine) setFree(free room) {
	m.free = free
	m.pool.offer(m, free)
}

func (m *machine) isFixed() bool { return m.pool.group == groupFixed }
