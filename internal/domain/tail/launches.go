package tail

import "github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"

// FailedLaunches sums up the runs whose nodes seem never to have booted.
type FailedLaunches struct {
	// Count is of runs, and Jobs of the jobs that had one.
	Count, Jobs int
	// NodeHours is an upper bound, since an export does not say which of the nodes were launched.
	NodeHours float64
}

// launchGraceSeconds is ample for Slurm to notice that ResumeTimeout has passed.
const launchGraceSeconds = 60

// launchTally collects FailedLaunches.
type launchTally struct {
	FailedLaunches
	timeoutSeconds int64
	fixed          []bool
	jobs           map[string]bool
	slow, widest   int
}

// take counts a run if it is a failed launch, and reports whether it is. A run on fixed nodes alone launched nothing.
func (t *launchTally) take(run *sacct.Job) bool {
	over := run.End - run.Start - t.timeoutSeconds
	if !run.NodeFail || over > launchGraceSeconds {
		return false
	}
	elastic := len(run.Nodes) - countMarked(run.Nodes, t.fixed)
	if elastic == 0 {
		return false
	}
	if over > 0 {
		t.slow++
		return false
	}
	t.jobs[run.ID], t.widest = true, max(t.widest, elastic)
	t.Count, t.Jobs = t.Count+1, len(t.jobs)
	t.NodeHours += float64(elastic) * float64(run.End-run.Start) / secondsPerHour
	return true
}

func countMarked(nodes []int32, marked []bool) int {
	count := 0
	for _, node := range nodes {
		if marked[node] {
			count++
		}
	}
	return count
}
