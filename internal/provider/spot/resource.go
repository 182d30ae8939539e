package spot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/cyclecloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

const (
	readTimeout   = 5 * time.Minute
	writeTimeout  = 15 * time.Minute
	deleteTimeout = 45 * time.Minute
)

var (
	_ resource.ResourceWithConfigure      = (*nodearrayResource)(nil)
	_ resource.ResourceWithValidateConfig = (*nodearrayResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*nodearrayResource)(nil)
	_ resource.ResourceWithImportState    = (*nodearrayResource)(nil)
	_ resource.ResourceWithIdentity       = (*nodearrayResource)(nil)
)

type nodearrayResource struct{ base.Resource }

// NewNodearrayResource returns hpc_spot_nodearray.
func NewNodearrayResource() resource.Resource { return &nodearrayResource{} }

func (r *nodearrayResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_spot_nodearray"
}

// connect returns nil after reporting why there is no client. Action completes "Cannot ...".
func (r *nodearrayResource) connect(action string, diags *diag.Diagnostics) *cyclecloud.Client {
	if diags.HasError() || r.Runtime.RefuseOffline(action, diags) {
		return nil
	}
	client, err := r.Runtime.Azure.CycleCloud()
	if err != nil {
		diags.AddError("Cannot "+action, sentence(err))
	}
	return client
}

func (r *nodearrayResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan nodearrayModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	owner := newOwner()
	// An import that may have taken effect is kept, tainted, so that it is never orphaned.
	if r.write(ctx, &plan, nil, owner, nil, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
		resp.Diagnostics.Append(storeOwner(ctx, resp.Private, owner)...)
	}
}

func (r *nodearrayResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state nodearrayModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	if changes := base.Changes(req.State.Raw, req.Plan.Raw, localArguments...); changesCloud(changes) {
		owner, _ := storedOwner(ctx, req.Private)
		owner = cmp.Or(owner, newOwner())
		resp.Diagnostics.Append(storeOwner(ctx, resp.Private, owner)...)
		r.write(ctx, &plan, &state, owner, changes, &resp.Diagnostics)
	}
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
}

var errFindings = errors.New("a check failed")

// write checks the array against the cluster as it is now, and imports it. State
// is nil for a new array. It reports whether the cluster may have changed.
func (r *nodearrayResource) write(ctx context.Context, plan, state *nodearrayModel, owner string, changes rule.Changes, diags *diag.Diagnostics) bool {
	label := plan.spec().Label()
	action, timeout := "update "+label, plan.Timeouts.Update
	if state == nil {
		action, timeout = "create "+label, plan.Timeouts.Create
	}
	client := r.connect(action, diags)
	if client == nil {
		return false
	}
	patience, _ := timeout(ctx, writeTimeout) // validate has checked it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	facts := r.facts(ctx, plan, state)
	if facts.Template == nil {
		_, findings := plan.template()
		diags.Append(base.Diagnostics(findings)...)
		return false
	}
	policy := r.Runtime.Policy(plan.Checks, changes)
	written, err := client.Put(ctx, cyclecloud.Write{
		Cluster:    plan.Cluster.ValueString(),
		Template:   facts.Template,
		Definition: nodearray.Definition{Spec: facts.Spec, Owner: owner},
		Parameters: facts.TemplateParameters,
		Approve: func(live nodearray.Snapshot, stale []rule.Finding) error {
			if array, _ := live.Status.Array(facts.Spec.Name); state != nil && array.OwnedByAnother(owner) && !array.Retired() {
				return errors.New("another resource has taken the array over since the plan; plan again")
			}
			facts.Live = &live
			report := nodearray.Check(facts)
			report.Add(stale...)
			// The CLI has just planned the array again, and shown the warnings.
			if diags.Append(base.Diagnostics(policy.Judge(label, report)).Errors()...); diags.HasError() {
				return errFindings
			}
			return nil
		},
	})
	diags.Append(base.Diagnostics(policy.Judge(label, rule.Report{Findings: written.Collateral}))...)
	switch {
	case errors.Is(err, errFindings):
	case errors.Is(err, cyclecloud.ErrNoCluster):
		diags.AddAttributeError(path.Root("cluster"), "Cannot "+action, sentence(err)+" The provider never creates a cluster.")
	case err != nil:
		diags.AddError("Cannot "+action, sentence(err))
	case written.Running && (state == nil || changes.Any("template_section")):
		diags.Append(r.warnings(plan.Checks, plan, []rule.Finding{nodearray.StepAfterWrite(facts.Spec)})...)
	}
	return written.Imported
}

