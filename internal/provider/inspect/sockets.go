package inspect

import (
	"context"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// CheckSockets warns if a scheduler, a cluster or queue, hands out sockets and a group has none.
func (i *Inspector) CheckSockets(ctx context.Context, report *rule.Report, cluster, group Parent, scheduler string) {
	node := i.Node(ctx, group.Group, cluster.Versions.Of)
	if group.Versions.Known {
		node.Version = group.Versions.Of
	}
	node.Custom = i.Ledger.Settings(group)
	var found rule.Report
	node.CheckSocketScheduling(&found, scheduler)
	for _, finding := range found.Findings {
		report.Add(finding.Once(finding.Rule.ID, cluster.Key.Cluster, group.Object.DisplayName()))
	}
}

// CheckClusterSockets runs CheckSockets on a cluster's live groups, if its settings call for it.
func (i *Inspector) CheckClusterSockets(ctx context.Context, report *rule.Report, cluster Parent, settings slurm.Settings) {
	if !slurm.SelectsSockets(settings, nil) {
		return
	}
	live, _ := i.liveGroups(ctx, cluster).For(report, slurm.SocketScheduling)
	for _, remote := range live {
		i.CheckSockets(ctx, report, cluster, i.Child(ctx, cluster, pcs.KindGroup, remote.Name), cluster.Object.Label())
	}
}

// CheckQueueSockets runs CheckSockets on a queue's groups, if its settings or its cluster's call for it.
func (i *Inspector) CheckQueueSockets(ctx context.Context, report *rule.Report, cluster Parent, queue pcs.PlannedQueue) {
	if !cluster.Known || !slurm.SelectsSockets(i.Ledger.Settings(cluster).Slurm, queue.Custom.Slurm) {
		return
	}
	ids, _ := queue.GroupIDs.Values()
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
		live := lookup(ctx, i, func(client *awscloud.Client) (pcs.Queue, error) { return client.TaggedQueue(ctx, queue.Object.Ref()) })
		remote, _ := live.For(report, slurm.SocketScheduling)
		queue.Queue = remote.Planned()
	}
	queue.Queue.Custom.Slurm = settings
	i.CheckQueueSockets(ctx, report, cluster, queue.Queue)
}
