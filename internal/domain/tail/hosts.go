package tail

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hostlist"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

// host is what the export shows of one node.
type host struct {
	// peak is the most of each resource that its jobs are known to have held at once.
	peak        sacct.Size
	busySeconds int64
	partitions  []string
	shared      bool
}

func (h *host) used() bool { return len(h.partitions) > 0 }

func atLeast(a, b sacct.Size) sacct.Size {
	return sacct.Size{CPUs: max(a.CPUs, b.CPUs), GPUs: max(a.GPUs, b.GPUs), MemoryMiB: max(a.MemoryMiB, b.MemoryMiB)}
}

func plus(a, b sacct.Size, sign int64) sacct.Size {
	return sacct.Size{CPUs: a.CPUs + sign*b.CPUs, GPUs: a.GPUs + sign*b.GPUs, MemoryMiB: a.MemoryMiB + sign*b.MemoryMiB}
}

func portion(size sacct.Size, parts, of int64) sacct.Size {
	return sacct.Size{CPUs: size.CPUs * parts / of, GPUs: size.GPUs * parts / of, MemoryMiB: size.MemoryMiB * parts / of}
}

// surveyHosts follows each node through runs that are in order of start. An export does not say how a job
// is divided among several nodes, so the mean share of such a job counts alone, and is not added to others.
func surveyHosts(runs []*sacct.Job, count int) []host {
	var (
		hosts     = make([]host, count)
		held      = make([]sacct.Size, count)
		busyUntil = make([]int64, count)
		ends      agenda[*sacct.Job]
	)
	for _, run := range runs {
		for ends.dueBy(run.Start) {
			_, ended := ends.pop()
			held[ended.Nodes[0]] = plus(held[ended.Nodes[0]], ended.Size, -1)
		}
		load := portion(run.Size, 1, int64(len(run.Nodes)))
		if len(run.Nodes) == 1 && run.End > run.Start {
			load = plus(held[run.Nodes[0]], load, 1)
			held[run.Nodes[0]] = load
			ends.push(run.End, run)
		}
		for _, node := range run.Nodes {
			h := &hosts[node]
			h.peak, h.shared = atLeast(h.peak, load), h.shared || run.Start < busyUntil[node]
			h.busySeconds += max(0, run.End-max(run.Start, busyUntil[node]))
			busyUntil[node] = max(busyUntil[node], run.End)
			if !slices.Contains(h.partitions, run.Partition) {
				h.partitions = append(h.partitions, run.Partition)
			}
		}
	}
	return hosts
}

// isStatic recognises the name that ParallelCluster gives a node that never stops.
func isStatic(name string) bool { return strings.Contains(name, "-st-") }

// guessFixed marks the given number of nodes as fixed: ParallelCluster's static nodes by their names, and then
// the busiest that are not its dynamic ones. It returns the names of the latter, which are a guess.
func guessFixed(hosts []host, names []string, count int, fixed []bool) (guessed []string) {
	var static, others []int
	for node, name := range names {
		switch {
		case !hosts[node].used() || strings.Contains(name, "-dy-"):
		case isStatic(name):
			static = append(static, node)
		default:
			others = append(others, node)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(hosts[b].busySeconds, hosts[a].busySeconds) })
	ranked := slices.Concat(static, others)
	for rank, node := range ranked[:min(count, len(ranked))] {
		fixed[node] = true
		if rank >= len(static) {
			guessed = append(guessed, names[node])
		}
	}
	return guessed
}

// HostGroup is the elastic nodes whose names differ only in their number, which on every platform are of one size.
type HostGroup struct {
	// Hosts is a host list.
	Hosts      string
	Partitions []string
	// Peak is the most that jobs held of one node, which has at least that.
	Peak sacct.Size
}

func groupHosts(hosts []host, names []string, fixed []bool) []HostGroup {
	byStem := map[string][]int{}
	for node, name := range names {
		if hosts[node].used() && !fixed[node] {
			byStem[hostlist.Stem(name)] = append(byStem[hostlist.Stem(name)], node)
		}
	}
	var groups []HostGroup
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		var group HostGroup
		var members []string
		for _, node := range byStem[stem] {
			members = append(members, names[node])
			group.Peak, group.Partitions = atLeast(group.Peak, hosts[node].peak), append(group.Partitions, hosts[node].partitions...)
		}
		slices.Sort(group.Partitions)
		group.Hosts, group.Partitions = hostlist.Compress(members), slices.Compact(group.Partitions)
		groups = append(groups, group)
	}
	return groups
}

// mixesSizes is true when one group never held much more than half of what another did, of any resource.
func mixesSizes(groups []HostGroup) bool {
	var most sacct.Size
	for _, group := range groups {
		most = atLeast(most, group.Peak)
	}
	farBelow := func(amount, most int64) bool { return float64(amount) <= largestSmallShare*float64(most) }
	return slices.ContainsFunc(groups, func(g HostGroup) bool {
		return most.GPUs > 0 && farBelow(g.Peak.GPUs, most.GPUs) ||
			most.CPUs > 0 && g.Peak.GPUs == most.GPUs && farBelow(g.Peak.CPUs, most.CPUs) && farBelow(g.Peak.MemoryMiB, most.MemoryMiB)
	})
}

func (c Counts) howToSplit() string {
	const mostListed = 8
	text := "Study one size at a time, with one analysis for each line:\n"
	for _, group := range c.HostGroups[:min(mostListed, len(c.HostGroups))] {
		text += fmt.Sprintf("\n  hosts = [%q] # held up to %d CPUs, %d GPUs and %d MiB", group.Hosts, group.Peak.CPUs, group.Peak.GPUs, group.Peak.MemoryMiB)
	}
	if more := len(c.HostGroups) - mostListed; more > 0 {
		text += fmt.Sprintf("\n\nhost_groups has %d more.", more)
	}
	return text
}
