package tail

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hostlist"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

const secondsPerHour = 3600

// The errors for a selection that the export does not have.
var (
	ErrPartition = errors.New("no job in the export is in partition")
	ErrHosts     = errors.New("no job in the export ran on these hosts")
)

// job is one run, in the terms of the replay.
type job struct {
	start, duration int64
	limit           time.Duration
	// need is what the job takes on each of its nodes.
	need room
	// nodes are those that it really had, of which onFixed were fixed ones.
	onFixed int32
	nodes   []int32
}

// Counts describes the chosen jobs and their nodes.
type Counts struct {
	Read, Ran      int
	FailedLaunches FailedLaunches
	// SlowNodeFails are the runs that only just miss being failed launches.
	SlowNodeFails int
	// Running jobs count as far as the export reaches.
	Running int
	// MaybeSuspended jobs count an hour less than their local times say.
	MaybeSuspended int
	// Oversized jobs took more of a node than Setup.Node has. The replays leave the excess out.
	Oversized    int
	OversizedJob string
	// Overloaded names a node whose jobs together held more than Setup.Node has.
	Overloaded string
	// Sizeless jobs have no CPU count, and count as one core on each node.
	Sizeless int
	WithGPUs int
	// MemoryBound jobs hold nearly all of a node's memory with few of its cores.
	MemoryBound   int
	Nodes         int
	Partitions    []string
	HostGroups    []HostGroup
	UsedCoreHours float64
	// GuessedFixed are the nodes that were taken for fixed only because they were the busiest.
	GuessedFixed []string
	// BilledStatic are the nodes that count as elastic, though their names say that they never stop.
	BilledStatic []string
	// FixedSeen counts the fixed nodes that ran a job.
	FixedSeen int
	// CountsThreads is set when the export shows that Slurm's CPUs are the node's threads.
	CountsThreads bool
	// WholeNodes is set when every job was given all the CPUs of its nodes. SizedByRequest counts those that
	// are then replayed at the size that they asked for.
	WholeNodes     bool
	SizedByRequest int

	mixesSizes bool
	// dropsGPUs is set when jobs held GPUs and the node has none, so that no replay counts them.
	dropsGPUs bool
}

func (c Counts) lacksGPUs(node Node) bool { return node.GPUs > 0 && c.Ran > 0 && c.WithGPUs == 0 }

// hidesSizes is true where the export, or a node without the GPUs that they held, makes jobs look smaller than they are.
func (c Counts) hidesSizes(node Node) bool { return c.Sizeless > 0 || c.lacksGPUs(node) || c.dropsGPUs }

// workload is the jobs that ran, in order of start.
type workload struct {
	Counts
	jobs  []job
	fixed []bool
	// sharesNodes is set when some elastic node ran two jobs at once.
	sharesNodes bool
	hasRequests bool
	// widestLaunch is the most elastic nodes that a failed launch was for.
	widestLaunch int
	// filledNodes counts the elastic nodes that at some time held more than a smaller node could.
	filledNodes int
	// first and last are the earliest start and the latest end.
	first, last int64
}

// newWorkload also returns the set-up with its nodes counted as the export shows that Slurm counts them.
func newWorkload(export *sacct.Export, setup Setup) (*workload, Setup, error) {
	w := &workload{fixed: mark(export.Nodes, setup.FixedHosts)}
	runs, err := w.choose(export, setup)
	if err != nil {
		return nil, setup, err
	}
	hosts := surveyHosts(runs, len(export.Nodes))
	if len(setup.FixedHosts) > 0 {
		setup.FixedNodes = len(slices.Compact(slices.Sorted(slices.Values(setup.FixedHosts))))
	} else {
		w.GuessedFixed = guessFixed(hosts, export.Nodes, setup.FixedNodes, w.fixed)
	}
	w.HostGroups = groupHosts(hosts, export.Nodes, w.fixed)
	w.mixesSizes = mixesSizes(w.HostGroups)
	w.CountsThreads = setup.Node.Threads > setup.Node.Cores &&
		slices.ContainsFunc(w.HostGroups, func(g HostGroup) bool { return g.Peak.CPUs > int64(setup.Node.Cores) })
	setup, err = setup.counting(w.CountsThreads)
	if err != nil {
		return nil, setup, err
	}
	w.describeHosts(hosts, export.Nodes, setup.Node)

	isElastic := func(run *sacct.Job) bool { return countMarked(run.Nodes, w.fixed) == 0 }
	w.WholeNodes = slices.ContainsFunc(runs, isElastic) && !slices.ContainsFunc(runs, func(run *sacct.Job) bool {
		return isElastic(run) && run.CPUs != int64(setup.Node.Cores*len(run.Nodes))
	})
	w.jobs = make([]job, 0, len(runs))
	for _, run := range runs {
		w.add(run, setup.Node)
	}
	return w, setup, nil
}

// mark tells for each of the export's sorted names whether it is among the chosen.
func mark(names, chosen []string) []bool {
	marked := make([]bool, len(names))
	for _, name := range chosen {
		if node, found := slices.BinarySearch(names, name); found {
			marked[node] = true
		}
	}
	return marked
}

