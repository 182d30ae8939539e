package tail

import "time"

// layout is one way to set a cluster up.
type layout struct {
	// split divides short from long time limits. Zero keeps all jobs together.
	split time.Duration
	// small is the node that long jobs, or without a split all jobs, get when they fit it. Zero for none.
	small       Node
	idleSeconds int64
	fixedFirst  bool
	consolidate bool
}

// withChanges makes the changes that lead from one layout to another.
func (l layout) withChanges(from, to layout) layout {
	if to.split != from.split || to.small != from.small {
		l.split, l.small = to.split, to.small
	}
	if to.idleSeconds != from.idleSeconds {
		l.idleSeconds = to.idleSeconds
	}
	l.fixedFirst = l.fixedFirst || to.fixedFirst
	return l
}

func (l layout) consolidating() layout {
	l.consolidate = true
	return l
}

func (l layout) fillingFixedFirst() layout {
	l.fixedFirst = true
	return l
}
