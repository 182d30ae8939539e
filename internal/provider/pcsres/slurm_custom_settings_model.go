package pcsres

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

type settingsModel struct {
	attachedModel
	topologyModel
	Queue            types.String `tfsdk:"queue"`
	Settings         types.Map    `tfsdk:"settings"`
	Gres             types.List   `tfsdk:"gres"`
	SlurmdbdSettings types.Map    `tfsdk:"slurmdbd_settings"`
	CgroupSettings   types.Map    `tfsdk:"cgroup_settings"`
}

func (m *settingsModel) label() string { return attachedLabel("Slurm settings", m.target()) }

func (m *settingsModel) settings() settingsArguments {
	return settingsArguments{slurm: &m.Settings, gres: &m.Gres, slurmdbd: &m.SlurmdbdSettings, cgroup: &m.CgroupSettings}
}

// target addresses the object as the arguments do.
func (m *settingsModel) target() pcs.Ref {
	switch {
	case m.Cluster.IsNull():
		return m.attachedTo()
	case !m.Group.IsNull():
		return pcs.Ref{Kind: pcs.KindGroup, Cluster: m.Cluster.ValueString(), Child: m.Group.ValueString()}
	case !m.Queue.IsNull():
		return pcs.Ref{Kind: pcs.KindQueue, Cluster: m.Cluster.ValueString(), Child: m.Queue.ValueString()}
	default:
		return pcs.ClusterRef(m.Cluster.ValueString())
	}
}

// withInline adds the fields of a group that are not attached to anything. Other attached
// resources are left out, since they may be applied before this one or after it.
func (m *settingsModel) withInline(group pcs.Object) slurm.Custom {
	unattached := slices.DeleteFunc(group.Kind.Fields(), group.Tags.Attached)
	return group.Custom.Only(unattached...).With(m.settings().custom(), m.settings().set()...)
}

func (m *settingsModel) read(ctx context.Context, r *reader) error {
	object, err := r.client.Object(ctx, m.attachedTo())
	if err != nil {
		return err
	}
	if r.private.Adopting {
		m.adopt(r, object)
	}
	for _, field := range m.settings().set() {
		m.settings().setFromAPI(field, object.Custom)
	}
	cluster, clusterKnown := refreshCluster(ctx, r, object.Ref().Cluster, &m.Cluster)
	switch {
	case !clusterKnown:
	case object.Kind != pcs.KindGroup:
		m.SlurmVersion = types.StringValue(cluster.Version.String())
	default:
		group, err := r.client.Group(ctx, object.Ref())
		if err != nil {
			return err
		}
		m.refreshTopology(ctx, r, cluster, group.Planned(), m.withInline(object))
	}
	return nil
}

// adopt takes the lists that are in use and are not their object's own, and their owner's token.
func (m *settingsModel) adopt(r *reader, object pcs.Object) {
	m.adoptNames(r, object)
	if object.Kind == pcs.KindQueue {
		m.Queue = types.StringValue(object.Name)
	}
	for _, field := range object.Kind.Fields() {
		owner := object.Tags.Owner(field)
		rival := owner == pcs.OwnerInline || owner != "" && base.Known(m.Owner) && owner != m.Owner.ValueString()
		if rival || owner == "" && object.Custom.Only(field).Empty() {
			continue
		}
		m.settings().setFromAPI(field, object.Custom)
		if owner != "" {
			m.Owner = types.StringValue(owner)
		}
	}
	if len(m.settings().set()) == 0 {
		m.Settings = base.MapOf(nil)
	}
}

func (m *settingsModel) owns(object pcs.Object, field slurm.Field) bool {
	owner := object.Tags.Owner(field)
	return owner == "" || owner == m.Owner.ValueString()
}

// release clears the fields that the resource had and does not keep, unless another has taken them over.
func (m *settingsModel) release(object *pcs.Object, had, kept []slurm.Field) {
	for _, field := range object.Kind.Fields() {
		// A failed update can leave the resource's mark on a field that its state lacks.
		marked := object.Tags.Attached(field) && m.owns(*object, field)
		if !slices.Contains(kept, field) && (marked || slices.Contains(had, field) && m.owns(*object, field)) {
			object.Custom, object.Tags = object.Custom.With(slurm.Custom{}, field), object.Tags.WithOwner(field, "")
		}
	}
}
