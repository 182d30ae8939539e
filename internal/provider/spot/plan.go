package spot

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/azure"
	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/cyclecloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

func (r *nodearrayResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config nodearrayModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	_, findings := config.template()
	resp.Diagnostics.Append(base.Diagnostics(append(findings, nodearray.Validate(config.spec(), unknownArguments(req.Config.Raw))...))...)
}

func (r *nodearrayResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *nodearrayModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() || r.Runtime == nil {
		return
	}
	subject := plan
	if plan == nil {
		subject = state
	}
	patience, _ := subject.Timeouts.Read(ctx, readTimeout) // validate has checked it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	if state != nil && (plan == nil || !plan.Cluster.Equal(state.Cluster) || !plan.Name.Equal(state.Name)) {
		r.Runtime.Azure.Nodearrays.Leave(state.Cluster.ValueString(), state.Name.ValueString())
		resp.Diagnostics.Append(r.checkDestroy(ctx, subject.Checks, state)...)
		state = nil
	}
	if plan == nil {
		return
	}
	unknown := unknownArguments(req.Config.Raw)
	resp.Diagnostics.Append(derive(ctx, req, plan, unknown)...)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	change := plannedChange{plan: plan, state: state, unknown: unknown}
	if state != nil {
		change.arguments = base.Changes(req.State.Raw, resp.Plan.Raw, localArguments...)
		change.undoesDrift = wasApplied(ctx, req.Private, plan)
	}
	_, hasPrivateState := storedOwner(ctx, req.Private)
	change.secondPass = hasPrivateState && req.State.Raw.IsNull()
	diags := r.checkPlan(ctx, change)
	if change.secondPass {
		diags = diags.Errors() // the first pass has given the warnings
	}
	resp.Diagnostics.Append(diags...)
}

// plannedChange is a create or an update, which may be empty.
type plannedChange struct {
	// state and arguments are nil for a new array.
	plan, state *nodearrayModel
	arguments   rule.Changes
	unknown     nodearray.Unknown
	// undoesDrift is set when the configuration is the one last applied. The plan that precedes
	// a destroy looks the same, so errors wait for the write.
	undoesDrift bool
	// secondPass is set when the CLI plans a replacement again, as a new object. It is the only
	// sign of -replace, whose create must not fail after the old array is gone.
	secondPass bool
}

func (c plannedChange) writes() bool {
	return c.state == nil || c.arguments.Any(nodearray.WriteInputs...)
}

// derive fills in the computed attributes, from the configuration alone.
func derive(ctx context.Context, req resource.ModifyPlanRequest, plan *nodearrayModel, unknown nodearray.Unknown) diag.Diagnostics {
	diags := req.Config.GetAttribute(ctx, path.Root("partition"), &plan.Partition)
	if plan.Partition.IsNull() {
		plan.Partition = plan.Name
	}
	plan.ID = plan.id()
	plan.TemplateSection = types.StringUnknown()
	if !unknown.Any(sectionArguments...) {
		section, err := plan.spec().Section()
		if err != nil {
			diags.AddError("Cannot write "+plan.spec().Label(), err.Error())
		}
		plan.TemplateSection = types.StringValue(section)
	}
	return diags
}

// reachable reports whether a plan may call the servers.
func (r *nodearrayResource) reachable() bool { return !r.Runtime.Offline && !r.Runtime.Azure.Unknown }

// checkDestroy never stands in a destroy's way: it only warns, and is silent if the server is.
func (r *nodearrayResource) checkDestroy(ctx context.Context, checks types.Map, doomed *nodearrayModel) diag.Diagnostics {
	client, err := r.Runtime.Azure.CycleCloud()
	if err != nil || !r.reachable() {
		return nil
	}
	status, err := client.Status(ctx, doomed.Cluster.ValueString())
	if err != nil {
		return nil
	}
	live, _ := status.Array(doomed.Name.ValueString())
	return r.warnings(checks, doomed, nodearray.CheckDestroy(live))
}

// warnings reports findings that come too late, or matter too little, to stop anything.
func (r *nodearrayResource) warnings(checks types.Map, m *nodearrayModel, findings []rule.Finding) diag.Diagnostics {
	policy := r.Runtime.Policy(checks, rule.Changes{})
	return base.Diagnostics(policy.Judge(m.spec().Label(), rule.Report{Findings: findings}))
}

