package inspect

import (
	"context"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// GroupFacts gathers what is known around a stated group. Where a group sits is
// looked up only if placing is set: PCS has accepted an existing group's subnets,
// and a plan of many groups should not pay for asking again.
func (i *Inspector) GroupFacts(ctx context.Context, group pcs.Group, cluster Parent, version fact.Of[slurm.Version], placing bool) pcs.GroupFacts {
	facts := pcs.GroupFacts{Group: group, Version: version, Types: i.Types(ctx, group.InstanceTypes), Template: i.Template(ctx, group.Template)}
	facts.Targeted = i.Reservation(ctx, facts.Template.Value.ReservationID)
	if group.ProfileARN != fact.Pending {
		facts.Profile = learn(ctx, i, func(client *awscloud.Client) (pcs.Profile, error) { return client.Profile(ctx, group.ProfileARN) })
	}
	if !placing {
		return facts
	}
	facts.Subnets = i.subnets(ctx, group.SubnetIDs)
	facts.Zones = learn(ctx, i, func(client *awscloud.Client) (zones map[string][]string, err error) {
		zones = map[string][]string{}
		names, _ := fact.Settled(group.InstanceTypes)
		for _, name := range names {
			if zones[name], err = client.Zones(ctx, name); err != nil {
				return nil, err
			}
		}
		return zones, nil
	})
	if cluster.Known {
		if home := i.subnets(ctx, []string{cluster.Cluster.SubnetID}); home.Known && !home.Value[0].Missing {
			facts.ClusterVPC = fact.Is(home.Value[0].VPC)
		}
	}
	return facts
}

// CheckCapacity adds up a cluster's groups, as planned so far or else as they
// are. Overlap is the maximum of a group that outlives its replacement's creation.
func (i *Inspector) CheckCapacity(ctx context.Context, report *rule.Report, cluster Parent, overlap int) {
	if !cluster.Known || cluster.Key.Pending() {
		return
	}
	var shares []pcs.Share
	planned := map[string]bool{}
	i.Ledger.eachGroup(cluster.Key.Cluster, func(entry *Parent) {
		planned[entry.Object.Name] = true
		shares = append(shares, pcs.Share{Group: strings.ReplaceAll(entry.Object.DisplayName(), fact.Pending, "a new group"), Max: entry.Group.Max})
	})
	live, _ := i.liveGroups(ctx, cluster).For(report, pcs.ClusterCapacity)
	for _, held := range live {
		if !planned[held.Name] && !i.Ledger.Leaving(held.ID) {
			shares = append(shares, pcs.Share{Group: held.Name, Max: held.Stated().Max})
		}
	}
	var found rule.Report
	cluster.Cluster.CheckCapacity(&found, shares, overlap)
	i.addOnce(report, cluster, found)
}

// addOnce reports faults that several objects of a cluster can see from the first of them.
func (i *Inspector) addOnce(report *rule.Report, cluster Parent, found rule.Report, subject ...string) {
	for _, finding := range found.Findings {
		fault := append([]string{cluster.Key.Cluster, finding.Rule.ID, string(finding.Severity)}, subject...)
		if i.Ledger.first(strings.Join(fault, " ")) {
			report.Add(finding)
		}
	}
}

// CheckSockets warns if a scheduler, a cluster or queue, hands out sockets and a group has none.
func (i *Inspector) CheckSockets(ctx context.Context, report *rule.Report, cluster, group Parent, scheduler string) {
	facts := pcs.GroupFacts{Group: group.Group, Version: cluster.Versions.Of, Types: i.Types(ctx, group.Group.InstanceTypes)}
	if group.Versions.Known {
		facts.Version = group.Versions.Of
	}
	facts.Group.Custom = i.Ledger.Settings(group)
	var found rule.Report
	facts.Node().CheckSocketScheduling(&found, scheduler)
	i.addOnce(report, cluster, found, group.Object.DisplayName())
}

// CheckClusterSockets runs CheckSockets on a cluster's live groups, if its settings call for it.
func (i *Inspector) CheckClusterSockets(ctx context.Context, report *rule.Report, cluster Parent, settings slurm.Settings) {
	if !slurm.SelectsSockets(settings, nil) {
		return
	}
	live, _ := i.liveGroups(ctx, cluster).For(report, slurm.SocketScheduling)
	for _, held := range live {
		i.CheckSockets(ctx, report, cluster, i.Child(ctx, cluster, pcs.KindGroup, held.Name), cluster.Object.Label())
	}
}

// CheckQueueSockets runs CheckSockets on a queue's groups, if its settings or its cluster's call for it.
func (i *Inspector) CheckQueueSockets(ctx context.Context, report *rule.Report, cluster Parent, queue pcs.Queue) {
	if !cluster.Known || !slurm.SelectsSockets(i.Ledger.Settings(cluster).Slurm, queue.Custom.Slurm) {
		return
	}
	ids, _ := fact.Settled(queue.GroupIDs)
	var groups, creating []Parent
	for _, id := range ids {
		groups = append(groups, i.Child(ctx, cluster, pcs.KindGroup, id))
	}
	// New groups have no ids yet. If the queue awaits as many as are planned, they are these.
	i.Ledger.eachGroup(cluster.Key.Cluster, func(entry *Parent) {
		if entry.Creating {
			creating = append(creating, *entry)
		}
	})
	if len(queue.GroupIDs)-len(ids) >= len(creating) {
		groups = append(groups, creating...)
	}
	for _, group := range groups {
		if group.Known {
			i.CheckSockets(ctx, report, cluster, group, queue.Label())
		}
	}
}

// CheckAttachedQueueSockets is CheckQueueSockets for settings that are attached to a queue.
func (i *Inspector) CheckAttachedQueueSockets(ctx context.Context, report *rule.Report, cluster, queue Parent, settings slurm.Settings) {
	if !queue.Known || !slurm.SelectsSockets(i.Ledger.Settings(cluster).Slurm, settings) {
		return
	}
	if !queue.Planned {
		live := learn(ctx, i, func(client *awscloud.Client) (pcs.Queue, error) { return client.TaggedQueue(ctx, queue.Object.Ref()) })
		queue.Queue, _ = live.For(report, slurm.SocketScheduling)
	}
	queue.Queue.Custom.Slurm = settings
	i.CheckQueueSockets(ctx, report, cluster, queue.Queue)
}

// CheckMembers checks the groups that join a queue by ids which are known already.
func (i *Inspector) CheckMembers(ctx context.Context, report *rule.Report, cluster Parent, queue pcs.Queue, had []string) {
	ids, _ := fact.Settled(queue.GroupIDs)
	for _, id := range ids {
		if slices.Contains(had, id) || !cluster.Known {
			continue
		}
		switch group := i.Child(ctx, cluster, pcs.KindGroup, id); {
		case group.Failed:
			report.Postpone(group.Why, pcs.QueueMember)
		case group.Missing, cluster.Creating:
			report.Add(pcs.NoSuchMember(queue, cluster.Label(), id))
		}
	}
}

// Record puts a planned object in the ledger, checks that a new one's name is free, and returns it as recorded.
func (i *Inspector) Record(ctx context.Context, report *rule.Report, cluster, object Parent) Parent {
	recorded, namesake := i.Ledger.Plan(object)
	if namesake {
		report.Add(pcs.NamedTwice(object.Object))
	} else if object.Creating && !object.Key.Pending() && !cluster.Creating {
		if holder := i.Object(ctx, object.Key); holder.Known && holder.Value.ID != object.Replaces && holder.Value.Status != pcs.StatusDeleting {
			report.Add(pcs.NameInUse(holder.Value))
		}
	}
	return recorded
}

// CheckControllerSubnet checks the subnet of a cluster.
func (i *Inspector) CheckControllerSubnet(ctx context.Context, report *rule.Report, cluster pcs.Cluster) {
	cluster.CheckSubnet(report, i.subnets(ctx, []string{cluster.SubnetID}))
}

// CheckUpgrade judges every live group of a cluster under its next version. It reports whether it could.
func (i *Inspector) CheckUpgrade(ctx context.Context, report *rule.Report, cluster Parent, from slurm.Version) bool {
	live, known := i.liveGroups(ctx, cluster).For(report, slurm.UpgradeRules()...)
	for _, held := range live {
		facts := pcs.GroupFacts{Group: held, Version: cluster.Versions.Of, Types: i.Types(ctx, held.InstanceTypes)}
		facts.Node().CheckUpgrade(report, from)
	}
	return known
}
