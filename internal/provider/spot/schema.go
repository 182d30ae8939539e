// Package spot holds the Terraform types for Azure CycleCloud: the resource
// hpc_spot_nodearray and the data sources hpc_cyclecloud_template and hpc_spot_sizes.
package spot

import (
	"context"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// maxCount is far above any quota, and keeps counts exact as JSON numbers.
const maxCount = 10_000_000

const templateClusterDescription = "The name in the `[cluster NAME]` header to edit. Needed only when the template has several."

// A cluster's name is one segment of a URL's path.
var clusterNamePattern = regexp.MustCompile(`^[^/\p{Cc}]*[^/.\p{Cc}\s][^/\p{Cc}]*$`)

func (r *nodearrayResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"cluster": identityschema.StringAttribute{Description: "The cluster's name.", RequiredForImport: true},
		"name":    identityschema.StringAttribute{Description: "The nodearray's name.", RequiredForImport: true},
	}}
}

func (r *nodearrayResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)}}
	}
	count := func(description string, least int64) schema.Attribute {
		return schema.Int64Attribute{MarkdownDescription: description, Optional: true, Validators: []validator.Int64{int64validator.Between(least, maxCount)}}
	}
	flag := func(description string, fallback bool) schema.Attribute {
		return schema.BoolAttribute{MarkdownDescription: description, Optional: true, Computed: true, Default: booldefault.StaticBool(fallback)}
	}
	entries := func(description string) schema.Attribute {
		return schema.MapAttribute{MarkdownDescription: description, ElementType: types.StringType, Optional: true}
	}
	replaces := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	var schedulers []string
	for _, scheduler := range nodearray.Schedulers {
		schedulers = append(schedulers, string(scheduler))
	}

	resp.Schema = schema.Schema{
		MarkdownDescription: "One nodearray, Spot by default, in an existing Azure CycleCloud cluster. CycleCloud has no call for one array, " +
			"so a write imports the cluster's template again with this section in it. See the [guide](../guides/spot.md).",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{MarkdownDescription: "`CLUSTER,NAME`.", Computed: true},
			"cluster": schema.StringAttribute{
				MarkdownDescription: "The name of a cluster that exists. Changing it replaces the array.",
				Required:            true,
				PlanModifiers:       replaces,
				Validators:          []validator.String{stringvalidator.RegexMatches(clusterNamePattern, "must be a cluster's name, without slashes")},
			},
			"cluster_template": schema.StringAttribute{
				MarkdownDescription: "The text that the cluster was imported from, without this array. At most 1 MiB. Changing it imports it. " +
					"Every write needs it, so only an imported array that stays as it is can do without. " +
					"Wrap it in `sensitive()` to keep its text out of the plan.",
				Optional: true,
			},
			"template_cluster": text(templateClusterDescription),
			"template_parameters": entries("Cluster parameters to set with each write. All others keep their live values, and so does one " +
				"that is taken out of this map. Passwords belong in the provider's `cyclecloud.secret_parameters`."),
			"name": schema.StringAttribute{
				MarkdownDescription: "Unique in the cluster. Nodes are called `NAME-1`, `NAME-2` and so on. Changing it replaces the array.",
				Required:            true,
				PlanModifiers:       replaces,
			},
			"scheduler": schema.StringAttribute{
				MarkdownDescription: "Whose queue keys to write: `slurm` (the default), `pbspro`, `gridengine`, `lsf` or `htcondor`.",
				Optional:            true,
				Computed:            true,
				Default:             stringdefault.StaticString(string(nodearray.Slurm)),
				Validators:          []validator.String{stringvalidator.OneOf(schedulers...)},
			},
			"extends": schema.ListAttribute{
				MarkdownDescription: "Sections of the template to inherit from; a later one wins. In the stock Slurm template, `htc`.",
				ElementType:         types.StringType,
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues()},
			},
			"machine_types": schema.ListAttribute{
				MarkdownDescription: "VM sizes, in the order in which to try them. Under Slurm, several need a dynamic partition that is not tightly coupled.",
				ElementType:         types.StringType,
				Required:            true,
				Validators:          []validator.List{listvalidator.SizeAtLeast(1), listvalidator.NoNullValues()},
			},
			"image_name":    text("An image alias, `publisher:offer:sku:version`, or an image's resource id. Default: inherited."),
			"subnet_id":     text("`resourcegroup/vnet/subnet`. Default: inherited."),
			"interruptible": flag("Whether the VMs are Spot. False gives regular VMs, at the full price. Default: true.", true),
			"max_price": schema.Float64Attribute{
				MarkdownDescription: "The most to pay for one VM, in US dollars an hour. Default: -1, which never evicts on price.",
				Optional:            true,
				Computed:            true,
				Default:             float64default.StaticFloat64(nodearray.NoPriceCap),
			},
			"partition": schema.StringAttribute{
				MarkdownDescription: "The Slurm partition, which no other array may have, or HTCondor's slot type. Under LSF it only names " +
					"the queue in `scheduler-step`. OpenPBS and Grid Engine go by `name`. Default: `name`.",
				Optional: true,
				Computed: true,
			},
			"tightly_coupled": flag("Whether a job spans nodes, as MPI jobs do. It sets `slurm.hpc`, "+
				"and informs the checks under every scheduler. Default: false.", false),
			"max_count":          count("The most nodes; 0 switches the array off. Giving this or `max_core_count` clears an inherited value of the other.", 0),
			"max_core_count":     count("The most vCPUs. With `max_count`, the tighter limit applies.", 0),
			"max_scale_set_size": count("The most VMs in one scale set. Default: inherited, else 40.", 1),
			"initial_count": schema.Int64Attribute{
				MarkdownDescription: "Nodes to start with the cluster. Activating a new array in a running cluster may start them too. Default: 0.",
				Optional:            true,
				Computed:            true,
				Default:             int64default.StaticInt64(0),
				Validators:          []validator.Int64{int64validator.Between(0, maxCount)},
			},
			"attributes": entries("Other attributes of the array, such as `Priority` or `Tags.team`. `true`, `false` and plain numbers keep " +
				"their type, and `Zone` is a list with commas. All else is text; `$`, `\"`, `\\`, backticks and line breaks are refused."),
			"configuration": entries("Keys of the array's `[[[configuration]]]` section, such as `slurm.dynamic_feature`, written like `attributes`."),
			"workload": schema.SingleNestedAttribute{
				MarkdownDescription: "What the jobs are like, for the rule `spot-workload`. Changing it writes nothing to the cloud.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"max_job_minutes": count("The longest job, or the longest time between its checkpoints.", 1),
					"retry_safe":      schema.BoolAttribute{MarkdownDescription: "Whether a job that was cut short can run again. Default: true.", Optional: true},
					"has_deadline":    schema.BoolAttribute{MarkdownDescription: "Whether jobs must finish by a set time. Default: false.", Optional: true},
				},
			},
			"template_section": schema.StringAttribute{
				MarkdownDescription: "The section's text, known in the plan. A write adds one last line, `terraform_provider_hpc`, " +
					"which records the array's owner and its own keys. An imported array keeps its section of the template, and gets only the lines that differ.",
				Computed: true,
			},
			"slurm_nodes": schema.MapNestedAttribute{
				MarkdownDescription: "What Slurm is told of the nodes, by VM size, known in the plan. It is null under other schedulers. " +
					"A member is null if the hardware table lacks the size, or it depends on a `${...}` expression.",
				Computed:     true,
				NestedObject: slurmNodeObject(),
			},
			"checks": base.ResourceChecks(),
			"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
				Create: true, CreateDescription: "Default: `15m`.",
				Read: true, ReadDescription: "Also bounds the reads of a plan. Default: `5m`.",
				Update: true, UpdateDescription: "Default: `15m`.",
				Delete: true, DeleteDescription: "Includes the wait for nodes to terminate. Default: `45m`.",
			}),
		},
	}
}
