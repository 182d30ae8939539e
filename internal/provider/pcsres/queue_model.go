package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

type queueModel struct {
	childModel
	GroupIDs      types.Set    `tfsdk:"compute_node_group_ids"`
	SlurmSettings types.Map    `tfsdk:"slurm_settings"`
	SlurmVersion  types.String `tfsdk:"slurm_version"`
}

func (m *queueModel) label() string { return pcs.KindQueue.Named(m.Name.ValueString()) }

func (m *queueModel) settings() settingsArguments { return settingsArguments{slurm: &m.SlurmSettings} }

func (m *queueModel) toQueue() pcs.Queue {
	return pcs.Queue{Object: m.object(pcs.KindQueue, m.settings()), GroupIDs: stringsOf(m.GroupIDs)}
}

func (m *queueModel) read(ctx context.Context, r *reader) error {
	queue, err := r.client.TaggedQueue(ctx, m.toQueue().Ref())
	if err != nil {
		return err
	}
	refreshCluster(ctx, r, queue.ClusterID, &m.Cluster)
	m.GroupIDs = base.SetOf(queue.GroupIDs)
	m.refreshObject(r, queue.Object, m.settings())
	return nil
}
