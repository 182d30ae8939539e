package direct

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// ValidateResourceConfig passes a faultless configuration. Any other goes to the framework, which words the faults.
func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if s.faultless(ctx, req) {
		return &tfprotov6.ValidateResourceConfigResponse{}, nil
	}
	return s.frameworkServer.ValidateResourceConfig(ctx, req)
}

func (s *server) faultless(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) bool {
	r, t, served := s.instance(ctx, req.TypeName)
	if !served {
		return false
	}
	raw, fits := t.unmarshal(req.Config)
	if !fits || !isPresent(raw) {
		return false
	}
	config := tfsdk.Config{Schema: t.schema, Raw: raw}
	var resp resource.ValidateConfigResponse
	r.ValidateConfig(ctx, resource.ValidateConfigRequest{Config: config}, &resp)
	return len(resp.Diagnostics) == 0 && t.attributes.accept(ctx, config, path.Empty(), raw)
}

func (all attributes) accept(ctx context.Context, config tfsdk.Config, at path.Path, object tftypes.Value) bool {
	members := base.Members(object)
	for name, a := range all {
		if !a.accepts(ctx, config, at.AtName(name), members[name]) {
			return false
		}
	}
	return true
}

func (a *attribute) accepts(ctx context.Context, config tfsdk.Config, at path.Path, raw tftypes.Value) bool {
	if raw.IsNull() {
		return !a.IsRequired() && a.passesValidators(ctx, config, at, a.null)
	}
	if readOnly := !a.IsRequired() && !a.IsOptional(); readOnly {
		return false
	}
	value, err := a.valueType.ValueFromTerraform(ctx, raw)
	if err != nil || !a.passesValidators(ctx, config, at, value) {
		return false
	}
	if len(a.members) == 0 || !raw.IsKnown() {
		return true
	}
	if !isList(raw) {
		return a.members.accept(ctx, config, at, raw)
	}
	for i, element := range elementsOf(raw) {
		if !isPresent(element) || !a.members.accept(ctx, config, at.AtListIndex(i), element) {
			return false
		}
	}
	return true
}

// passesValidators runs them on null and unknown values too, as the framework does.
func (a *attribute) passesValidators(ctx context.Context, config tfsdk.Config, at path.Path, value attr.Value) bool {
	switch declared := a.Attribute.(type) {
	case schema.StringAttribute:
		return pass(declared.Validators, value, func(v validator.String, value types.String) bool {
			var resp validator.StringResponse
			v.ValidateString(ctx, validator.StringRequest{Config: config, ConfigValue: value, Path: at, PathExpression: at.Expression()}, &resp)
			return len(resp.Diagnostics) == 0
		})
	case schema.Int64Attribute:
		return pass(declared.Validators, value, func(v validator.Int64, value types.Int64) bool {
			var resp validator.Int64Response
			v.ValidateInt64(ctx, validator.Int64Request{Config: config, ConfigValue: value, Path: at, PathExpression: at.Expression()}, &resp)
			return len(resp.Diagnostics) == 0
		})
	case interface{ ListValidators() []validator.List }:
		return pass(declared.ListValidators(), value, func(v validator.List, value types.List) bool {
			var resp validator.ListResponse
			v.ValidateList(ctx, validator.ListRequest{Config: config, ConfigValue: value, Path: at, PathExpression: at.Expression()}, &resp)
			return len(resp.Diagnostics) == 0
		})
	case schema.SetAttribute:
		return pass(declared.Validators, value, func(v validator.Set, value types.Set) bool {
			var resp validator.SetResponse
			v.ValidateSet(ctx, validator.SetRequest{Config: config, ConfigValue: value, Path: at, PathExpression: at.Expression()}, &resp)
			return len(resp.Diagnostics) == 0
		})
	case schema.MapAttribute:
		return pass(declared.Validators, value, func(v validator.Map, value types.Map) bool {
			var resp validator.MapResponse
			v.ValidateMap(ctx, validator.MapRequest{Config: config, ConfigValue: value, Path: at, PathExpression: at.Expression()}, &resp)
			return len(resp.Diagnostics) == 0
		})
	}
	// readAttribute admits no other kind that has validators.
	return true
}

func pass[Validator validator.Describer, Value attr.Value](validators []Validator, value attr.Value, passes func(Validator, Value) bool) bool {
	for _, v := range validators {
		if typed, plain := value.(Value); !plain || !passes(v, typed) {
			return false
		}
	}
	return true
}
