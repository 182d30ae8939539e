package pcsres

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const nameSuffixLength = 8

var templateType = objectTypeOf(templateAttributes)

type groupModel struct {
	childModel
	derivedModel
	NamePrefix     types.String `tfsdk:"name_prefix"`
	InstanceTypes  types.Set    `tfsdk:"instance_types"`
	SubnetIDs      types.List   `tfsdk:"subnet_ids"`
	Template       types.Object `tfsdk:"launch_template"`
	ProfileARN     types.String `tfsdk:"iam_instance_profile_arn"`
	AMI            types.String `tfsdk:"ami_id"`
	Min            types.Int64  `tfsdk:"min_instance_count"`
	Max            types.Int64  `tfsdk:"max_instance_count"`
	PurchaseOption types.String `tfsdk:"purchase_option"`
	SpotStrategy   types.String `tfsdk:"spot_allocation_strategy"`
	IdleSeconds    types.Int64  `tfsdk:"scale_down_idle_seconds"`
	SlurmSettings  types.Map    `tfsdk:"slurm_settings"`
	Gres           types.List   `tfsdk:"gres"`
	Lifecycle      types.Object `tfsdk:"lifecycle_actions"`
}

func (m *groupModel) label() string {
	return pcs.Object{Kind: pcs.KindGroup, Name: text(m.Name), NamePrefix: m.NamePrefix.ValueString()}.Label()
}

func (m *groupModel) settings() customArguments {
	return customArguments{slurm: &m.SlurmSettings, gres: &m.Gres}
}

// stated is the group that the model describes.
func (m *groupModel) stated() pcs.Group {
	object := m.object(pcs.KindGroup, m.settings())
	object.NamePrefix = m.NamePrefix.ValueString()
	return pcs.Group{
		Object: object,
		Capacity: pcs.Capacity{
			Min: count(m.Min), Max: count(m.Max), SubnetIDs: texts(m.SubnetIDs),
			Template: pcs.TemplateRef{ID: memberText(m.Template, "id"), Version: memberText(m.Template, "version")},
		},
		InstanceTypes:  texts(m.InstanceTypes),
		ProfileARN:     text(m.ProfileARN),
		AMI:            text(m.AMI),
		PurchaseOption: pcs.PurchaseOption(text(m.PurchaseOption)),
		SpotStrategy:   text(m.SpotStrategy),
		IdleSeconds:    count(m.IdleSeconds),
		Lifecycle:      lifecycleOf(m.Lifecycle),
	}
}

// showGroup sets the arguments that are the group's alone.
func (m *groupModel) showGroup(stated pcs.Group) {
	m.InstanceTypes, m.SubnetIDs = base.SetOf(stated.InstanceTypes), base.ListOf(stated.SubnetIDs)
	m.ProfileARN, m.AMI = types.StringValue(stated.ProfileARN), base.StringOrNull(stated.AMI)
	m.Min, m.Max, m.IdleSeconds = number(stated.Min), number(stated.Max), base.CountOrNull(stated.IdleSeconds)
	m.PurchaseOption, m.SpotStrategy = types.StringValue(string(stated.PurchaseOption)), base.StringOrNull(stated.SpotStrategy)
	m.Template = types.ObjectNull(templateType.AttrTypes)
	if stated.Template.Known() {
		m.Template = objectOf(templateType, map[string]attr.Value{
			"id": types.StringValue(stated.Template.ID), "version": types.StringValue(stated.Template.Version),
		})
	}
	if !lifecycleOf(m.Lifecycle).Equal(stated.Lifecycle) {
		m.Lifecycle = lifecycleValue(stated.Lifecycle)
	}
}

func (m *groupModel) refresh(ctx context.Context, r *reading) error {
	before := m.stated()
	held, err := r.client.Group(ctx, before.Ref())
	if err != nil {
		return err
	}
	stated := held.Stated()
	cluster, clusterKnown := refreshCluster(ctx, r, held.ClusterID, &m.Cluster)
	if before.IdleSeconds == 0 && stated.InheritsIdleTime(cluster) {
		stated.IdleSeconds = 0
	}
	if before.Template.IsAlias() && before.Template.ID == stated.Template.ID {
		if resolved := r.Template(ctx, before.Template); !resolved.Known || resolved.Value.Ref == stated.Template {
			stated.Template = before.Template
		}
	}
	m.showGroup(stated)
	m.refreshObject(r, held.Object, m.settings())
	if clusterKnown {
		stated.Custom = ownSettings(held.Object)
		m.refreshDerived(ctx, r, cluster, stated, m.settings().custom())
	}
	held.CheckParked(&r.report)
	return nil
}

func (m *groupModel) create(ctx context.Context, w *writing, config *groupModel) error {
	cluster, err := w.verifiedCluster(ctx, text(m.Cluster), m.label(), config.SlurmVersion)
	if err != nil {
		return err
	}
	if m.Name.IsUnknown() {
		m.Name = types.StringValue(m.NamePrefix.ValueString() + strings.ToLower(rand.Text()[:nameSuffixLength]))
	}
	// From here on the cloud lists the group, so the ledger must not count it too.
	m.applied(ctx, w, pcs.KindGroup, m.NamePrefix.ValueString())
	group := m.stated()
	group.ClusterID = cluster.ID
	if err := m.writeObject(w, &group.Object, m.settings(), config.settings()); err != nil {
		return err
	}
	made, err := w.client.CreateGroup(ctx, group.Saying())
	if made.ID != "" {
		m.locate(made)
	}
	return err
}

func (m *groupModel) update(ctx context.Context, w *writing, config, _ *groupModel) error {
	planned := m.stated()
	if _, err := w.verifiedCluster(ctx, planned.ClusterID, m.label(), config.SlurmVersion); err != nil {
		return err
	}
	defer m.applied(ctx, w, pcs.KindGroup, "")
	return w.client.UpdateGroup(ctx, planned.Ref(), func(group *pcs.Group) error {
		next := planned
		next.Object, next.InstanceTypes = group.Object, group.InstanceTypes
		// An alias that has moved since the plan, or the cluster's idle time shown as the group's, is nothing to act on.
		if !w.changed[pcs.ArgTemplate] && planned.Template.IsAlias() {
			next.Template = group.Template
		}
		if !w.changed[pcs.ArgIdleSeconds] {
			next.IdleSeconds = group.IdleSeconds
		}
		err := m.writeObject(w, &next.Object, m.settings(), config.settings())
		*group = next.Saying()
		return err
	})
}

func (m *groupModel) delete(ctx context.Context, w *writing) error {
	group := m.stated()
	err := w.client.DeleteGroup(ctx, group.Ref(), group.PurchaseOption == pcs.CapacityBlock)
	if err == nil {
		w.Ledger.Leave(group.ID)
	}
	return err
}
