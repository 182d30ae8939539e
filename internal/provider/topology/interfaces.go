package topology

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// The members of an interface have the names that aws_launch_template gives them.
const (
	memberCard   = "network_card_index"
	memberDevice = "device_index"
	memberType   = "interface_type"
)

// InterfaceType is the type of one network interface.
var InterfaceType = types.ObjectType{AttrTypes: map[string]attr.Type{memberCard: types.Int64Type, memberDevice: types.Int64Type, memberType: types.StringType}}

// InterfaceAttributes describes the members of a network interface.
func InterfaceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		memberCard:   schema.Int64Attribute{MarkdownDescription: "The network card.", Computed: true},
		memberDevice: schema.Int64Attribute{MarkdownDescription: "The device on that card.", Computed: true},
		memberType:   schema.StringAttribute{MarkdownDescription: "`efa` or `interface`.", Computed: true},
	}
}

// Interfaces converts a layout to a list, which is never null.
func Interfaces(layout []hardware.Slot) types.List {
	elements := make([]attr.Value, len(layout))
	for i, slot := range layout {
		elements[i] = types.ObjectValueMust(InterfaceType.AttrTypes, map[string]attr.Value{
			memberCard: types.Int64Value(int64(slot.Card)), memberDevice: types.Int64Value(int64(slot.Device)), memberType: types.StringValue(slot.Type),
		})
	}
	return types.ListValueMust(InterfaceType, elements)
}

// Slots is the reverse of Interfaces.
func Slots(list types.List) (layout []hardware.Slot) {
	for _, element := range list.Elements() {
		object, _ := element.(types.Object)
		members := object.Attributes()
		card, _ := members[memberCard].(types.Int64)
		device, _ := members[memberDevice].(types.Int64)
		kind, _ := members[memberType].(types.String)
		layout = append(layout, hardware.Slot{Card: int(card.ValueInt64()), Device: int(device.ValueInt64()), Type: kind.ValueString()})
	}
	return layout
}

type efaInterfacesFunction struct{}

// NewEFAInterfacesFunction returns provider::hpc::efa_interfaces.
func NewEFAInterfacesFunction() function.Function { return efaInterfacesFunction{} }

func (efaInterfacesFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "efa_interfaces"
}

func (efaInterfacesFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "The network interfaces that give an instance type all its EFAs.",
		MarkdownDescription: "Gives the layout that `node_template` writes, for a `dynamic \"network_interfaces\"` block of `aws_launch_template`. Each element has " +
			"`network_card_index`, `device_index` and `interface_type`. The list is empty for a type with no EFA." + pureNote,
		Parameters: []function.Parameter{function.StringParameter{Name: "instance_type", MarkdownDescription: "An EC2 instance type."}},
		Return:     function.ListReturn{ElementType: InterfaceType},
	}
}

func (efaInterfacesFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var name string
	resp.Error = req.Arguments.Get(ctx, &name)
	if resp.Error != nil {
		return
	}
	capabilities, inTable := hardware.CapabilitiesOf(name)
	capabilities.InstanceType = name
	layout, err := pcs.EFALayout([]hardware.Capabilities{capabilities})
	_, exists := hardware.Catalog(nil).Lookup(name)
	switch {
	case err != nil:
		resp.Error = function.NewArgumentFuncError(0, fmt.Sprintf("there is no layout for %s: %v", name, err))
	case !inTable && exists:
		resp.Error = function.NewArgumentFuncError(0, fmt.Sprintf("the built-in table has no network cards for %s. node_template asks EC2 about such a type", name))
	case !inTable:
		resp.Error = function.NewArgumentFuncError(0, fmt.Sprintf("the built-in table has no %q.%s", name, rule.DidYouMean(name, hardware.Names(name))))
	default:
		resp.Error = resp.Result.Set(ctx, Interfaces(layout))
	}
}