func (r *nodearrayResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state nodearrayModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	cluster, name, label := state.Cluster.ValueString(), state.Name.ValueString(), state.spec().Label()
	if r.Runtime.SkipRefresh(&resp.Diagnostics) || r.Runtime.Azure.Unknown {
		return
	}
	client := r.connect("read "+label, &resp.Diagnostics)
	if client == nil {
		return
	}
	patience, _ := state.Timeouts.Read(ctx, readTimeout) // validate has checked it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	status, err := client.Status(ctx, cluster)
	if errors.Is(err, cyclecloud.ErrNoCluster) {
		status, err = &nodearray.Status{}, nil
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot read "+label, sentence(err))
		return
	}
	live, exists := status.Array(name)
	owner, _ := storedOwner(ctx, req.Private)
	if exists && !live.Retired() && live.OwnedByAnother(owner) {
		resp.Diagnostics.AddWarning("Another resource has taken over "+label,
			"It leaves this state. If two configurations name the same array, rename one of them.")
		exists = false
	}
	if !exists || live.Retired() {
		resp.State.RemoveResource(ctx)
		return
	}
	r.Runtime.Azure.Nodearrays.Hold(cluster, name)
	state.observe(live, status.Started)
	if prior := state.parameters(); len(prior) > 0 {
		// If they cannot be read they stay as they were, and the plan says so in check-postponed.
		if parameters, err := client.Parameters(ctx, cluster); err == nil {
			setEntries(&state.TemplateParameters, parameters.Observe(prior))
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(storeOwner(ctx, resp.Private, cmp.Or(owner, live.Owner()))...)
}

// observe refreshes the model, or fills it after an import.
func (m *nodearrayModel) observe(live nodearray.Array, clusterRuns bool) {
	prior := m.spec()
	if m.MachineTypes.IsNull() {
		prior = nodearray.Adopt(live)
	}
	spec, section := nodearray.Observe(prior, live)
	if clusterRuns && live.AwaitsActivation() {
		// The difference plans an update, which activates the array.
		section += "    # not activated\n"
	}
	m.setSpec(spec)
	m.ID, m.TemplateSection = m.id(), types.StringValue(section)
}

func (r *nodearrayResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state nodearrayModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	spec := state.spec()
	client := r.connect("destroy "+spec.Label(), &resp.Diagnostics)
	if client == nil {
		return
	}
	patience, _ := state.Timeouts.Delete(ctx, deleteTimeout) // validate has checked it
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	template, _ := state.template()
	owner, _ := storedOwner(ctx, req.Private)
	deleted, err := client.Delete(ctx, state.Cluster.ValueString(), template, nodearray.Definition{Spec: spec, Owner: owner})
	findings := deleted.Collateral
	const kept = "Its nodes are terminated, but the server kept the definition. "
	switch {
	case err != nil:
		resp.Diagnostics.AddError("Cannot destroy "+spec.Label(), sentence(err))
	case deleted.Fate == cyclecloud.Disabled:
		resp.Diagnostics.AddWarning(fmt.Sprintf("Nodearray %q remains in the cluster, disabled", spec.Name),
			kept+"It now has MaxCount = 0 and autoscaling off. Creating an array of that name again reuses it.")
	case deleted.Fate == cyclecloud.Remains:
		resp.Diagnostics.AddWarning(fmt.Sprintf("Nodearray %q remains in the cluster, and can still start nodes", spec.Name),
			kept+"Set its MaxCount to 0 in CycleCloud, or create it again and destroy it. It was not disabled, because "+deleted.Obstacle.Error())
	}
	if err == nil && deleted.Running && (deleted.Fate == cyclecloud.Removed || deleted.Fate == cyclecloud.Disabled) {
		findings = append(findings, nodearray.StepAfterDelete(spec)...)
	}
	resp.Diagnostics.Append(r.warnings(state.Checks, &state, findings)...)
}

func (r *nodearrayResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	var identity identityModel
	// A cluster's name may hold commas, and an array's may not.
	switch comma := strings.LastIndex(req.ID, ","); {
	case req.ID == "":
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
	case comma > 0 && comma < len(req.ID)-1:
		identity = identityModel{Cluster: types.StringValue(req.ID[:comma]), Name: types.StringValue(req.ID[comma+1:])}
	default:
		resp.Diagnostics.AddError(fmt.Sprintf("Cannot import %q", req.ID), `The id of a nodearray is CLUSTER,NAME, such as "research,spot".`)
	}
	action := fmt.Sprintf("import nodearray %s", identity.Name)
	client := r.connect(action, &resp.Diagnostics)
	if client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	status, err := client.Status(ctx, identity.Cluster.ValueString())
	if err != nil {
		resp.Diagnostics.AddError("Cannot "+action, sentence(err))
		return
	}
	// Any other spelling of the name would plan a replacement.
	if live, _ := status.Array(identity.Name.ValueString()); live.Name != identity.Name.ValueString() || live.Retired() {
		names := status.Names()
		resp.Diagnostics.AddError("Cannot "+action,
			fmt.Sprintf("The arrays of cluster %s are %q.%s", identity.Cluster, names, rule.DidYouMean(identity.Name.ValueString(), names)))
		return
	}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("cluster"), identity.Cluster)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("name"), identity.Name)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, identity)...)
}
