package pcsres

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const argSettings = "settings"

var (
	_ resource.ResourceWithConfigure      = (*settingsResource)(nil)
	_ resource.ResourceWithIdentity       = (*settingsResource)(nil)
	_ resource.ResourceWithImportState    = (*settingsResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*settingsResource)(nil)
	_ resource.ResourceWithValidateConfig = (*settingsResource)(nil)
)

type settingsResource struct{ base.Resource }

// NewSettingsResource returns hpc_slurm_custom_settings.
func NewSettingsResource() resource.Resource { return &settingsResource{} }

func (*settingsResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_slurm_custom_settings"
	// The resource follows its target through a replacement, which changes the ARN.
	resp.ResourceBehavior.MutableIdentity = true
}

func (*settingsResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = settingsSchema()
}

func (*settingsResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = arnIdentity("The ARN of the object that the resource is attached to.")
}

func settingsSchema() schema.Schema {
	return resourceSchema(
		"The Slurm settings of a PCS node group, queue or cluster, whoever made it. Each list that it sets is replaced whole, has no other "+
			"owner, and is cleared on destroy. With neither `compute_node_group` nor `queue`, the settings are the cluster's.",
		"The ARN of the group, queue or cluster.", attachedTimeout,
		attachedAttributes(),
		topologyAttributes("For a group: what Slurm is told about each node, going by these settings and the group's own."),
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

func (r *settingsResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var config, plan settingsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, w := startWrite(ctx, r.Runtime, "create", &plan, attachedTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	err := writeSettings(ctx, w, &plan, &config, &settingsModel{})
	w.finishCreate(ctx, &plan, err, resp)
}

func (r *settingsResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state settingsModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	refreshState(ctx, r.Runtime, &state, req, resp)
}

func (r *settingsResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var config, plan, state settingsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startUpdate(ctx, r.Runtime, &plan, &state, attachedTimeout, req, resp)
	if w == nil {
		return
	}
	defer w.cancel()
	err := writeSettings(ctx, w, &plan, &config, &state)
	if err != nil {
		plan.keepClaim(ctx, resp)
	}
	w.finishUpdate(ctx, &plan, err, resp)
}

// writeSettings serves Create, with an empty prior, and Update.
func writeSettings(ctx context.Context, w *writer, plan, config, prior *settingsModel) error {
	target, err := plan.resolve(ctx, w, plan.target(), config.SlurmVersion)
	if err != nil {
		return err
	}
	var had []slurm.Field
	if prior.arn() == target.ARN {
		had = prior.settings().set()
	}
	return w.client.EditSettings(ctx, target.Ref(), func(object *pcs.Object) error {
		plan.release(object, had, plan.settings().set())
		for _, field := range plan.settings().set() {
			// A field that is new to this resource is taken over, since its holder may be this one under an old name.
			owner := object.Tags.Owner(field)
			if owner == pcs.OwnerInline || slices.Contains(had, field) && !plan.owns(*object, field) {
				if err := w.refuse(settingsFinding(pcs.SecondOwner(object.Label(), field, owner))); err != nil {
					return err
				}
			}
			object.Custom, object.Tags = object.Custom.With(plan.settings().custom(), field), object.Tags.WithOwner(field, plan.Owner.ValueString())
		}
		plan.setObject(target)
		return nil
	})
}

func (r *settingsResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state settingsModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, w := startWrite(ctx, r.Runtime, "delete", &state, attachedTimeout, &resp.Diagnostics)
	if w == nil {
		return
	}
	defer w.cancel()
	w.Ledger.MarkDeleted(state.Owner.ValueString())
	err := w.client.EditSettings(ctx, state.attachedTo(), func(object *pcs.Object) error {
		state.release(object, state.settings().set(), nil)
		return nil
	})
	w.finishDelete(ctx, &state, err, resp)
}

func (r *settingsResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importObject(ctx, r.Runtime, &settingsModel{}, req, resp, pcs.KindGroup, pcs.KindQueue, pcs.KindCluster)
}
