package pcsres

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const clusterTimeout = time.Hour

var (
	_ resource.ResourceWithConfigure      = (*clusterResource)(nil)
	_ resource.ResourceWithIdentity       = (*clusterResource)(nil)
	_ resource.ResourceWithImportState    = (*clusterResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*clusterResource)(nil)
	_ resource.ResourceWithMoveState      = (*clusterResource)(nil)
	_ resource.ResourceWithValidateConfig = (*clusterResource)(nil)
)

type clusterResource struct{ base.Resource }

// NewClusterResource returns hpc_cluster.
func NewClusterResource() resource.Resource { return &clusterResource{} }

func (*clusterResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_cluster"
}

func (*clusterResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = clusterSchema()
}

func (*clusterResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = arnIdentity("The ARN.")
}

func (r *clusterResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var config, plan clusterModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, w := startWrite(ctx, r.Runtime, "create", &plan, clusterTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := createCluster(ctx, w, &plan, &config)
	w.finishCreate(ctx, &plan, err, resp)
}

func createCluster(ctx context.Context, w *writer, plan, config *clusterModel) error {
	cluster := plan.toCluster()
	defer w.Ledger.Applied(pcs.ClusterRef(cluster.Name), "")
	if err := plan.writeObject(w, &cluster.Object, plan.settings(), config.settings()); err != nil {
		return err
	}
	w.private.AppliedVersion = config.SlurmVersion.ValueString()
	created, err := w.client.CreateCluster(ctx, cluster)
	if created.ID != "" {
		plan.setObject(created)
	}
	return err
}

func (r *clusterResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state clusterModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	refreshState(ctx, r.Runtime, &state, req, resp)
}

func (r *clusterResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var config, plan, state clusterModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startUpdate(ctx, r.Runtime, &plan, &state, clusterTimeout, req, resp)
	if w == nil {
		return
	}
	defer w.cancel()
	err := updateCluster(ctx, w, &plan, &config)
	w.finishUpdate(ctx, &plan, err, resp)
}

func updateCluster(ctx context.Context, w *writer, plan, config *clusterModel) error {
	planned := plan.toCluster()
	defer w.Ledger.Applied(pcs.ClusterRef(planned.Name), "")
	w.private.AppliedVersion = config.SlurmVersion.ValueString()
	return w.client.UpdateCluster(ctx, planned.Ref(), func(cluster *pcs.Cluster) error {
		cluster.Options = planned.Options
		if w.changed[pcs.ArgVersion] {
			cluster.Version = planned.Version
		}
		return plan.writeObject(w, &cluster.Object, plan.settings(), config.settings())
	})
}

func (r *clusterResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state clusterModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startWrite(ctx, r.Runtime, "delete", &state, clusterTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := w.client.DeleteCluster(ctx, state.toCluster().Ref())
	w.finishDelete(ctx, &state, err, resp)
}

func (r *clusterResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importObject(ctx, r.Runtime, &clusterModel{}, req, resp, pcs.KindCluster)
}
