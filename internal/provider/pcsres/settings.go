package pcsres

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const argSettings = "settings"

var settingsDefinition = definition{
	name: "slurm_custom_settings", schema: sync.OnceValue(settingsSchema), attached: true, timeout: attachedTimeout,
	kinds: []pcs.Kind{pcs.KindGroup, pcs.KindQueue, pcs.KindCluster},
}

// NewSettingsResource returns hpc_slurm_custom_settings.
func NewSettingsResource() resource.Resource {
	return &pcsResource[settingsModel, *settingsModel]{definition: settingsDefinition}
}

func settingsSchema() schema.Schema {
	return resourceSchema(
		"The Slurm settings of a PCS node group, queue or cluster, whoever made it. Each list that it sets is replaced whole, has no other "+
			"owner, and is cleared on destroy. With neither `compute_node_group` nor `queue`, the settings are the cluster's.",
		"The ARN of the group, queue or cluster.", attachedTimeout,
		attachedAttributes(),
		derivedAttributes("For a group: what Slurm is told about each node, going by these settings and the group's own."),
		attributes{
			"compute_node_group": optionalText("The group's name or id. Another group forces replacement.", isChildReference),
			"queue":              optionalText("The queue's name or id. Another queue forces replacement.", isChildReference),
			argSettings:          settingsAttribute("The Slurm settings, by name.", false),
			"gres":               gresAttribute(false),
			"slurmdbd_settings":  settingsAttribute("For a cluster: settings for `slurmdbd.conf`.", false),
			"cgroup_settings":    settingsAttribute("For a cluster: settings for `cgroup.conf`.", false),
		},
	)
}

type settingsModel struct {
	attachedModel
	derivedModel
	Queue            types.String `tfsdk:"queue"`
	Settings         types.Map    `tfsdk:"settings"`
	Gres             types.List   `tfsdk:"gres"`
	SlurmdbdSettings types.Map    `tfsdk:"slurmdbd_settings"`
	CgroupSettings   types.Map    `tfsdk:"cgroup_settings"`
}

func (m *settingsModel) label() string { return attachedLabel("Slurm settings", m.target()) }

func (m *settingsModel) settings() customArguments {
	return customArguments{slurm: &m.Settings, gres: &m.Gres, slurmdbd: &m.SlurmdbdSettings, cgroup: &m.CgroupSettings}
}

// target addresses the object as the arguments do.
func (m *settingsModel) target() pcs.Ref {
	switch {
	case m.Cluster.IsNull():
		return m.attachedTo()
	case !m.Group.IsNull():
		return pcs.Ref{Kind: pcs.KindGroup, Cluster: text(m.Cluster), Child: text(m.Group)}
	case !m.Queue.IsNull():
		return pcs.Ref{Kind: pcs.KindQueue, Cluster: text(m.Cluster), Child: text(m.Queue)}
	default:
		return pcs.ClusterRef(text(m.Cluster))
	}
}

// withInline adds the fields of a group that are not attached to anything. Other attached
// resources are left out, since they may be applied before this one or after it.
func (m *settingsModel) withInline(group pcs.Object) slurm.Custom {
	unattached := slices.DeleteFunc(group.Kind.Fields(), group.Tags.Attached)
	return group.Custom.Only(unattached...).With(m.settings().custom(), m.settings().set()...)
}

func (m *settingsModel) refresh(ctx context.Context, r *reading) error {
	object, err := r.client.Object(ctx, m.attachedTo())
	if err != nil {
		return err
	}
	if r.memory.Adopting {
		m.adopt(r, object)
	}
	for _, field := range m.settings().set() {
		m.settings().show(field, object.Custom)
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
		m.refreshDerived(ctx, r, cluster, group, m.withInline(object))
	}
	return nil
}

// adopt takes the lists that are in use and are not their object's own, and their owner's token.
func (m *settingsModel) adopt(r *reading, object pcs.Object) {
	m.adoptNames(r, object)
	if object.Kind == pcs.KindQueue {
		m.Queue = types.StringValue(object.Name)
	}
	for _, field := range object.Kind.Fields() {
		owner := object.Tags.Owner(field)
		rival := owner == pcs.OwnerInline || owner != "" && base.Known(m.Owner) && owner != text(m.Owner)
		if rival || owner == "" && object.Custom.Only(field).Empty() {
			continue
		}
		m.settings().show(field, object.Custom)
		if owner != "" {
			m.Owner = types.StringValue(owner)
		}
	}
	if len(m.settings().set()) == 0 {
		m.Settings = base.MapOf(nil)
	}
}

func (m *settingsModel) create(ctx context.Context, w *writing, config *settingsModel) error {
	return m.update(ctx, w, config, &settingsModel{})
}

func (m *settingsModel) update(ctx context.Context, w *writing, config, prior *settingsModel) error {
	target, err := m.resolve(ctx, w, m.target(), config.SlurmVersion)
	if err != nil {
		return err
	}
	var had []slurm.Field
	if prior.arn() == target.ARN {
		had = prior.settings().set()
	}
	return w.client.EditSettings(ctx, target.Ref(), func(object *pcs.Object) error {
		m.release(object, had, m.settings().set())
		for _, field := range m.settings().set() {
			// A field that is new to this resource is taken over, since its holder may be this one under an old name.
			owner := object.Tags.Owner(field)
			if owner == pcs.OwnerInline || slices.Contains(had, field) && !m.owns(*object, field) {
				if err := w.refuse(settingsFinding(pcs.SecondOwner(object.Label(), field, owner))); err != nil {
					return err
				}
			}
			object.Custom, object.Tags = object.Custom.With(m.settings().custom(), field), object.Tags.WithOwner(field, text(m.Owner))
		}
		m.locate(target)
		return nil
	})
}

func (m *settingsModel) owns(object pcs.Object, field slurm.Field) bool {
	owner := object.Tags.Owner(field)
	return owner == "" || owner == text(m.Owner)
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

func (m *settingsModel) delete(ctx context.Context, w *writing) error {
	w.Ledger.Leave(text(m.Owner))
	return w.client.EditSettings(ctx, m.attachedTo(), func(object *pcs.Object) error {
		m.release(object, m.settings().set(), nil)
		return nil
	})
}
