package tail

import (
	"fmt"
	"slices"
	"time"
)

// notes says what limits the estimates.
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
