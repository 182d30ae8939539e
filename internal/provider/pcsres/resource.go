// Package pcsres holds the resources, data sources and list resources of AWS PCS.
//
// The five resources share one life cycle, pcsResource. Each supplies a schema
// and a model, whose methods hold all that is particular to it.
package pcsres

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/direct"
)

// model is one resource's configuration, plan or state.
type model[M any] interface {
	*M
	behaviour[M]
}

var (
	_ behaviour[settingsModel]    = (*settingsModel)(nil)
	_ behaviour[associationModel] = (*associationModel)(nil)
)

// behaviour is what a model does at each step. Prior is nil for a new object.
type behaviour[M any] interface {
	common() *commonModel
	// label names the resource in messages.
	label() string
	// arn is that of the object that the resource is, or is attached to. It is empty until there is one.
	arn() string

	// validate finds what can never be right in a configuration.
	validate() diag.Diagnostics
	// settle plans the arguments: defaults, spellings that are no change, and what forces replacement.
	settle(ctx context.Context, p *planning, config, prior *M)
	// check runs the rules, and plans what they derive.
	check(ctx context.Context, p *planning, config, prior *M)
	// expectUpdate makes unknown whatever an update in the cloud may alter.
	expectUpdate(changed rule.Changes)
	checkDestroy(ctx context.Context, p *planning)

	// create records the object in the model as soon as it exists, even if it then fails.
	create(ctx context.Context, w *writing, config *M) error
	update(ctx context.Context, w *writing, config, prior *M) error
	delete(ctx context.Context, w *writing) error

	// locate points an empty model at an object, for refresh to fill.
	locate(object pcs.Object)
	refresh(ctx context.Context, r *reading) error
}

// commonModel is the part that every resource has.
type commonModel struct {
	ID       types.String   `tfsdk:"id"`
	Checks   types.Map      `tfsdk:"checks"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func (m *commonModel) common() *commonModel { return m }

// localArguments change nothing in the cloud.
var localArguments = []string{"checks", "timeouts", "name_prefix", "expiry_warning"}

// definition is what tells one resource type from another, besides its model.
type definition struct {
	// name follows "hpc_".
	name   string
	schema func() schema.Schema
	// kinds are what an import id may name.
	kinds []pcs.Kind
	// attached is set for a resource that configures an object which is not its own.
	attached bool
	timeout  time.Duration
}

type pcsResource[M any, P model[M]] struct {
	base.Resource
	definition
}

var _ interface {
	direct.Resource
	resource.ResourceWithImportState
} = (*pcsResource[groupModel, *groupModel])(nil)

func (r *pcsResource[M, P]) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
	// An attached resource follows its parent through a replacement.
	resp.ResourceBehavior.MutableIdentity = r.attached
}

func (r *pcsResource[M, P]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema()
}

func (r *pcsResource[M, P]) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if config := r.decode(ctx, req.Config.Raw, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(config.validate()...)
	}
}
