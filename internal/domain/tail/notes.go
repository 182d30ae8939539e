package tail

import (
	"fmt"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
)

// notes says what limits the estimates.
func (s *search) notes(a *Analysis, hasStates bool) []string {
	const shortPeriod = 7 * 24 * time.Hour
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	chosen := s.options[slices.IndexFunc(s.options, func(o Option) bool { return o.Recommended })]
	cheaperOption := func(held func(Option) bool) bool {
		return a.Refusal == NotRefused && slices.ContainsFunc(s.options, func(o Option) bool {
			return !o.layout.consolidate && s.worthwhile(chosen.layout, o.layout) && held(o)
		})
	}
	note(cheaperOption(func(o Option) bool { return o.AddedWaitSeconds > float64(s.setup.MaxAddedWaitSeconds) }),
		"A cheaper option is not recommended because it adds more waiting than max_added_wait_seconds allows.")
	note(cheaperOption(func(o Option) bool { return !s.fitsPlatform(o.layout) }),
		"A cheaper option is not recommended because it needs two sizes in one partition, which CycleCloud cannot have.")
	note(a.hidesSizes(s.setup.Node) && cheaperOption(func(o Option) bool { return o.SmallNodeHours > 0 }),
		"Smaller nodes are not recommended because the replays do not count all that jobs hold.")
	note(s.setup.ownsFixedNodes() && s.setup.sharesFixedNodes() && chosen.layout.split > 0,
		"The fixed nodes serve both recommended queues, which only PCS can arrange. On another platform, set platform.")
	note(a.mixesSizes && a.Refusal != Uncalibrated && a.Oversized == 0,
		"Some groups of nodes held far less than others, and all are priced alike. If they differ in size, study each entry of host_groups with hosts.")
	note(len(a.Recommendation.RemoveSettings) > 0 && 2*s.workload.filledNodes < a.Nodes-a.FixedSeen,
		"Most nodes were never near full, so the export does not prove their size. If they are smaller than node says, packing saves less.")
	note(a.CountsThreads, fmt.Sprintf("Jobs held more CPUs than the node has cores, so its %d threads count as its CPUs.", s.setup.Node.Cores))
	note(a.CountsThreads && s.setup.Platform == slurmpolicy.PCS,
		"PCS turns threads off, so there the recommended nodes have fewer CPUs than the replays count. On another platform, set platform.")
	note(a.SizedByRequest > 0, fmt.Sprintf("Every job was given whole nodes, so the replays size %d one-node job(s) by what they asked for. "+
		"A job that uses more than that must ask for it, or for --exclusive, before the queue shares nodes.", a.SizedByRequest))
	note(a.WholeNodes && !s.workload.hasRequests, "Every job was given whole nodes. If the queue is exclusive, export ReqTRES to see what sharing would save.")
	note(!hasStates, "The export has no states, so failed launches count as work. Export the State column.")
	note(a.SlowNodeFails > 0, fmt.Sprintf("%d NODE_FAIL run(s) were just longer than launch_timeout_seconds, and count as work. "+
		"Slurm ends a failed launch a little after ResumeTimeout, so add %d to it if they are such launches.", a.SlowNodeFails, launchGraceSeconds))
	note(a.MaybeSuspended > 0, fmt.Sprintf("%d job(s) ran an hour less than their local times say, and are taken to span a change of the clocks. "+
		"If they were suspended instead, export the Suspended column.", a.MaybeSuspended))
	note(len(a.Partitions) > 1, fmt.Sprintf(
		"The jobs of %d partitions are replayed as one pool of one node size. Set partitions to study one kind of node at a time.", len(a.Partitions)))
	note(a.Oversized > 0, fmt.Sprintf("%d job(s) took more than the node has, and the replays leave the excess out.", a.Oversized))
	note(a.Running > 0, fmt.Sprintf("%d job(s) were still running, and count up to the time of the export or their limit.", a.Running))
	note(a.Ran > 0 && !s.workload.hasLimits(), "No job has a time limit, so runtime classes cannot tell jobs apart. Export the Timelimit column.")
	note(s.setup.BootSeconds == 0, "Boot time is taken as zero, which makes a shorter idle time look free. Set boot_seconds.")
	note(s.setup.FixedNodes == 0 && len(a.BilledStatic) == 0, "There are no fixed nodes to fill first. Set fixed_hosts if some nodes always run.")
	note(len(s.candidates().Nodes) == 0 && s.setup.Candidates.Nodes == nil, "No smaller size of this node is known. Name some in candidates.nodes.")
	note(a.To.Sub(a.From) < shortPeriod, "The export covers less than a week, so it may not show the usual load.")
	return notes
}
