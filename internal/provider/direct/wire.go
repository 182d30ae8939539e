package direct

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func wireDiagnostics(ctx context.Context, diags diag.Diagnostics) (wired []*tfprotov6.Diagnostic) {
	for _, d := range diags {
		one := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityError {
			one.Severity = tfprotov6.DiagnosticSeverityError
		}
		if located, ok := d.(diag.DiagnosticWithPath); ok {
			one.Attribute = wirePath(ctx, located.Path())
		}
		wired = append(wired, one)
	}
	return wired
}

// wirePaths sorts the paths and drops repeats, so that a plan always reads the same.
func wirePaths(ctx context.Context, paths path.Paths) (wired []*tftypes.AttributePath) {
	slices.SortFunc(paths, func(a, b path.Path) int { return strings.Compare(a.String(), b.String()) })
	for _, at := range slices.CompactFunc(paths, path.Path.Equal) {
		wired = append(wired, wirePath(ctx, at))
	}
	return wired
}

func wirePath(ctx context.Context, at path.Path) *tftypes.AttributePath {
	wired := tftypes.NewAttributePath()
	for _, step := range at.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			wired = wired.WithAttributeName(string(step))
		case path.PathStepElementKeyInt:
			wired = wired.WithElementKeyInt(int(step))
		case path.PathStepElementKeyString:
			wired = wired.WithElementKeyString(string(step))
		case path.PathStepElementKeyValue:
			element, err := step.ToTerraformValue(ctx)
			if err != nil {
				return wired
			}
			wired = wired.WithElementKeyValue(element)
		}
	}
	return wired
}

// identityOrNull plans the prior identity, which a new object lacks.
func identityOrNull(prior *tfprotov6.ResourceIdentityData) *tfprotov6.ResourceIdentityData {
	if prior != nil {
		return prior
	}
	const msgpackNil = 0xc0
	return &tfprotov6.ResourceIdentityData{IdentityData: &tfprotov6.DynamicValue{MsgPack: []byte{msgpackNil}}}
}
