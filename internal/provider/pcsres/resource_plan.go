package pcsres

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

// planning is one call of ModifyPlan.
type planning struct {
	*inspect.Inspector
	report rule.Report
	diags  *diag.Diagnostics
	memory memory

	// changed is nil for a new object. Anything in it makes an update.
	changed rule.Changes
	// parentChanged is what this run changes in the parent: inputs to the rules, but no reason to update.
	parentChanged rule.Changes
	replace       path.Paths
}

// change marks a derived attribute of an existing object as changing.
func (p *planning) change(name string, changes bool) {
	if changes && p.changed != nil {
		p.changed[name] = true
	}
}

// touches reports whether the object is new, or changes in one of the named arguments (in any, given none).
func (p *planning) touches(names ...string) bool { return p.changed == nil || p.changed.Any(names...) }

func (p *planning) replaceIf(condition bool, attribute string) {
	if condition {
		p.replace.Append(path.Root(attribute))
	}
}

// settleReference plans an argument that names a parent by name or id. Another
// spelling of the same parent is no change; another parent forces replacement.
func (p *planning) settleReference(ctx context.Context, attribute string, planned *types.String, prior types.String, parent pcs.Ref) {
	if planned.IsNull() || prior.IsNull() {
		p.replaceIf(!planned.Equal(prior), attribute)
		return
	}
	same, err := p.Same(ctx, parent, prior.ValueString(), text(*planned))
	switch {
	case err != nil:
		p.diags.AddAttributeError(path.Root(attribute), "Cannot tell whether "+planned.String()+" is the same "+string(parent.Kind),
			"It was given as "+prior.String()+". Another one would force a replacement, so this is not guessed: "+err.Error())
	case same:
		*planned = prior
	default:
		p.replace.Append(path.Root(attribute))
	}
}

func (p *planning) judge(runtime *base.Runtime, checks types.Map, label string) {
	inputs := maps.Clone(p.changed)
	if inputs != nil {
		maps.Copy(inputs, p.parentChanged)
	}
	p.diags.Append(base.Diagnostics(runtime.Policy(checks, inputs).Judge(label, p.report))...)
}

func (r *pcsResource[M, P]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if r.Runtime == nil {
		return
	}
	p := &planning{Inspector: r.Runtime.PCS, diags: &resp.Diagnostics, memory: recall(ctx, req.Private, &resp.Diagnostics)}
	var prior P
	if !req.State.Raw.IsNull() {
		prior = r.decode(ctx, req.State.Raw, p.diags)
	}
	switch {
	case p.diags.HasError():
	case !req.Plan.Raw.IsNull():
		r.planObject(ctx, p, prior, req, resp)
	case prior != nil:
		// With nothing marked as changed, no finding can stand in the way of a destroy.
		p.changed = rule.Changes{}
		prior.checkDestroy(ctx, p)
		p.judge(r.Runtime, prior.common().Checks, prior.label())
	}
}

func (r *pcsResource[M, P]) planObject(ctx context.Context, p *planning, prior *M, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	config := r.decode(ctx, req.Config.Raw, p.diags)
	proposal := withUnknowns(req.Plan.Raw, req.Config.Raw, p.diags)
	var planned P
	if prior != nil {
		planned = r.fill(ctx, r.withComputed(proposal, req.State.Raw), p.diags)
		planned.settle(ctx, p, config, prior)
		p.changed, resp.RequiresReplace = base.Changes(req.State.Raw, r.encode(ctx, planned, p.diags), localArguments...), p.replace
		p.memory.store(ctx, resp.Private, p.diags)
	}
	// Terraform plans a replacement a second time, as a new object, but shows only this call's warnings.
	if prior == nil || len(p.replace) > 0 {
		prior, p.changed = nil, nil
		planned = r.fill(ctx, r.withComputed(proposal, tftypes.Value{}), p.diags)
		planned.settle(ctx, p, config, nil)
	}
	if p.diags.HasError() {
		return
	}
	planned.check(ctx, p, config, prior)
	if prior != nil && (p.changed.Any() || p.memory.Unfinished) {
		tflog.Debug(ctx, "Planning an update of "+planned.label(), map[string]any{
			"changed": slices.Sorted(maps.Keys(p.changed)), "last_update_failed": p.memory.Unfinished,
		})
		planned.expectUpdate(p.changed)
	}
	resp.Plan.Raw = r.encode(ctx, planned, p.diags)
	p.judge(r.Runtime, planned.common().Checks, planned.label())
}

// withUnknowns plans as unknown whatever is configured so. In an update the CLI proposes
// an unknown element of a nested list as an object, whose members then get their defaults.
func withUnknowns(plan, config tftypes.Value, diags *diag.Diagnostics) tftypes.Value {
	if config.IsFullyKnown() {
		return plan
	}
	restored, err := tftypes.Transform(plan, func(at *tftypes.AttributePath, planned tftypes.Value) (tftypes.Value, error) {
		found, _, absent := tftypes.WalkAttributePath(config, at)
		if configured, ok := found.(tftypes.Value); ok && absent == nil && !configured.IsKnown() {
			return configured, nil
		}
		return planned, nil
	})
	if err != nil {
		diags.AddError("Cannot plan the unknown values", err.Error())
		return plan
	}
	return restored
}

// withComputed gives a plan's read-only attributes their prior values or, given no state, makes them unknown.
func (r *pcsResource[M, P]) withComputed(plan, state tftypes.Value) map[string]tftypes.Value {
	planned, prior := maps.Clone(base.Members(plan)), base.Members(state)
	for name, attribute := range r.schema().Attributes {
		if !attribute.IsComputed() || attribute.IsOptional() {
			continue
		}
		value, existed := prior[name]
		if !existed {
			value = tftypes.NewValue(planned[name].Type(), tftypes.UnknownValue)
		}
		planned[name] = value
	}
	return planned
}
