package tail

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

const secondsPerHour = 3600

// ErrPartition marks a partition that the export does not have.
var ErrPartition = errors.New("no job in the export is in partition")

// job is one run, in the terms of the replay.
type job struct {
	start, duration int64
	limit           time.Duration
	// need is what the job takes on each of its nodes.
	need room
	// nodes are those that it really had.
	nodes []int32
}

// Counts describes the jobs of the chosen partitions.
type Counts struct {
	Read, Ran int
	// Running jobs count as far as the export reaches.
	Running int
	// Oversized jobs took more of a node than Setup.Node has, and count as filling it.
	Oversized    int
	OversizedJob string
	// Sizeless jobs have no CPU count, and count as one core on each node.
	Sizeless int
	WithGPUs int
	// MemoryBound jobs hold nearly all of a node's memory with few of its cores.
	MemoryBound   int
	Nodes         int
	Partitions    []string
	UsedCoreHours float64
}

// workload is the jobs that ran, in order of start.
type workload struct {
	Counts
	jobs      []job
	nodeNames []string
	// first and last are the earliest start and the latest end.
	first, last int64
}

func newWorkload(export *sacct.Export, setup Setup) (*workload, error) {
	if err := checkPartitions(export, setup.Partitions); err != nil {
		return nil, err
	}
	w := &workload{jobs: make([]job, 0, len(export.Jobs)), nodeNames: export.Nodes}
	partitions := map[string]bool{}
	for i := range export.Jobs {
		run := &export.Jobs[i]
		if len(setup.Partitions) > 0 && !inPartitions(run, setup.Partitions) {
			continue
		}
		if w.Read++; run.Ran() {
			partitions[run.Partition] = true
			w.add(run, setup.Node)
		}
	}
	if w.Ran == 0 {
		return nil, fmt.Errorf("none of the %d jobs was given nodes; without -S and -a, sacct lists only your own jobs of today", w.Read)
	}
	w.first, w.Partitions = w.jobs[0].start, slices.Sorted(maps.Keys(partitions))
	return w, nil
}

func (w *workload) add(run *sacct.Job, node Node) {
	count := int64(len(run.Nodes))
	asked := [len(room{})]int64{run.CPUs * thousandths / count, run.GPUs * thousandths / count, run.MemoryMiB / count}
	if run.CPUs == 0 {
		asked[cores] = thousandths
		w.Sizeless++
	}
	added := job{start: run.Start, duration: run.End - run.Start, limit: run.Limit, nodes: run.Nodes}
	oversized := asked[gpus] > 0 && node.GPUs == 0
	for i, has := range node.capacity() {
		added.need[i] = int32(min(asked[i], int64(has)))
		oversized = oversized || (has > 0 && asked[i] > int64(has))
	}
	if oversized {
		if w.Oversized++; w.Oversized == 1 {
			w.OversizedJob = fmt.Sprintf("job %s, with %d CPUs, %d GPUs and %d MiB on %d node(s)", run.ID, run.CPUs, run.GPUs, run.MemoryMiB, count)
		}
	}
	if run.GPUs > 0 {
		w.WithGPUs++
	}
	if has := node.capacity(); has[memory] > 0 && added.need[memory] >= has[memory]/10*9 && added.need[cores] <= has[cores]/2 {
		w.MemoryBound++
	}
	if run.Running {
		w.Running++
	}
	w.Ran++
	w.UsedCoreHours += float64(run.CPUs) * float64(added.duration) / secondsPerHour
	w.last = max(w.last, run.End)
	w.jobs = append(w.jobs, added)
}

// inPartitions allows for a job that never started, which lists all that it asked for.
func inPartitions(run *sacct.Job, chosen []string) bool {
	for name := range strings.SplitSeq(run.Partition, ",") {
		if slices.Contains(chosen, name) {
			return true
		}
	}
	return false
}

func checkPartitions(export *sacct.Export, chosen []string) error {
	if len(chosen) == 0 {
		return nil
	}
	present := map[string]bool{}
	for i := range export.Jobs {
		for name := range strings.SplitSeq(export.Jobs[i].Partition, ",") {
			present[name] = true
		}
	}
	delete(present, "")
	names := slices.Sorted(maps.Keys(present))
	for _, name := range chosen {
		if !present[name] {
			return fmt.Errorf("%w %q. It has %.500s.%s", ErrPartition, name, fmt.Sprintf("%q", names), rule.DidYouMean(name, names))
		}
	}
	return nil
}

// splits proposes up to three time limits, among those that jobs asked for, at which to divide short from long.
func (w *workload) splits() []time.Duration {
	jobsByLimit := map[time.Duration]int{}
	for i := range w.jobs {
		jobsByLimit[w.jobs[i].limit]++
	}
	limits := slices.Sorted(maps.Keys(jobsByLimit))
	limits = limits[:len(limits)-1] // The longest divides nothing.
	shares := []float64{0.5, 0.75, 0.9}
	if len(limits) > len(shares) {
		var chosen []time.Duration
		below := 0
		for i, limit := range limits {
			below += jobsByLimit[limit]
			if len(chosen) < len(shares) &&
				(float64(below) >= shares[len(chosen)]*float64(len(w.jobs)) || len(limits)-i <= len(shares)-len(chosen)) {
				chosen = append(chosen, limit)
			}
		}
		limits = chosen
	}
	for i, limit := range limits {
		limits[i] = (limit + time.Minute - 1).Truncate(time.Minute) // Slurm counts limits in minutes.
	}
	return slices.Compact(limits)
}

func (w *workload) hasLimits() bool {
	return slices.ContainsFunc(w.jobs, func(j job) bool { return j.limit != walltime.Unlimited })
}
