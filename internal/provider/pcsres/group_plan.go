package pcsres

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

func (m *groupModel) validate() diag.Diagnostics {
	group := m.stated()
	group.PurchaseOption = cmp.Or(group.PurchaseOption, pcs.OnDemand)
	diags := append(base.Diagnostics(group.CheckArguments()), validateLifecycle(group.Lifecycle)...)
	if m.Name.IsNull() && m.NamePrefix.IsNull() || base.Known(m.Name) && base.Known(m.NamePrefix) {
		diags.AddAttributeError(path.Root("name"), "A node group needs either name or name_prefix", "Set exactly one of them.")
	}
	return diags
}

func (m *groupModel) settle(ctx context.Context, p *planning, config, prior *groupModel) {
	m.settleTags(p)
	if config.SpotStrategy.IsNull() {
		switch m.SpotStrategy = types.StringNull(); {
		case m.PurchaseOption.IsUnknown():
			m.SpotStrategy = types.StringUnknown()
		case text(m.PurchaseOption) == string(pcs.Spot):
			m.SpotStrategy = types.StringValue(pcs.DefaultSpotStrategy)
		}
	}
	if prior == nil {
		if config.Name.IsNull() {
			m.Name = types.StringUnknown()
		}
		m.settings().settleInline(config.settings(), customArguments{}, nil)
		return
	}
	m.settings().settleInline(config.settings(), prior.settings(), p.memory.Inline)
	m.settleVersion(config.derivedModel, prior.derivedModel)
	m.settleCluster(ctx, p, &prior.childModel)
	p.memory.Old.Max = count(prior.Max)
	p.replaceIf(!m.InstanceTypes.Equal(prior.InstanceTypes), pcs.ArgInstanceTypes)
	if config.Name.IsNull() {
		m.Name = prior.Name
		p.replaceIf(!strings.HasPrefix(text(prior.Name), text(m.NamePrefix)), "name")
	}
	p.replaceIf(!m.Name.Equal(prior.Name), "name")
}

func (m *groupModel) check(ctx context.Context, p *planning, config, prior *groupModel) {
	var before derivedModel
	if prior != nil {
		before = prior.derivedModel
	}
	if m.Template.IsNull() && p.touches(pcs.ArgTemplate) {
		p.diags.AddAttributeError(path.Root(pcs.ArgTemplate), m.label()+" needs a launch_template",
			"The provider can adopt a group whose template PCS manages, but cannot make one: the AWS SDK has no way to ask for that.")
	}
	cluster := p.Cluster(ctx, text(m.Cluster))
	versions := p.Versions(&p.report, m.label(), versionClues(config.SlurmVersion, before.SlurmVersion), cluster, inspect.Parent{})
	m.planVersion(p, config.derivedModel, before, versions)

	group := m.stated()
	group.Object = m.project(ctx, p, group.Object, m.settings(), config.settings())
	group = group.Saying()
	entry := p.entry(cluster, group.Object)
	entry.Group, entry.Versions = group, versions
	entry = p.Record(ctx, &p.report, cluster, entry)

	group.Custom = ownSettings(group.Object)
	facts := p.GroupFacts(ctx, group, cluster, versions.Of, p.touches(pcs.ArgSubnets, pcs.ArgTemplate))
	facts.Check(&p.report)
	facts.Node().Check(&p.report)
	if !cluster.UpgradeChecked {
		facts.Node().CheckTopologyChange(&p.report, version(before.SlurmVersion))
	}
	if slurm.SelectsSockets(p.Ledger.Settings(cluster).Slurm, nil) {
		p.CheckSockets(ctx, &p.report, cluster, entry, cluster.Key.Label())
	}
	m.planTopology(p, before, facts.Types, versions, m.settings().custom())

	link := inspect.Link{Cluster: cluster, Group: entry, OldGroupID: group.ID, Changing: p.touches(), Version: versions.Of}
	if prior == nil {
		m.checkNew(ctx, p, cluster, versions)
	} else {
		link.PreviousID = m.checkUpdate(ctx, p, cluster, prior.stated(), facts)
	}
	p.CheckDirectLink(ctx, &p.report, link, facts.Template.Value)
}

func (m *groupModel) checkNew(ctx context.Context, p *planning, cluster inspect.Parent, versions inspect.Versions) {
	overlap := 0
	if old, replacing := p.replaced(pcs.KindGroup); replacing {
		if p.memory.Old.Max > 0 {
			pcs.CheckReplacement(&p.report, old)
		}
		// name_prefix has no use but create_before_destroy, which a provider cannot see.
		switch {
		case p.Ledger.Leaving(old.ClusterID):
		case m.NamePrefix.IsNull():
			pcs.CheckLeavingQueues(&p.report, old, p.Queues(ctx, old.ClusterID))
		case old.ClusterID == cluster.Object.ID:
			overlap = p.memory.Old.Max
		}
	}
	switch {
	case cluster.Missing:
		// With slurm_version set, the cluster is taken to be on its way.
		versions.For(&p.report, pcs.ClusterCapacity)
	case cluster.Failed:
		p.report.Postpone(cluster.Why, pcs.ClusterCapacity)
	default:
		p.CheckCapacity(ctx, &p.report, cluster, overlap)
	}
}

// checkUpdate returns the block that the group is on now, if any.
func (m *groupModel) checkUpdate(ctx context.Context, p *planning, cluster inspect.Parent, before pcs.Group, facts pcs.GroupFacts) string {
	after, held := facts.Group, p.Held(ctx, before.Ref())
	block := ""
	if before.PurchaseOption == pcs.CapacityBlock {
		block = cmp.Or(p.BlockOf(ctx, held.Value), p.Template(ctx, before.Template).Value.ReservationID)
	}
	reservation := p.Reservation(ctx, block)
	hadOwnBlock := block != "" && held.Value.AssociatedBlock() == ""
	pcs.Update{
		Before: before, After: after, Changed: p.changed, NoNodes: held.Value.Parked() || reservation.Known && !reservation.Value.Running(p.Now(ctx)),
		Parks: after.PurchaseOption == pcs.CapacityBlock && facts.Template.Known && facts.Template.Value.ReservationID == "" &&
			(before.PurchaseOption != pcs.CapacityBlock || hadOwnBlock),
	}.Check(&p.report)
	if after.Max > before.Max {
		p.CheckCapacity(ctx, &p.report, cluster, 0)
	}
	return block
}

func (m *groupModel) checkDestroy(ctx context.Context, p *planning) {
	group := m.stated()
	p.Ledger.Leave(group.ID)
	pcs.CheckLeavingQueues(&p.report, group.Object, p.Queues(ctx, group.ClusterID))
}