// choose returns the runs that did work on the chosen partitions and hosts, and counts the others.
func (w *workload) choose(export *sacct.Export, setup Setup) ([]*sacct.Job, error) {
	if err := checkPartitions(export, setup.Partitions); err != nil {
		return nil, err
	}
	studied := mark(export.Nodes, slices.Concat(setup.Hosts, setup.FixedHosts))
	failed := launchTally{timeoutSeconds: setup.LaunchTimeoutSeconds, fixed: w.fixed, jobs: map[string]bool{}}
	runs := make([]*sacct.Job, 0, len(export.Jobs))
	for i := range export.Jobs {
		run := &export.Jobs[i]
		if len(setup.Partitions) > 0 && !inPartitions(run, setup.Partitions) {
			continue
		}
		if len(setup.Hosts) > 0 {
			if run = partOn(run, studied); run == nil {
				continue
			}
		}
		w.Read++
		if !run.Ran() {
			continue
		}
		w.first, w.last = cmp.Or(w.first, run.Start), max(w.last, run.End)
		if !failed.take(run) {
			runs = append(runs, run)
		}
	}
	w.FailedLaunches, w.SlowNodeFails, w.widestLaunch = failed.FailedLaunches, failed.slow, failed.widest
	switch {
	case len(runs)+failed.Count > 0:
		return runs, nil
	case len(setup.Hosts) > 0:
		return nil, fmt.Errorf("%w. It has %.500s", ErrHosts, hostlist.Compress(export.Nodes))
	}
	return nil, fmt.Errorf("none of the %d jobs was given nodes; without -S and -a, sacct lists only your own jobs of today", w.Read)
}

// partOn returns the part of a run that was on the marked nodes, or nil.
func partOn(run *sacct.Job, marked []bool) *sacct.Job {
	inside, all := int64(countMarked(run.Nodes, marked)), int64(len(run.Nodes))
	switch inside {
	case 0:
		return nil
	case all:
		return run
	}
	part := *run
	part.Nodes = slices.DeleteFunc(slices.Clone(run.Nodes), func(node int32) bool { return !marked[node] })
	part.Size, part.Asked = portion(run.Size, inside, all), portion(run.Asked, inside, all)
	return &part
}

func (w *workload) describeHosts(hosts []host, names []string, node Node) {
	partitions := map[string]bool{}
	for i, h := range hosts {
		if !h.used() {
			continue
		}
		w.Nodes++
		for _, name := range h.partitions {
			partitions[name] = true
		}
		if w.fixed[i] {
			w.FixedSeen++
			continue
		}
		if isStatic(names[i]) {
			w.BilledStatic = append(w.BilledStatic, names[i])
		}
		w.sharesNodes = w.sharesNodes || h.shared
		held, exceeds := node.fit(h.peak, 1)
		if exceeds {
			w.Overloaded = cmp.Or(w.Overloaded, names[i])
		}
		if held.shareOf(node.capacity()) > largestSmallShare {
			w.filledNodes++
		}
	}
	w.Partitions = slices.Sorted(maps.Keys(partitions))
}

func (w *workload) add(run *sacct.Job, node Node) {
	added := job{start: run.Start, duration: run.End - run.Start, limit: run.Limit, nodes: run.Nodes, onFixed: int32(countMarked(run.Nodes, w.fixed))}
	size := run.Size
	w.hasRequests = w.hasRequests || run.Asked.CPUs > 0
	if w.WholeNodes && requestGivesSize(run) {
		size = run.Asked
		w.SizedByRequest++
	}
	if size.CPUs == 0 {
		size.CPUs = int64(len(run.Nodes))
		w.Sizeless++
	}
	var oversized bool
	added.need, oversized = node.fit(size, len(run.Nodes))
	// Fixed nodes are often of another make, and are in no bill.
	if oversized && added.onFixed == 0 {
		w.Oversized++
		w.dropsGPUs = w.dropsGPUs || size.GPUs > 0 && node.GPUs == 0
		if w.Oversized == 1 {
			w.OversizedJob = fmt.Sprintf("job %s, with %d CPUs, %d GPUs and %d MiB on %d node(s)", run.ID, run.CPUs, run.GPUs, run.MemoryMiB, len(run.Nodes))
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
	if run.MaybeSuspended {
		w.MaybeSuspended++
	}
	w.Ran++
	w.UsedCoreHours += float64(run.CPUs) * float64(added.duration) / secondsPerHour
	w.jobs = append(w.jobs, added)
}

// requestGivesSize is false for a job that counts on getting whole nodes: it asks for several, or for none of their GPUs.
func requestGivesSize(run *sacct.Job) bool {
	return run.Asked.CPUs > 0 && len(run.Nodes) == 1 && (run.Asked.GPUs > 0 || run.GPUs == 0)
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
	limits = limits[:max(0, len(limits)-1)] // The longest divides nothing.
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
