package pcsres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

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
	return pcs.Ref{Kind: pcs.KindGroup, Cluster: m.Cluster.ValueString(), Child: m.Group.ValueString()}
}

func (m *associationModel) association() awscloud.Association {
	return awscloud.Association{Group: m.attachedTo(), Owner: m.Owner.ValueString(), ReservationID: m.ReservationID.ValueString()}
}

func (m *associationModel) expiryWarning() (time.Duration, error) {
	if !base.Known(m.ExpiryWarning) {
		return pcs.DefaultExpiryWarning, nil
	}
	return time.ParseDuration(m.ExpiryWarning.ValueString())
}

// read keeps an association whose group is gone. It still has a copy to
// delete, and creating it afresh would be refused once its block has ended.
func (m *associationModel) read(ctx context.Context, r *reader) error {
	remote, err := r.client.Group(ctx, m.attachedTo())
	if errors.Is(err, awscloud.ErrNotFound) {
		err = confirmGone(ctx, r.client, m.arn())
	}
	if err != nil {
		return err
	}
	if r.private.Adopting {
		if remote.AssociatedBlock() == "" {
			return fmt.Errorf("%s has no association. A group whose own template targets a block needs none", remote.Label())
		}
		m.adoptNames(r, remote.Object)
		refreshCluster(ctx, r, remote.ClusterID, &m.Cluster)
		m.ReservationID, m.Owner = types.StringValue(remote.AssociatedBlock()), base.StringOrNull(remote.Tags.BlockOwner())
	}
	block, err := r.client.Reservation(ctx, m.ReservationID.ValueString())
	if err != nil {
		return err
	}
	m.fromReservation(block)
	m.Linked = types.BoolValue(remote.Linked() && !remote.HasDeferredEdit() && remote.Copy.ReservationID == block.ID && m.owns(remote))
	if remote.Copy.Exists() {
		m.TemplateID = types.StringValue(remote.Template.ID)
	}
	return nil
}

func (m *associationModel) owns(remote pcs.Group) bool {
	return remote.Tags.BlockOwner() == "" || remote.Tags.BlockOwner() == m.Owner.ValueString()
}
