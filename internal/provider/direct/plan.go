package direct

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// PlanResourceChange hands a request that it cannot read to the framework. It
// does so before ModifyPlan, which records what it plans and must run only once.
// An interrupt needs nothing here: the protocol's own server ends ctx.
func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	r, t, served := s.instance(ctx, req.TypeName)
	if !served {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}
	config, configFits := t.unmarshal(req.Config)
	prior, priorFits := t.unmarshal(req.PriorState)
	proposed, proposedFits := t.unmarshal(req.ProposedNewState)
	change := resource.ModifyPlanRequest{Config: tfsdk.Config{Schema: t.schema, Raw: config}, State: tfsdk.State{Schema: t.schema, Raw: prior}}
	private, privateFits := openPrivate(ctx, req.PriorPrivate, r.PrivateKeys(), &change)
	if !configFits || !priorFits || !proposedFits || !privateFits {
		return s.frameworkServer.PlanResourceChange(ctx, req)
	}

	change.Plan = tfsdk.Plan{Schema: t.schema, Raw: t.attributes.prepare(config, prior, proposed)}
	modified := resource.ModifyPlanResponse{Plan: change.Plan, Private: change.Private}
	r.ModifyPlan(ctx, change, &modified)

	planned, err := tfprotov6.NewDynamicValue(t.rawType, modified.Plan.Raw)
	if err != nil {
		modified.Diagnostics.AddError("Cannot encode the plan", err.Error())
	}
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: &planned, PlannedIdentity: identityOrNull(req.PriorIdentity)}
	resp.PlannedPrivate = private.seal(ctx, &modified)
	resp.RequiresReplace = wirePaths(ctx, modified.RequiresReplace)
	resp.Diagnostics = wireDiagnostics(ctx, modified.Diagnostics)
	return resp, nil
}

// prepare makes of the CLI's proposal what the framework gives to ModifyPlan:
// defaults are filled in and, if anything changes, the other computed attributes are unknown.
func (all attributes) prepare(config, prior, proposed tftypes.Value) tftypes.Value {
	planned := all.rewriteUnset(config, proposed, func(a *attribute, _ tftypes.Value) (tftypes.Value, bool) {
		return a.fallback, a.hasDefault()
	})
	if !prior.IsNull() && planned.Equal(prior) {
		return planned
	}
	return all.rewriteUnset(config, planned, func(a *attribute, value tftypes.Value) (tftypes.Value, bool) {
		if !a.IsComputed() || a.hasDefault() {
			return value, false
		}
		return tftypes.NewValue(value.Type(), tftypes.UnknownValue), true
	})
}

// rewrite gives the value for an attribute that the configuration leaves null, or false to leave it as it is.
type rewrite func(a *attribute, value tftypes.Value) (tftypes.Value, bool)

func (all attributes) rewriteUnset(config, object tftypes.Value, replace rewrite) tftypes.Value {
	if len(all) == 0 || !isPresent(object) {
		return object
	}
	if isList(object) {
		configured, elements := elementsOf(config), slices.Clone(elementsOf(object))
		for i, element := range elements {
			var elementConfig tftypes.Value
			if i < len(configured) {
				elementConfig = configured[i]
			}
			elements[i] = all.rewriteUnset(elementConfig, element, replace)
		}
		return tftypes.NewValue(object.Type(), elements)
	}
	configured, members := base.Members(config), maps.Clone(base.Members(object))
	for name, a := range all {
		members[name] = a.members.rewriteUnset(configured[name], members[name], replace)
		if !configured[name].IsNull() {
			continue
		}
		if value, replaced := replace(a, members[name]); replaced {
			members[name] = value
		}
	}
	return tftypes.NewValue(object.Type(), members)
}