// facts gathers all but the cluster. State is nil for a new array.
func (r *nodearrayResource) facts(ctx context.Context, plan, state *nodearrayModel) nodearray.Facts {
	facts := nodearray.Facts{
		Spec:               plan.spec(),
		Workload:           plan.workload(),
		TemplateParameters: plan.parameters(),
		Hardware:           r.Runtime.Hardware,
		Offline:            !r.reachable(),
	}
	facts.Template, _ = plan.template() // validate has reported any fault
	if state != nil {
		facts.Prior = new(state.spec())
	}
	if connect := r.Runtime.Azure.Market; connect != nil {
		facts.Market = func(region string) nodearray.Market {
			client, err := connect()
			if err != nil {
				return nodearray.Unavailable(err.Error())
			}
			return client.Market(ctx, region, azure.Extras{Prices: facts.Spec.MaxPrice != nodearray.NoPriceCap})
		}
	}
	return facts
}

// enterInLedger notes the array for the rest of the run, and returns the entries before it.
func (r *nodearrayResource) enterInLedger(ctx context.Context, c plannedChange) (map[string]*nodearray.Spec, diag.Diagnostics) {
	if c.unknown.Any("cluster", "name") {
		return nil, nil
	}
	var diags diag.Diagnostics
	ledger, cluster, entry := &r.Runtime.Azure.Nodearrays, c.plan.Cluster.ValueString(), c.plan.spec()
	// The CLI plans a tainted array as a new one, though it has just refreshed it.
	if c.state == nil && ledger.Holds(cluster, entry.Name) {
		ledger.Leave(cluster, entry.Name)
		diags = r.checkDestroy(ctx, c.plan.Checks, c.plan)
	}
	if c.unknown.Any("partition", "configuration", "extends", "scheduler") {
		entry.Scheduler, entry.Extends = "", nil // it claims no partition yet
	}
	earlier := ledger.Plan(cluster, entry)
	if c.secondPass {
		earlier[strings.ToLower(entry.Name)] = nil // that entry is its own, from the first pass
	}
	return earlier, diags
}

func (r *nodearrayResource) checkPlan(ctx context.Context, c plannedChange) diag.Diagnostics {
	facts := r.facts(ctx, c.plan, c.state)
	facts.Unknown, facts.Unchanged = c.unknown, !c.writes()
	facts.Offline = facts.Offline || c.unknown.Any("cluster")
	earlier, diags := r.enterInLedger(ctx, c)
	facts.Planned = earlier
	var unread error
	if !facts.Offline {
		facts.Live, unread = r.snapshot(ctx, c.plan.Cluster.ValueString())
	}
	strict, edited := c.writes(), c.arguments
	if c.undoesDrift {
		strict, edited = false, rule.Changes{}
	}
	if strict {
		diags.Append(c.plan.requireTemplate()...)
	}

	report := nodearray.Check(facts)
	switch {
	case errors.Is(unread, cyclecloud.ErrSignIn) && strict:
		// The apply would spend another of the five tries.
		diags.AddError("Cannot sign in to CycleCloud for "+facts.Spec.Label(), sentence(unread))
	case unread != nil:
		report.Postpone(unread.Error(), nodearray.RulesNeedingTheCluster(facts.Live != nil)...)
	case facts.Live != nil && facts.Template != nil && !c.unknown.Any("name", "template_parameters"):
		stale, err := nodearray.Rehearse(facts)
		if report.Add(stale...); err != nil && strict {
			diags.AddAttributeError(path.Root("cluster"), "Cannot safely write "+facts.Spec.Label(), sentence(err))
		} else if err != nil {
			report.Postpone(err.Error(), nodearray.RulesNeedingTheCluster(true)...)
		}
	}
	diags.Append(base.Diagnostics(r.Runtime.Policy(c.plan.Checks, edited).Judge(facts.Spec.Label(), report))...)
	return diags
}

// snapshot returns what could be read of a cluster, and why not more.
func (r *nodearrayResource) snapshot(ctx context.Context, cluster string) (*nodearray.Snapshot, error) {
	client, err := r.Runtime.Azure.CycleCloud()
	if err != nil {
		return nil, err
	}
	status, err := client.Status(ctx, cluster)
	if err != nil {
		return nil, err
	}
	parameters, err := client.Parameters(ctx, cluster)
	return &nodearray.Snapshot{Status: status, Parameters: parameters, Secrets: client.Secrets(cluster)}, err
}

// localArguments never reach the cloud or the rules.
var localArguments = []string{"checks", "timeouts"}
