package direct

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// resourceType is what a resource's schema says, read once.
type resourceType struct {
	build      func() resource.Resource
	schema     schema.Schema
	rawType    tftypes.Type
	attributes attributes
}

type attributes map[string]*attribute

type attribute struct {
	schema.Attribute
	valueType attr.Type
	// null is kept because making one of a nested type builds the whole type.
	null attr.Value
	// fallback is the default. It has no type where there is none.
	fallback tftypes.Value
	// members are those of a nested object, or of each object in a nested list.
	members attributes
}

func (a *attribute) hasDefault() bool { return a.fallback.Type() != nil }

// newResourceType returns nil for a resource that does not ask to be served directly, or uses what is not supported.
func newResourceType(ctx context.Context, build func() resource.Resource) *resourceType {
	r, asks := build().(Resource)
	if _, validatesElsewhere := r.(resource.ResourceWithConfigValidators); !asks || validatesElsewhere {
		return nil
	}
	var described resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &described)
	s := described.Schema
	read, supported := readAttributes(ctx, s.Attributes)
	if !supported || len(s.Blocks) > 0 || s.DeprecationMessage != "" || len(described.Diagnostics) > 0 {
		return nil
	}
	return &resourceType{build: build, schema: s, rawType: s.Type().TerraformType(ctx), attributes: read}
}

func readAttributes(ctx context.Context, declared map[string]schema.Attribute) (attributes, bool) {
	read := make(attributes, len(declared))
	for name, declaration := range declared {
		a, supported := readAttribute(ctx, declaration)
		if !supported {
			return nil, false
		}
		read[name] = a
	}
	return read, true
}

// readAttribute supports the kinds of attribute in use, with no plan modifiers. Defaults must be constants.
func readAttribute(ctx context.Context, declared schema.Attribute) (*attribute, bool) {
	var (
		supported bool
		fallback  attr.Value
		members   map[string]schema.Attribute
	)
	switch a := declared.(type) {
	case schema.BoolAttribute:
		supported = a.PlanModifiers == nil && a.Default == nil && a.Validators == nil
	case schema.StringAttribute:
		if supported = a.PlanModifiers == nil; a.Default != nil {
			var resp defaults.StringResponse
			a.Default.DefaultString(ctx, defaults.StringRequest{}, &resp)
			fallback = resp.PlanValue
		}
	case schema.Int64Attribute:
		if supported = a.PlanModifiers == nil; a.Default != nil {
			var resp defaults.Int64Response
			a.Default.DefaultInt64(ctx, defaults.Int64Request{}, &resp)
			fallback = resp.PlanValue
		}
	case schema.ListAttribute:
		supported = a.PlanModifiers == nil && a.Default == nil
	case schema.SetAttribute:
		supported = a.PlanModifiers == nil && a.Default == nil
	case schema.MapAttribute:
		supported = a.PlanModifiers == nil && a.Default == nil
	case schema.SingleNestedAttribute:
		if members, supported = a.Attributes, a.PlanModifiers == nil && a.Validators == nil; a.Default != nil {
			var resp defaults.ObjectResponse
			a.Default.DefaultObject(ctx, defaults.ObjectRequest{}, &resp)
			fallback = resp.PlanValue
		}
	case schema.ListNestedAttribute:
		members = a.NestedObject.Attributes
		supported = a.PlanModifiers == nil && a.Default == nil && a.NestedObject.PlanModifiers == nil && a.NestedObject.Validators == nil
	}
	if !supported || !isPlain(declared.GetType()) || declared.IsWriteOnly() || declared.GetDeprecationMessage() != "" {
		return nil, false
	}
	read := &attribute{Attribute: declared, valueType: declared.GetType()}
	var err error
	if read.null, err = read.valueType.ValueFromTerraform(ctx, tftypes.NewValue(read.valueType.TerraformType(ctx), nil)); err != nil {
		return nil, false
	}
	if fallback != nil {
		if read.fallback, err = fallback.ToTerraformValue(ctx); err != nil {
			return nil, false
		}
	}
	read.members, supported = readAttributes(ctx, members)
	return read, supported
}

// isPlain is false where there is a custom type, which may validate itself. That of timeouts does not.
func isPlain(valueType attr.Type) bool {
	switch t := valueType.(type) {
	case basetypes.BoolType, basetypes.StringType, basetypes.Int64Type, timeouts.Type:
		return true
	case basetypes.ListType:
		return isPlain(t.ElemType)
	case basetypes.SetType:
		return isPlain(t.ElemType)
	case basetypes.MapType:
		return isPlain(t.ElemType)
	case basetypes.ObjectType:
		for _, memberType := range t.AttrTypes {
			if !isPlain(memberType) {
				return false
			}
		}
		return true
	}
	return false
}

// unmarshal returns false for a value that is absent or does not fit the schema.
func (t *resourceType) unmarshal(encoded *tfprotov6.DynamicValue) (tftypes.Value, bool) {
	if encoded == nil {
		return tftypes.Value{}, false
	}
	value, err := encoded.Unmarshal(t.rawType)
	return value, err == nil
}

// elementsOf is like base.Members, for a list.
func elementsOf(list tftypes.Value) (elements []tftypes.Value) {
	if isPresent(list) && list.As(&elements) == nil {
		return elements
	}
	return nil
}

func isPresent(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

func isList(value tftypes.Value) bool {
	_, is := value.Type().(tftypes.List)
	return is
}
