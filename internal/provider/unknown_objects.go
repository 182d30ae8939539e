package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// unknownObjectServer lets an element of a nested list be unknown, as in
// `runtime_classes = [var.short]`. The framework takes the members of such an
// object for null, and reports the required ones as missing. The CLI validates
// again once the object is known.
type unknownObjectServer struct{ frameworkServer }

// frameworkServer includes the calls for list resources, which a wrapper of a plain ProviderServer would hide.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

func (s unknownObjectServer) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	resp, err := s.frameworkServer.ValidateResourceConfig(ctx, req)
	if err == nil && slices.ContainsFunc(resp.Diagnostics, mayBeInsideElement) {
		resp.Diagnostics = withoutUnfounded(resp.Diagnostics, s.schemas(ctx).ResourceSchemas[req.TypeName], req.Config)
	}
	return resp, err
}

func (s unknownObjectServer) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	resp, err := s.frameworkServer.ValidateDataResourceConfig(ctx, req)
	if err == nil && slices.ContainsFunc(resp.Diagnostics, mayBeInsideElement) {
		resp.Diagnostics = withoutUnfounded(resp.Diagnostics, s.schemas(ctx).DataSourceSchemas[req.TypeName], req.Config)
	}
	return resp, err
}

func (s unknownObjectServer) schemas(ctx context.Context) *tfprotov6.GetProviderSchemaResponse {
	resp, err := s.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		return &tfprotov6.GetProviderSchemaResponse{}
	}
	return resp
}

// mayBeInsideElement is true for a path at least as long as argument[element].member.
func mayBeInsideElement(d *tfprotov6.Diagnostic) bool { return len(d.Attribute.Steps()) >= 3 }

// withoutUnfounded drops the diagnostics whose path leads through an unknown value.
func withoutUnfounded(diagnostics []*tfprotov6.Diagnostic, schema *tfprotov6.Schema, encoded *tfprotov6.DynamicValue) []*tfprotov6.Diagnostic {
	config, err := encoded.Unmarshal(schema.ValueType())
	if err != nil {
		return diagnostics
	}
	return slices.DeleteFunc(diagnostics, func(d *tfprotov6.Diagnostic) bool {
		reached, _, err := tftypes.WalkAttributePath(config, d.Attribute)
		value, ok := reached.(tftypes.Value)
		return err != nil && ok && !value.IsKnown()
	})
}
