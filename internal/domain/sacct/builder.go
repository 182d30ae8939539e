package sacct

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hostlist"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

// record is a row, before its nodes are expanded and its end is settled.
type record struct {
	Job
	nodeList string
	// elapsed and suspended are in seconds, or -1 when not known.
	elapsed, suspended int64
	startZone, endZone zone
	// active is false when the row's state says that the job is over.
	active   bool
	hasState bool
}

func (r *record) setState(states ...string) {
	r.active, r.NodeFail = slices.ContainsFunc(states, isActive), slices.ContainsFunc(states, isNodeFail)
	r.hasState = len(states) > 0 && states[0] != ""
}

// builder collects records into an Export.
type builder struct {
	export      Export
	nodeIndex   map[string]int32
	partitions  map[string]string
	allocations int
	latest      int64
}

func newBuilder() *builder {
	return &builder{
		export:     Export{Skipped: map[SkipReason]Skip{}},
		nodeIndex:  map[string]int32{},
		partitions: map[string]string{},
	}
}

func (b *builder) skip(reason SkipReason, example string) {
	skipped := b.export.Skipped[reason]
	if skipped.Rows++; skipped.Rows == 1 {
		skipped.Example = fmt.Sprintf("%.40s", example)
	}
	b.export.Skipped[reason] = skipped
}

func (b *builder) add(r record) error {
	if len(b.export.Jobs) == MaxJobs {
		return fmt.Errorf("the export has more than %d jobs: export a shorter period", MaxJobs)
	}
	if r.nodeList == "" && r.Start != 0 && r.End > r.Start && r.CPUs > 0 {
		return fmt.Errorf("job %.40s ran, but its node list is empty", r.ID)
	}
	b.export.HasStates = b.export.HasStates || r.hasState
	if hasNodes(r.nodeList) && (r.Start != 0 || r.elapsed > 0) {
		usable, err := r.settleEnd()
		if err != nil {
			return err
		}
		if !usable {
			b.skip(SkipBadTimes, r.ID)
			return nil
		}
		if r.Nodes, err = b.nodes(r.nodeList); err != nil {
			return err
		}
	}
	// Copies, so that a job does not keep its whole row in memory.
	r.ID = strings.Clone(r.ID)
	if _, seen := b.partitions[r.Partition]; !seen {
		name := strings.Clone(r.Partition)
		b.partitions[name] = name
	}
	r.Partition = b.partitions[r.Partition]
	if len(b.nodeIndex) > MaxNames || len(b.partitions) > MaxNames {
		return fmt.Errorf("the export names more than %d nodes or partitions", MaxNames)
	}
	b.latest = max(b.latest, r.Submit, r.Start, r.End)
	b.export.Jobs = append(b.export.Jobs, r.Job)
	return nil
}

func hasNodes(nodeList string) bool {
	return !isUnset(nodeList) && !strings.EqualFold(nodeList, "None assigned")
}

func (b *builder) nodes(list string) ([]int32, error) {
	names, err := hostlist.Expand(list)
	if err != nil {
		return nil, fmt.Errorf("the node list %.60q cannot be read: %w", list, err)
	}
	if b.allocations += len(names); b.allocations > MaxAllocations {
		return nil, fmt.Errorf("the jobs' node lists add up to more than %d names: export a shorter period", MaxAllocations)
	}
	indexes := make([]int32, len(names))
	for i, name := range names {
		index, seen := b.nodeIndex[name]
		if !seen {
			name, index = strings.Clone(name), int32(len(b.export.Nodes))
			b.nodeIndex[name] = index
			b.export.Nodes = append(b.export.Nodes, name)
		}
		indexes[i] = index
	}
	return indexes, nil
}

func (b *builder) finish() *Export {
	b.numberNodesByName()
	for i := range b.export.Jobs {
		if job := &b.export.Jobs[i]; job.Running {
			b.endRunning(job)
		}
	}
	b.dropDuplicates()
	return &b.export
}

func (b *builder) numberNodesByName() {
	slices.Sort(b.export.Nodes)
	renumbered := make([]int32, len(b.export.Nodes))
	for i, name := range b.export.Nodes {
		renumbered[b.nodeIndex[name]] = int32(i)
	}
	for i := range b.export.Jobs {
		job := &b.export.Jobs[i]
		for n, node := range job.Nodes {
			job.Nodes[n] = renumbered[node]
		}
		slices.Sort(job.Nodes)
		job.Nodes = slices.Compact(job.Nodes)
	}
}

// endRunning stops at the time limit, because the database keeps a job that it lost track of running for ever.
func (b *builder) endRunning(job *Job) {
	if job.End == 0 {
		job.End = b.latest
	}
	if job.Limit != walltime.Unlimited {
		job.End = min(job.End, job.Start+int64(job.Limit/time.Second))
	}
}

// dropDuplicates sorts the jobs. Exports of adjoining periods both list the jobs that span
// the boundary, and the later end is the true one.
func (b *builder) dropDuplicates() {
	jobs := b.export.Jobs
	slices.SortFunc(jobs, func(x, y Job) int {
		if x.Start != y.Start {
			return cmp.Compare(x.Start, y.Start)
		}
		return cmp.Or(compareRuns(&x, &y), cmp.Compare(y.End, x.End))
	})
	kept := jobs[:0]
	for i := range jobs {
		if last := len(kept) - 1; last >= 0 && kept[last].Start == jobs[i].Start && compareRuns(&kept[last], &jobs[i]) == 0 {
			b.skip(SkipDuplicate, jobs[i].ID)
			continue
		}
		kept = append(kept, jobs[i])
	}
	b.export.Jobs = kept
}

func compareRuns(x, y *Job) int {
	return cmp.Or(slices.Compare(x.Nodes, y.Nodes), cmp.Compare(len(x.ID), len(y.ID)), cmp.Compare(x.ID, y.ID), cmp.Compare(x.Submit, y.Submit))
}
