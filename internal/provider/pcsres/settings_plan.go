package pcsres

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/topology"
)

// settingsFinding points a finding at `settings`, which the rules know as slurm_settings.
func settingsFinding(finding rule.Finding) rule.Finding {
	report := rule.Report{Findings: []rule.Finding{finding}}
	report.Relocate(string(slurm.FieldSlurm), argSettings)
	return report.Findings[0]
}

func (m *settingsModel) validate() (diags diag.Diagnostics) {
	target := m.target()
	for _, finding := range slurm.CheckDuplicates(target.Label(), m.settings().custom()) {
		diags.Append(base.Diagnostics([]rule.Finding{settingsFinding(finding)})...)
	}
	if len(m.settings().set()) == 0 {
		diags.AddAttributeError(path.Root(argSettings), "Nothing to set", "Give settings, gres, slurmdbd_settings or cgroup_settings.")
	}
	if m.Group.IsUnknown() || m.Queue.IsUnknown() {
		return diags
	}
	if !m.Group.IsNull() && !m.Queue.IsNull() {
		diags.AddAttributeError(path.Root("queue"), "Both compute_node_group and queue are set", "Use one resource for each.")
	}
	misplaced := func(argument string) {
		diags.AddAttributeError(path.Root(argument), "A "+string(target.Kind)+" has no "+argument,
			"gres and instance_types go with compute_node_group. slurmdbd_settings and cgroup_settings go with a cluster alone.")
	}
	for _, field := range m.settings().surelySet() {
		if !slices.Contains(target.Kind.Fields(), field) {
			misplaced(string(field))
		}
	}
	if target.Kind != pcs.KindGroup && base.Known(m.InstanceTypes) {
		misplaced(pcs.ArgInstanceTypes)
	}
	return diags
}

func (m *settingsModel) settle(ctx context.Context, p *planning, config, prior *settingsModel) {
	if prior == nil {
		return
	}
	m.settings().keepSpelling(prior.settings())
	m.settleTarget(ctx, p, &prior.attachedModel)
	p.settleReference(ctx, "queue", &m.Queue, prior.Queue, prior.attachedTo())
	if !p.Cluster(ctx, text(m.Cluster)).Creating {
		m.settleVersion(config.derivedModel, prior.derivedModel)
	}
}

func (m *settingsModel) check(ctx context.Context, p *planning, config, prior *settingsModel) {
	p.change(string(slurm.FieldSlurm), p.changed[argSettings])
	ref := m.target()
	target, cluster := p.Target(ctx, ref, m.clues(p))
	m.follow(p, target)
	var before derivedModel
	if prior != nil && !cluster.Creating {
		before = prior.derivedModel
	}
	versions := p.Versions(&p.report, ref.Label(), versionClues(config.SlurmVersion, before.SlurmVersion), cluster, target)
	m.planVersion(p, config.derivedModel, before, versions)
	m.checkOwnership(p, target)

	subject := slurm.Subject{Name: target.Label(), Version: versions.Of}
	custom := m.settings().custom()
	switch ref.Kind {
	case pcs.KindGroup:
		m.checkGroup(ctx, p, subject, target, cluster, before, versions)
	case pcs.KindQueue:
		subject.CheckQueue(&p.report, custom.Slurm)
		p.CheckAttachedQueueSockets(ctx, &p.report, cluster, target, custom.Slurm)
	case pcs.KindCluster:
		subject.CheckCluster(&p.report, custom, cluster.Cluster.MaxJobs())
		if p.touches(argSettings) {
			p.CheckClusterSockets(ctx, &p.report, cluster, custom.Slurm)
		}
	}
	if ref.Kind != pcs.KindGroup && !m.Group.IsUnknown() {
		m.Topology = types.ObjectNull(topology.Type.AttrTypes)
	}
	// With instance_types or slurm_version set, a missing target is taken to be on its way.
	if target.Failed || target.Missing && m.InstanceTypes.IsNull() && config.SlurmVersion.IsNull() {
		p.report.Postpone(target.Why, pcs.SettingsOwner)
	}
	p.report.Relocate(string(slurm.FieldSlurm), argSettings)
}

func (m *settingsModel) checkOwnership(p *planning, target inspect.Parent) {
	claim := inspect.Claim{Owner: p.memory.Old.Owner, Custom: m.settings().custom()}
	for _, field := range m.settings().surelySet() {
		owner := target.Object.Tags.Owner(field)
		finding := pcs.SecondOwner(target.Label(), field, owner)
		_, rival := p.Ledger.Claim(target, field, claim)
		switch {
		case rival, owner == pcs.OwnerInline && target.Planned:
			p.report.Add(finding)
		case p.isOurs(owner):
		case owner == pcs.OwnerInline, p.changed != nil, !target.Object.Custom.Only(field).Equal(claim.Custom.Only(field)):
			// A new resource with the same settings as the holder's is a rename, and needs no word.
			p.report.Add(finding.As(rule.Warning))
		}
	}
}

func (m *settingsModel) checkGroup(ctx context.Context, p *planning, subject slurm.Subject, group, cluster inspect.Parent, before derivedModel, versions inspect.Versions) {
	own, fields := m.settings().custom(), m.settings().set()
	instanceTypes := p.TypesOf(ctx, inspect.TypeNames(&p.report, subject.Name, texts(m.InstanceTypes), group))
	if !group.Planned {
		instanceTypes.CheckDescribed(&p.report, subject.Name)
	}
	others, shown := p.Ledger.Settings(group), m.withInline(group.Object)
	if !group.Known {
		// What the group has besides is not known, and may matter to the GPUs.
		others = slurm.UnknownCustom()
		shown = slurm.Custom{Slurm: others.Slurm}.With(own, fields...)
	}
	node := slurm.Node{Subject: subject, Types: instanceTypes.Specs, Custom: others.With(own, fields...)}
	node.CheckFields(&p.report, fields)
	if !cluster.UpgradeChecked {
		node.CheckTopologyChange(&p.report, version(before.SlurmVersion))
	}
	if group.Known || p.touches() {
		m.planTopology(p, before, instanceTypes, versions, shown)
	}
	if !group.Known && !slices.Contains(fields, slurm.FieldGres) && p.touches() {
		m.Topology = topology.WithUnknownAutodetect(m.Topology)
	}
}

func (m *settingsModel) expectUpdate(changed rule.Changes) {
	m.expectOwner()
	// With no status of its own, this is what makes Terraform repeat an update that failed.
	if !changed.Any() {
		m.ID = types.StringUnknown()
	}
}

func (m *settingsModel) checkDestroy(ctx context.Context, p *planning) {
	p.Ledger.Leave(text(m.Owner))
	if m.Group.IsNull() {
		return
	}
	if held := p.Held(ctx, m.attachedTo()); held.Known {
		p.Node(ctx, held.Value, p.Cluster(ctx, held.Value.ClusterID).Versions.Of).CheckWithout(&p.report, m.settings().set())
	}
}
