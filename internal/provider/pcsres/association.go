package pcsres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

var associationDefinition = definition{
	name: "capacity_block_association", schema: sync.OnceValue(associationSchema), kinds: []pcs.Kind{pcs.KindGroup}, attached: true, timeout: attachedTimeout,
}

// NewAssociationResource returns hpc_capacity_block_association.
func NewAssociationResource() resource.Resource {
	return &pcsResource[associationModel, *associationModel]{definition: associationDefinition}
}

func associationSchema() schema.Schema {
	return resourceSchema(
		"Links a node group to an EC2 Capacity Block that you have bought, through a copy of the group's launch template. It never buys or "+
			"cancels a block. Destroying it parks the group at 0 nodes. See [Capacity Blocks](../guides/capacity-blocks.md).",
		"The group's ARN.", attachedTimeout, attachedAttributes(), blockAttributes(),
		attributes{
			"compute_node_group":      requiredText("The group's name or id. Another group forces replacement.", isChildReference),
			"capacity_reservation_id": requiredText("The block's reservation id, `cr-...`. Changing it rolls the group over, in place."),
			"slurm_version":           optionalText("The cluster's Slurm version."+versionNote, isSlurmVersion),
			"expiry_warning":          optionalText("How long before `usable_until` plans start to warn, such as `168h`. Default: `72h`."),
			"launch_template_id":      computedText("The id of the copy of the group's launch template."),
			"linked": schema.BoolAttribute{
				MarkdownDescription: "Whether the group is on the block. After an outside edit it is false, and the next apply links it again unless the block has ended.",
				Computed:            true,
			},
		},
	)
}

type associationModel struct {
	attachedModel
	blockModel
	ReservationID types.String `tfsdk:"capacity_reservation_id"`
	SlurmVersion  types.String `tfsdk:"slurm_version"`
	ExpiryWarning types.String `tfsdk:"expiry_warning"`
	TemplateID    types.String `tfsdk:"launch_template_id"`
	Linked        types.Bool   `tfsdk:"linked"`
}

func (m *associationModel) label() string {
	return attachedLabel("Capacity Block association", m.target())
}

func (m *associationModel) target() pcs.Ref {
	if m.Cluster.IsNull() {
		return m.attachedTo()
	}
	return pcs.Ref{Kind: pcs.KindGroup, Cluster: text(m.Cluster), Child: text(m.Group)}
}

func (m *associationModel) association() awscloud.Association {
	return awscloud.Association{Group: m.attachedTo(), Owner: text(m.Owner), ReservationID: text(m.ReservationID)}
}

func (m *associationModel) expiryWarning() (time.Duration, error) {
	if !base.Known(m.ExpiryWarning) {
		return pcs.DefaultExpiryWarning, nil
	}
	return time.ParseDuration(m.ExpiryWarning.ValueString())
}

// refresh keeps an association whose group is gone. It still has a copy to
// delete, and creating it afresh would be refused once its block has ended.
func (m *associationModel) refresh(ctx context.Context, r *reading) error {
	held, err := r.client.Group(ctx, m.attachedTo())
	if errors.Is(err, awscloud.ErrNotFound) {
		err = r.confirmGone(ctx, m.arn())
	}
	if err != nil {
		return err
	}
	if r.memory.Adopting {
		if held.AssociatedBlock() == "" {
			return fmt.Errorf("%s has no association. A group whose own template targets a block needs none", held.Label())
		}
		m.adoptNames(r, held.Object)
		refreshCluster(ctx, r, held.ClusterID, &m.Cluster)
		m.ReservationID, m.Owner = types.StringValue(held.AssociatedBlock()), base.StringOrNull(held.BlockOwner())
	}
	block, err := r.client.Reservation(ctx, text(m.ReservationID))
	if err != nil {
		return err
	}
	m.showBlock(block)
	m.Linked = types.BoolValue(held.Linked() && !held.HeldBack() && held.Copy.ReservationID == block.ID && m.owns(held))
	if held.Copy.Exists() {
		m.TemplateID = types.StringValue(held.Template.ID)
	}
	return nil
}

func (m *associationModel) owns(held pcs.Group) bool {
	return held.BlockOwner() == "" || held.BlockOwner() == text(m.Owner)
}

func (m *associationModel) create(ctx context.Context, w *writing, config *associationModel) error {
	return m.update(ctx, w, config, &associationModel{})
}

func (m *associationModel) update(ctx context.Context, w *writing, config, prior *associationModel) error {
	group, err := m.resolve(ctx, w, m.target(), config.SlurmVersion)
	if err != nil {
		return err
	}
	if prior.arn() != "" && prior.arn() != group.ARN {
		if err := awscloud.IgnoreNotFound(w.client.Unlink(ctx, prior.association())); err != nil {
			return err
		}
	}
	link := m.association()
	link.Group = group.Ref()
	return w.client.Link(ctx, link, func(held pcs.Group, contested bool) error {
		var report rule.Report
		pcs.CheckSaysBlock(&report, held.Label(), held.Says())
		if contested || prior.arn() == group.ARN && !m.owns(held) {
			report.Add(pcs.SecondBlock(held.Label(), held.AssociatedBlock(), link.ReservationID))
		}
		if err := w.refuse(report.Findings...); err != nil {
			return err
		}
		m.locate(group)
		return nil
	})
}

func (m *associationModel) delete(ctx context.Context, w *writing) error {
	w.Ledger.Leave(text(m.Owner))
	return w.client.Unlink(ctx, m.association())
}
