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
	// A replacement is planned again, as a new object but with its private state. The first pass has checked it.
	if _, again := storedOwner(ctx, req.Private); resp.Diagnostics.HasError() || again && req.State.Raw.IsNull() {
		return
	}
	var changes rule.Changes
	if state != nil {
		changes = base.Changes(req.State.Raw, resp.Plan.Raw, localArguments...)
	}
	resp.Diagnostics.Append(r.checkPlan(ctx, plan, state, unknown, changes)...)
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

func (r *nodearrayResource) checkPlan(ctx context.Context, plan, state *nodearrayModel, unknown nodearray.Unknown, changes rule.Changes) diag.Diagnostics {
	var diags diag.Diagnostics
	cluster := plan.Cluster.ValueString()
	facts := r.facts(ctx, plan, state)
	facts.Unknown = unknown
	facts.Offline = facts.Offline || unknown.Any("cluster")
	if ledger := &r.Runtime.Azure.Nodearrays; !unknown.Any("cluster", "name") {
		// The CLI plans a tainted array as a new one, though it has just refreshed it.
		if state == nil && ledger.Holds(cluster, facts.Spec.Name) {
			ledger.Leave(cluster, facts.Spec.Name)
			diags.Append(r.checkDestroy(ctx, plan.Checks, plan)...)
		}
		entry := facts.Spec
		if unknown.Any("partition", "configuration", "extends", "scheduler") {
			entry.Scheduler, entry.Extends = "", nil // it claims no partition yet
		}
		facts.Planned = ledger.Plan(cluster, entry)
	}

	var unread error
	if !facts.Offline {
		facts.Live, unread = r.snapshot(ctx, cluster)
	}
	writes := state == nil || changesCloud(changes)
	facts.Unchanged = !writes
	report := nodearray.Check(facts)
	switch {
	case errors.Is(unread, cyclecloud.ErrSignIn) && writes:
		// The apply would spend another of the five tries.
		diags.AddError("Cannot sign in to CycleCloud for "+facts.Spec.Label(), sentence(unread))
	case unread != nil:
		report.Postpone(unread.Error(), nodearray.LiveRules(facts.Live != nil)...)
	case facts.Live != nil && facts.Template != nil && !unknown.Any("name", "template_parameters"):
		stale, err := nodearray.Rehearse(facts)
		if report.Add(stale...); err != nil && writes {
			diags.AddAttributeError(path.Root("cluster"), "Cannot safely write "+facts.Spec.Label(), sentence(err))
		} else if err != nil {
			report.Postpone(err.Error(), nodearray.LiveRules(true)...)
		}
	}
	diags.Append(base.Diagnostics(r.Runtime.Policy(plan.Checks, changes).Judge(facts.Spec.Label(), report))...)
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

func changesCloud(changes rule.Changes) bool {
	return changes.Any("template_section", "cluster_template", "template_cluster", "template_parameters", "scheduler")
}

// sentence words an error as a diagnostic's detail.
func sentence(err error) string {
	text := err.Error()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		text += "; the resource's timeouts argument allows more time"
	case strings.Contains(text, "\n"):
		return strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasPrefix(text, "cyclecloud.") || strings.HasPrefix(text, "azure.") {
		return "The provider's " + text + "."
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
