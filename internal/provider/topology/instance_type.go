package topology

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

var _ datasource.DataSourceWithConfigure = (*instanceTypeDataSource)(nil)

type instanceTypeDataSource struct{ base.DataSource }

// NewInstanceTypeDataSource returns hpc_instance_type.
func NewInstanceTypeDataSource() datasource.DataSource { return &instanceTypeDataSource{} }

type instanceTypeModel struct {
	InstanceType   types.String `tfsdk:"instance_type"`
	Architecture   types.String `tfsdk:"architecture"`
	MemoryMiB      types.Int64  `tfsdk:"memory_mib"`
	VCPUs          types.Int64  `tfsdk:"vcpus"`
	Cores          types.Int64  `tfsdk:"cores"`
	ThreadsPerCore types.Int64  `tfsdk:"threads_per_core"`
	Sockets        types.Int64  `tfsdk:"sockets"`
	NUMANodes      types.Int64  `tfsdk:"numa_nodes"`
	L3Domains      types.Int64  `tfsdk:"l3_domains"`
	GPUs           types.Int64  `tfsdk:"gpus"`
	GPUModel       types.String `tfsdk:"gpu_model"`
	NetworkCards   types.Int64  `tfsdk:"network_cards"`
	EFASupported   types.Bool   `tfsdk:"efa_supported"`
	MaxEFAs        types.Int64  `tfsdk:"max_efa_interfaces"`
	Source         types.String `tfsdk:"source"`
}

func (*instanceTypeDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_instance_type"
}

func (*instanceTypeDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	count := func(description string) schema.Attribute {
		return schema.Int64Attribute{MarkdownDescription: description, Computed: true}
	}
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The hardware of an EC2 instance type or an Azure VM size, from the provider's `hardware` and its built-in " +
			"table. It needs no cloud, and asks EC2 only for what neither has. A figure that is not known is null.",
		Attributes: map[string]schema.Attribute{
			"instance_type":      schema.StringAttribute{MarkdownDescription: "Such as `hpc7a.96xlarge` or `Standard_F72s_v2`.", Required: true},
			"architecture":       text("Such as `x86_64` or `arm64`."),
			"memory_mib":         count("Memory in MiB."),
			"vcpus":              count("vCPUs."),
			"cores":              count("Physical cores."),
			"threads_per_core":   count("Threads per core with default CPU options. PCS turns them down to 1."),
			"sockets":            count("Physical sockets."),
			"numa_nodes":         count("NUMA domains."),
			"l3_domains":         count("L3 cache domains."),
			"gpus":               count("Whole GPUs."),
			"gpu_model":          text("The GPUs' maker and model."),
			"network_cards":      count("An EC2 type's network cards."),
			"efa_supported":      schema.BoolAttribute{MarkdownDescription: "Whether an EC2 type has EFA.", Computed: true},
			"max_efa_interfaces": count("How many EFAs an EC2 type takes."),
			"source":             text("Where the figures come from, joined by `+`: `hardware`, `ec2`, or one of the [table's sources](../guides/topology.md#the-hardware-table)."),
		},
	}
}

func (d *instanceTypeDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model instanceTypeModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	name := model.InstanceType.ValueString()
	if d.Runtime.HardwareUnknown {
		resp.Diagnostics.AddError(fmt.Sprintf("Cannot describe %q yet", name),
			"The provider's hardware argument is not known until apply. Add depends_on to this data source, so that it is read then.")
		return
	}
	spec, described := d.Runtime.Hardware.Lookup(name)
	why := ""
	if !described && !hardware.IsAzure(name) {
		fromEC2 := d.Runtime.PCS.InstanceType(ctx, name)
		if spec, described = fromEC2.Value, fromEC2.Known; fromEC2.Why != "" {
			why = "\n\nEC2 could not be asked: " + fromEC2.Why
		}
	}
	if !described {
		resp.Diagnostics.AddAttributeError(path.Root("instance_type"), fmt.Sprintf("The instance type %q is not known", name),
			"Describe it in the provider's hardware argument."+rule.DidYouMean(name, hardware.Names(name))+why)
		return
	}
	model = instanceTypeModel{
		InstanceType:   model.InstanceType,
		Architecture:   base.StringOrNull(spec.Architecture),
		MemoryMiB:      base.CountOrNull(spec.MemoryMiB),
		VCPUs:          base.CountOrNull(spec.VCPUs),
		Cores:          base.CountOrNull(spec.Cores),
		ThreadsPerCore: base.CountOrNull(spec.ThreadsPerCore),
		Sockets:        base.CountOrNull(spec.Sockets),
		NUMANodes:      base.CountOrNull(spec.NUMANodes),
		L3Domains:      base.CountOrNull(spec.L3Domains),
		GPUModel:       base.StringOrNull(spec.GPUModel),
		Source:         types.StringValue(spec.Source),
	}
	if !hardware.IsAzure(name) {
		model.setNetwork(d.Runtime.PCS.Capabilities(ctx, name))
	}
	if spec.GPUs != nil {
		model.GPUs = types.Int64Value(int64(*spec.GPUs))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (m *instanceTypeModel) setNetwork(capabilities fact.Of[hardware.Capabilities]) {
	if capabilities.Known {
		m.NetworkCards, m.MaxEFAs = base.CountOrNull(len(capabilities.Value.Cards)), types.Int64Value(int64(capabilities.Value.MaxEFAs))
		m.EFASupported = types.BoolValue(capabilities.Value.MaxEFAs > 0)
	}
}
