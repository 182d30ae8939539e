package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// CheckQuotas compares a group's maximum with its subnets' addresses, and its cluster's groups with the vCPU quota that it counts against.
func (i *Inspector) CheckQuotas(ctx context.Context, report *rule.Report, cluster Parent, facts pcs.GroupFacts) {
	group := facts.Group
	if group.Max.Value == 0 {
		return
	}
	if free, known := facts.FreeAddresses(); known && group.Max.Value*facts.Template.Value.Addresses() > free {
		running := fact.Is(0)
		if group.ID != "" {
			running = i.Running(ctx, group.ID)
		}
		if count, counted := running.For(report, pcs.AWSQuota); counted {
			facts.CheckAddresses(report, count)
		}
	}
	quota, counts := group.VCPUQuota()
	if !counts || facts.Template.Value.Unknown.Market || facts.Template.Value.ReservationID != "" {
		return
	}
	limit := lookup(ctx, i, func(client *awscloud.Client) (int, error) { return client.Quota(ctx, quota) })
	var shares []pcs.Share
	if limit.Known {
		shares = i.vCPUShares(ctx, cluster, quota, limit.Value)
	}
	pcs.CheckVCPUs(report, cmp.Or(cluster.Object.Name, cluster.Key.Cluster), quota, limit, shares)
}

// vCPUShares lists what a cluster's groups may take of a quota: those planned so far as they will be, and the others as they are.
func (i *Inspector) vCPUShares(ctx context.Context, cluster Parent, quota pcs.Quota, limit int) []pcs.Share {
	var groups []pcs.PlannedGroup
	planned := map[string]bool{}
	i.Ledger.eachGroup(cluster.Key.Cluster, func(entry *Parent) {
		groups, planned[entry.Object.Name] = append(groups, entry.Group), true
	})
	for _, remote := range i.liveGroups(ctx, cluster).Value {
		if !planned[remote.Name] && !i.Ledger.Deleting(remote.ID) {
			groups = append(groups, remote.Desired().Planned())
		}
	}
	groups = slices.DeleteFunc(groups, func(group pcs.PlannedGroup) bool {
		own, counts := group.VCPUQuota()
		return !counts || own != quota || group.Max.Value == 0
	})
	shares, total := make([]pcs.Share, len(groups)), 0
	for n, group := range groups {
		for _, spec := range i.Types(ctx, group.InstanceTypes).Specs.Value {
			shares[n] = pcs.Share{Group: cmp.Or(group.DisplayName(), "a new group"), Max: fact.Is(group.Max.Value * spec.VCPUs)}
		}
		total += shares[n].Max.Value
	}
	// A reservation counts against the quota from the day it is made, so its nodes need no more. Telling takes a read of each template.
	for n, group := range groups {
		if total > limit && i.TemplateOf(ctx, group).Value.ReservationID != "" {
			shares[n].Max = fact.Is(0)
		}
	}
	return slices.DeleteFunc(shares, func(share pcs.Share) bool { return share.Max.Value == 0 })
}

// CheckCount adds a new cluster, group or queue, and the others planned so far, to those that exist. Cluster is empty for a cluster.
func (i *Inspector) CheckCount(ctx context.Context, report *rule.Report, cluster Parent, kind pcs.Kind) {
	existing := fact.Is[[]pcs.Object](nil)
	switch {
	case kind != pcs.KindCluster && (!cluster.Known || cluster.Key.Incomplete()):
		return
	case !cluster.Creating:
		existing = lookup(ctx, i, func(client *awscloud.Client) ([]pcs.Object, error) { return client.List(ctx, kind, cluster.Object.ID) })
	}
	live, _ := existing.For(report, pcs.AWSQuota)
	added := i.Ledger.countAdded(kind, cluster.Key.Cluster, live)
	switch {
	case kind != pcs.KindCluster:
		pcs.CheckChildCount(report, cluster.Object, kind, len(live), added)
	case added > 0 && len(live)+added > pcs.DefaultMaxClusters:
		limit := lookup(ctx, i, func(client *awscloud.Client) (int, error) { return client.Quota(ctx, pcs.ClusterQuota) })
		if !limit.Known && limit.Why == "" {
			limit = fact.Is(pcs.DefaultMaxClusters)
		}
		pcs.CheckClusterCount(report, limit, len(live)+added)
	}
}
