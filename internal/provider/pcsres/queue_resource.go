package pcsres

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const queueTimeout = time.Hour

var (
	_ resource.ResourceWithConfigure      = (*queueResource)(nil)
	_ resource.ResourceWithIdentity       = (*queueResource)(nil)
	_ resource.ResourceWithImportState    = (*queueResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*queueResource)(nil)
	_ resource.ResourceWithMoveState      = (*queueResource)(nil)
	_ resource.ResourceWithValidateConfig = (*queueResource)(nil)
)

type queueResource struct{ base.Resource }

// NewQueueResource returns hpc_queue.
func NewQueueResource() resource.Resource { return &queueResource{} }

func (*queueResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_queue"
}

func (*queueResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = queueSchema()
}

func (*queueResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = arnIdentity("The ARN.")
}

func queueSchema() schema.Schema {
	return resourceSchema(
		"A queue of an AWS PCS cluster, which Slurm calls a partition. Deleting it kills its running jobs and cancels its pending ones.",
		"The queue's id.", queueTimeout, childAttributes(),
		attributes{
			"name": forcesReplacement(requiredText("The queue's name. Changing it forces replacement.", isChildName)),
			"compute_node_group_ids": schema.SetAttribute{
				MarkdownDescription: "The ids of the groups that run its jobs. AWS does not document whether there may be none.",
				ElementType:         types.StringType, Required: true,
				Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(isID)},
			},
			"slurm_settings": settingsAttribute("The partition's Slurm settings, such as `Default`, `MaxTime` and `PriorityTier`.", true),
			"slurm_version":  optionalText("The cluster's Slurm version."+versionNote, isSlurmVersion),
		},
	)
}

func (r *queueResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var config, plan queueModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, w := startWrite(ctx, r.Runtime, "create", &plan, queueTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := createQueue(ctx, w, &plan, &config)
	w.finishCreate(ctx, &plan, err, resp)
}

func createQueue(ctx context.Context, w *writer, plan, config *queueModel) error {
	cluster, err := w.verifiedCluster(ctx, plan.Cluster.ValueString(), plan.label(), config.SlurmVersion)
	if err != nil {
		return err
	}
	defer plan.applied(ctx, w, pcs.KindQueue, "")
	queue := plan.toQueue()
	queue.ClusterID = cluster.ID
	if err := plan.writeObject(w, &queue.Object, plan.settings(), config.settings()); err != nil {
		return err
	}
	created, err := w.client.CreateQueue(ctx, queue)
	if created.ID != "" {
		plan.setObject(created)
	}
	return err
}

func (r *queueResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state queueModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	refreshState(ctx, r.Runtime, &state, req, resp)
}

func (r *queueResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var config, plan, state queueModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startUpdate(ctx, r.Runtime, &plan, &state, queueTimeout, req, resp)
	if w == nil {
		return
	}
	defer w.cancel()
	err := updateQueue(ctx, w, &plan, &config)
	w.finishUpdate(ctx, &plan, err, resp)
}

func updateQueue(ctx context.Context, w *writer, plan, config *queueModel) error {
	planned := plan.toQueue()
	if _, err := w.verifiedCluster(ctx, planned.ClusterID, plan.label(), config.SlurmVersion); err != nil {
		return err
	}
	defer plan.applied(ctx, w, pcs.KindQueue, "")
	return w.client.UpdateQueue(ctx, planned.Ref(), func(queue *pcs.Queue) error {
		queue.GroupIDs = planned.GroupIDs
		return plan.writeObject(w, &queue.Object, plan.settings(), config.settings())
	})
}

func (r *queueResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state queueModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startWrite(ctx, r.Runtime, "delete", &state, queueTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := w.client.DeleteQueue(ctx, state.toQueue().Ref())
	w.finishDelete(ctx, &state, err, resp)
}

func (r *queueResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importObject(ctx, r.Runtime, &queueModel{}, req, resp, pcs.KindQueue)
}
