package tail

import "time"

// placement is how Slurm chooses among the nodes that could take a job.
type placement int

const (
	// packed takes the first running node with room, which is Slurm's default.
	packed placement = iota
	// exclusive gives each job nodes of its own.
	exclusive
	// leastLoaded takes the running node with the most free cores.
	leastLoaded
	// leastLoadedOfAll counts stopped nodes too, so it launches as many as the cluster had before it shares one.
	leastLoadedOfAll
)

// settings lists what makes Slurm place jobs in this way.
func (p placement) settings() []string {
	spreading := []string{"LLN=YES", "SelectTypeParameters=CR_LLN"}
	switch p {
	case packed:
		return nil
	case exclusive:
		return append([]string{"OverSubscribe=EXCLUSIVE", "Exclusive=NODE", "JobExclusiveAllocation", "sbatch --exclusive"}, spreading...)
	default:
		return spreading
	}
}

// layout is one way to set a cluster up.
type layout struct {
	placement placement
	// split divides short from long time limits. Zero keeps all jobs together.
	split time.Duration
	// small is the node that long jobs, or without a split all jobs, get when they fit it. Zero for none.
	small       Node
	idleSeconds int64
	// fixedFirst offers the fixed nodes to every job. Without it, a job has those that it really had.
	fixedFirst  bool
	consolidate bool
}

func (l layout) consolidating() layout {
	l.consolidate = true
	return l
}

func (l layout) packing() layout {
	l.placement = packed
	return l
}

func (l layout) fillingFixedFirst() layout {
	l.fixedFirst = true
	return l
}
