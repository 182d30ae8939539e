package inspect

import (
	"cmp"
	"context"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// CheckCapacity adds up a cluster's groups, as planned so far or else as they
// are. Overlap is the maximum of a group that outlives its replacement's creation.
func (i *Inspector) CheckCapacity(ctx context.Context, report *rule.Report, cluster Parent, overlap int) {
	if !cluster.Known || cluster.Key.Incomplete() {
		return
	}
	var shares []pcs.Share
	planned := map[string]bool{}
	i.Ledger.eachGroup(cluster.Key.Cluster, func(entry *Parent) {
		planned[entry.Object.Name] = true
		shares = append(shares, pcs.Share{Group: cmp.Or(entry.Object.DisplayName(), "a new group"), Max: entry.Group.Max})
	})
	live, _ := i.liveGroups(ctx, cluster).For(report, pcs.ClusterCapacity)
	for _, remote := range live {
		if !planned[remote.Name] && !i.Ledger.Deleting(remote.ID) {
			shares = append(shares, pcs.Share{Group: remote.Name, Max: fact.Is(remote.Desired().Max)})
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

// CheckControllerSubnet checks the subnet of a cluster.
func (i *Inspector) CheckControllerSubnet(ctx context.Context, report *rule.Report, cluster pcs.PlannedCluster) {
	cluster.CheckSubnet(report, i.subnets(ctx, fact.List{cluster.SubnetID}))
}

// CheckUpgrade judges every live group of a cluster under its next version. It reports whether it could.
func (i *Inspector) CheckUpgrade(ctx context.Context, report *rule.Report, cluster Parent, from slurm.Version) bool {
	live, known := i.liveGroups(ctx, cluster).For(report, slurm.UpgradeRules()...)
	for _, remote := range live {
		i.Node(ctx, remote.Planned(), cluster.Versions.Of).CheckUpgrade(report, from)
	}
	return known
}
