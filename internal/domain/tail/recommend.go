package tail

import (
	"fmt"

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
