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

	if state != nil && plan != nil {
		r.noteUpgrade(state, plan)
	}
	if state != nil && (plan == nil || !plan.Cluster.Equal(state.Cluster) || !plan.Name.Equal(state.Name)) {
		r.Runtime.Azure.Nodearrays.Leave(state.Cluster.ValueString(), state.Name.ValueString())
		resp.Diagnostics.Append(r.checkDestroy(ctx, subject.Checks, state)...)
		state = nil
	}
	if plan == nil {
		return
	}
	unknown := unknownArguments(req.Config.Raw)
	resp.Diagnostics.Append(derive(ctx, req, plan, state, unknown)...)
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
	facts, diags := r.checkPlan(ctx, change)
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("slurm_nodes"), r.planSlurmNodes(change, facts))...)
	if change.secondPass {
		diags = diags.Errors() // the first pass has given the warnings
	}
	resp.Diagnostics.Append(diags...)
}

// noteUpgrade lets a new array of this run, such as this one's replacement, see the template that the cluster comes from.
func (r *nodearrayResource) noteUpgrade(state, plan *nodearrayModel) {
	if plan.ClusterTemplate.Equal(state.ClusterTemplate) {
		return
	}
	from, _ := state.template()
	to, _ := plan.template()
	if from != nil && to != nil {
		r.Runtime.Azure.Nodearrays.Upgrade(state.Cluster.ValueString(), from, to)
	}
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

// derive fills in the computed attributes that need no server. State is nil for a new array.
func derive(ctx context.Context, req resource.ModifyPlanRequest, plan, state *nodearrayModel, unknown nodearray.Unknown) diag.Diagnostics {
	diags := req.Config.GetAttribute(ctx, path.Root("partition"), &plan.Partition)
	if plan.Partition.IsNull() {
		plan.Partition = plan.Name
	}
	plan.ID = plan.id()
	plan.TemplateSection = types.StringUnknown()
	if unknown.Any(sectionArguments...) {
		return diags
	}
	spec := plan.spec()
	section, err := spec.Section()
	if err != nil {
		diags.AddError("Cannot write "+spec.Label(), err.Error())
	}
	if state != nil && state.spec().UnreadKeys {
		// The keys that nothing reads go with the next real change of the section, and cause none themselves.
		spec.UnreadKeys = true
		if former, _ := spec.Section(); former == state.TemplateSection.ValueString() {
			section = former
		}
	}
	plan.TemplateSection = types.StringValue(section)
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
	var keptAlive []string
	if live.ActiveNodes() > 0 {
		keptAlive, _ = client.KeptAlive(ctx, doomed.Cluster.ValueString(), live.Name)
	}
	return r.warnings(checks, doomed, nodearray.CheckDestroy(live, keptAlive))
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
		facts.Previous, _ = state.template()
	}
	if facts.Previous == nil && facts.Template != nil {
		facts.Previous = r.Runtime.Azure.Nodearrays.Previous(plan.Cluster.ValueString(), facts.Template)
	}
	if connect := r.Runtime.Azure.Market; connect != nil {
		facts.Market = func(region string) nodearray.Market {
			client, err := connect()
			if err != nil {
				return nodearray.Unavailable(err.Error())
			}
			var extras azure.Extras
			if facts.Spec.MaxPrice != nodearray.NoPriceCap {
				extras.PricesOf = facts.Spec.MachineTypes
			}
			return client.Market(ctx, region, extras)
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

func (r *nodearrayResource) checkPlan(ctx context.Context, c plannedChange) (nodearray.Facts, diag.Diagnostics) {
	facts := r.facts(ctx, c.plan, c.state)
	facts.Unknown, facts.Unchanged = c.unknown, !c.writes()
	facts.Offline = facts.Offline || c.unknown.Any("cluster")
	earlier, diags := r.enterInLedger(ctx, c)
	facts.Planned = earlier
	if !c.unknown.Any("cluster", "name", "template_parameters") {
		facts.PlannedParameters = r.Runtime.Azure.Nodearrays.SetParameters(c.plan.Cluster.ValueString(), facts.Spec.Name, facts.TemplateParameters)
	}
	var unread error
	if !facts.Offline {
		facts.Live, unread = r.snapshot(ctx, c.plan.Cluster.ValueString(), c.writes())
	}
	strict, edited := c.writes(), c.arguments
	if c.undoesDrift {
		strict, edited = false, rule.Changes{}
	}
	if strict {
		diags.Append(c.plan.requireTemplate()...)
	}

	report, policy := nodearray.Check(facts), r.Runtime.Policy(c.plan.Checks, edited)
	switch {
	case errors.Is(unread, cyclecloud.ErrSignIn) && strict:
		// The apply would spend another of the five tries.
		diags.AddError("Cannot sign in to CycleCloud for "+facts.Spec.Label(), sentence(unread))
	case unread != nil:
		report.Postpone(unread.Error(), nodearray.RulesNeedingTheCluster(facts.Live != nil)...)
	case facts.Live != nil && facts.Template != nil && !c.unknown.Any("name", "template_parameters"):
		if err := nodearray.Rehearse(facts, policy.Checks, &report); err != nil && strict {
			diags.AddAttributeError(path.Root("cluster"), "Cannot safely write "+facts.Spec.Label(), sentence(err))
		} else if err != nil {
			report.Postpone(err.Error(), nodearray.RulesNeedingTheCluster(true)...)
		}
	}
	diags.Append(base.Diagnostics(policy.Judge(facts.Spec.Label(), report))...)
	return facts, diags
}

// snapshot returns what could be read of a cluster, and why not more. Only a write needs the further calls of a survey.
func (r *nodearrayResource) snapshot(ctx context.Context, cluster string, writes bool) (*nodearray.Snapshot, error) {
	client, err := r.Runtime.Azure.CycleCloud()
	if err != nil {
		return nil, err
	}
	status, err := client.Status(ctx, cluster)
	if err != nil {
		return nil, err
	}
	parameters, err := client.Parameters(ctx, cluster)
	live := &nodearray.Snapshot{Status: status, Parameters: parameters, Secrets: client.Secrets(cluster)}
	if err != nil || !writes {
		return live, err
	}
	surveyed, err := client.Survey(ctx, cluster)
	if err == nil {
		live.Status = surveyed
	}
	return live, err
}

// localArguments never reach the cloud or the rules.
var localArguments = []string{"checks", "timeouts", "slurm_nodes"}
