package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/boolplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

var (
	_ resource.ResourceWithConfigure      = (*associationResource)(nil)
	_ resource.ResourceWithIdentity       = (*associationResource)(nil)
	_ resource.ResourceWithImportState    = (*associationResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*associationResource)(nil)
	_ resource.ResourceWithValidateConfig = (*associationResource)(nil)
)

type associationResource struct{ base.Resource }

// NewAssociationResource returns hpc_capacity_block_association.
func NewAssociationResource() resource.Resource { return &associationResource{} }

func (*associationResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_capacity_block_association"
	// The resource follows its target through a replacement, which changes the ARN.
	resp.ResourceBehavior.MutableIdentity = true
}

func (*associationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = associationSchema()
}

func (*associationResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = arnIdentity("The ARN of the object that the resource is attached to.")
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
			"launch_template_id":      stableText("The id of the copy of the group's launch template."),
			"linked": schema.BoolAttribute{
				MarkdownDescription: "Whether the group is on the block. After an outside edit it is false, and the next apply links it again unless the block has ended.",
				Computed:            true, PlanModifiers: []planmodifier.Bool{boolplanmodifier.UseStateForUnknown()},
			},
		},
	)
}

func (r *associationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var config, plan associationModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, w := startWrite(ctx, r.Runtime, "create", &plan, attachedTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := linkGroup(ctx, w, &plan, &config, &associationModel{})
	w.finishCreate(ctx, &plan, err, resp)
}

func (r *associationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state associationModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	refreshState(ctx, r.Runtime, &state, req, resp)
}

func (r *associationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var config, plan, state associationModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startUpdate(ctx, r.Runtime, &plan, &state, attachedTimeout, req, resp)
	if w == nil {
		return
	}
	defer w.cancel()
	err := linkGroup(ctx, w, &plan, &config, &state)
	if err != nil {
		plan.keepClaim(ctx, resp)
	}
	w.finishUpdate(ctx, &plan, err, resp)
}

// linkGroup serves Create, with an empty prior, and Update.
func linkGroup(ctx context.Context, w *writer, plan, config, prior *associationModel) error {
	group, err := plan.resolve(ctx, w, plan.target(), config.SlurmVersion)
	if err != nil {
		return err
	}
	if prior.arn() != "" && prior.arn() != group.ARN {
		if err := awscloud.IgnoreNotFound(w.client.Unlink(ctx, prior.association())); err != nil {
			return err
		}
	}
	link := plan.association()
	link.Group = group.Ref()
	return w.client.Link(ctx, link, func(remote pcs.Group, contested bool) error {
		var report rule.Report
		pcs.CheckPurchaseOption(&report, remote.Label(), remote.Tags.PurchaseOption())
		if contested || prior.arn() == group.ARN && !plan.owns(remote) {
			report.Add(pcs.SecondBlock(remote.Label(), remote.AssociatedBlock(), link.ReservationID))
		}
		if err := w.refuse(report.Findings...); err != nil {
			return err
		}
		plan.setObject(group)
		return nil
	})
}

func (r *associationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state associationModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startWrite(ctx, r.Runtime, "delete", &state, attachedTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	w.Ledger.MarkDeleted(state.Owner.ValueString())
	err := w.client.Unlink(ctx, state.association())
	w.finishDelete(ctx, &state, err, resp)
}

func (r *associationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importObject(ctx, r.Runtime, &associationModel{}, req, resp, pcs.KindGroup)
}
