package tail

import (
	"fmt"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

// Recommendation is the cheapest set-up found that asks nothing of the jobs.
type Recommendation struct {
	Summary        string
	Groups         []Group
	Queues         []Queue
	IdleSeconds    int64
	RuntimeClasses []slurmpolicy.RuntimeClass
	// TryConsolidation is set when moving jobs would save more. The estimate does not count on it.
	TryConsolidation bool
}

// Group is a node group. Its maximum is the replay's peak.
type Group struct {
	Name               string
	Node               Node
	MinCount, MaxCount int
	Settings           map[string]string
}

// Queue is a partition over some of the groups.
type Queue struct {
	Name     string
	Groups   []string
	Settings map[string]string
}

func (s *search) recommend(chosen layout) Recommendation {
	option, moving := s.optionFor(chosen), chosen.consolidating()
	r := Recommendation{
		Summary:     fmt.Sprintf("%s: an estimated %.0f%% less than a replay of today's set-up.", option.Description, option.SavingPercent),
		IdleSeconds: chosen.idleSeconds, TryConsolidation: s.worthwhile(chosen, moving),
	}
	if chosen == s.today {
		r.Summary = "Keep today's set-up: no change of nodes or queues saves an estimated 1% within the limit on added waiting."
	}
	if r.TryConsolidation {
		r.Summary += fmt.Sprintf(" If all jobs can checkpoint, consolidation takes the saving to %.0f%%.", s.optionFor(moving).SavingPercent)
	}

	short := Queue{Name: "short", Settings: map[string]string{"MaxTime": walltime.Format(chosen.split)}}
	// The long queue is the default, because it takes any job that goes round the routing.
	long := Queue{Name: "long", Settings: map[string]string{"Default": "YES"}}
	for _, p := range s.replay(chosen).pools {
		if p.group == groupFixed && p.peak == 0 {
			continue
		}
		r.Groups = append(r.Groups, p.asGroup(chosen))
		if p.group == groupFixed || p.group == groupShort {
			short.Groups = append(short.Groups, string(p.group))
		}
		if p.group != groupShort {
			long.Groups = append(long.Groups, string(p.group))
		}
	}
	if chosen.split == 0 {
		long.Name = "batch"
		r.Queues = []Queue{long}
		return r
	}
	r.Queues = []Queue{short, long}
	r.RuntimeClasses = []slurmpolicy.RuntimeClass{
		{Partition: short.Name, MaxTime: chosen.split}, {Partition: long.Name, MaxTime: walltime.Unlimited},
	}
	return r
}

// asGroup gives the weights that make Slurm choose nodes in the replay's order.
func (p *pool) asGroup(l layout) Group {
	g := Group{Name: string(p.group), Node: p.size, MaxCount: max(1, p.peak), Settings: map[string]string{"Weight": "100"}}
	if p.isSmall() {
		g.Settings["Weight"] = "10"
	}
	if p.group == groupFixed {
		g.MinCount = p.peak
		if l.fixedFirst {
			g.Settings["Weight"] = "1"
		}
	}
	return g
}

func (s *search) notes(a *Analysis) []string {
	const (
		poorMatch   = 0.15
		shortPeriod = 7 * 24 * time.Hour
	)
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	replayed, billed := s.bill(s.today), a.BilledNodeHours
	note(replayed < billed*(1-poorMatch) || replayed > billed*(1+poorMatch), fmt.Sprintf(
		"Today's replay gives %.0f node-hours where the recorded placement gives %.0f, so the cluster places jobs differently "+
			"from the replay (spreading, exclusive jobs, separate partitions or other node sizes). Trust the savings less.", replayed, billed))
	chosen := s.options[slices.IndexFunc(s.options, func(o Option) bool { return o.Recommended })]
	note(slices.ContainsFunc(s.options, func(o Option) bool {
		return !o.layout.consolidate && s.worthwhile(chosen.layout, o.layout) && o.AddedWaitSeconds > float64(s.setup.MaxAddedWaitSeconds)
	}), "A cheaper option is not recommended because it adds more waiting than max_added_wait_seconds allows.")
	note(len(a.Partitions) > 1, fmt.Sprintf(
		"The jobs of %d partitions are replayed as one pool of one node size. Set partitions to study one kind of node at a time.", len(a.Partitions)))
	note(a.Oversized > 0, fmt.Sprintf("%d job(s) took more than the node has, and count as filling it.", a.Oversized))
	note(a.Running > 0, fmt.Sprintf("%d job(s) were still running, and count up to the time of the export or their limit.", a.Running))
	note(!s.workload.hasLimits(), "No job has a time limit, so runtime classes cannot tell jobs apart. Export the Timelimit column.")
	note(s.setup.BootSeconds == 0, "Boot time is taken as zero, which makes a shorter idle time look free. Set boot_seconds.")
	note(s.setup.FixedNodes == 0, "There are no fixed nodes to fill first. Set fixed_nodes if some nodes always run.")
	note(len(s.candidates().Nodes) == 0 && s.setup.Candidates.Nodes == nil, "No smaller size of this node is known. Name some in candidates.nodes.")
	note(a.To.Sub(a.From) < shortPeriod, "The export covers less than a week, so it may not show the usual load.")
	return notes
}
