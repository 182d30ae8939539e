package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/topology"
)

// derivedModel is what node groups and attached settings derive from their cluster's version.
type derivedModel struct {
	SlurmVersion types.String `tfsdk:"slurm_version"`
	Topology     types.Object `tfsdk:"topology"`
}

func derivedAttributes(topologyDescription string) attributes {
	return attributes{
		"slurm_version": slurmVersionAttribute(),
		"topology": schema.SingleNestedAttribute{
			MarkdownDescription: topologyDescription + " It is known in the plan. A figure that the hardware table lacks is null. See [Topology](../guides/topology.md).",
			Computed:            true, Attributes: topology.Attributes(),
		},
	}
}

// settleVersion keeps the version that a refresh found. A cluster never goes
// back, so a lower argument is a finding, and not a change that could be made.
func (m *derivedModel) settleVersion(config, prior derivedModel) {
	if config.SlurmVersion.IsNull() || version(config.SlurmVersion).Before(version(prior.SlurmVersion)) {
		m.SlurmVersion = prior.SlurmVersion
	}
}

func versionClues(argument, recorded types.String) inspect.VersionClues {
	return inspect.VersionClues{Argument: version(argument), Pending: argument.IsUnknown(), Recorded: version(recorded)}
}

// planVersion shows the version that applies, where no argument gives it.
func (m *derivedModel) planVersion(p *planning, config, prior derivedModel, versions inspect.Versions) {
	if config.SlurmVersion.IsNull() {
		m.SlurmVersion = types.StringUnknown()
		if versions.Known && len(versions.AtApply) == 1 {
			m.SlurmVersion = types.StringValue(versions.Value.String())
		}
	}
	p.change(pcs.ArgVersion, !m.SlurmVersion.Equal(prior.SlurmVersion) || versions.Value != version(prior.SlurmVersion))
}

// planTopology derives the topology. Where a fact is lacking and no input changes, the prior one stands.
func (m *derivedModel) planTopology(p *planning, prior derivedModel, instanceTypes pcs.InstanceTypes, versions inspect.Versions, custom slurm.Custom) {
	lacking := instanceTypes.Tentative || !instanceTypes.Specs.Known && !p.HardwareUnknown
	if lacking && !p.touches(pcs.ArgVersion, pcs.ArgInstanceTypes, string(slurm.FieldSlurm), string(slurm.FieldGres), argGroupID) {
		return
	}
	m.Topology = topology.Planned(instanceTypes, versions.AtApply, custom)
	p.change("topology", !m.Topology.Equal(prior.Topology))
}

// refreshDerived follows the cluster's version, and warns if an upgrade made elsewhere has changed the topology.
func (m *derivedModel) refreshDerived(ctx context.Context, r *reading, cluster pcs.Cluster, group pcs.Group, shown slurm.Custom) {
	before := version(m.SlurmVersion)
	m.SlurmVersion = types.StringValue(cluster.Version.String())
	facts := pcs.GroupFacts{Group: group, Version: fact.Is(cluster.Version), Types: r.Types(ctx, group.InstanceTypes)}
	if facts.Types.Specs.Known && (!facts.Types.Tentative || !base.Known(m.Topology)) {
		m.Topology = topology.Value(slurm.Derive(facts.Types.Specs.Value, cluster.Version, shown))
	}
	facts.Node().CheckTopologyChange(&r.report, before)
}
