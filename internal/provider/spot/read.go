package spot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/cyclecloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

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
	// A destroy that failed after it had disabled the array must find the array again while it has nodes.
	draining := live.ActiveNodes() > 0 && live.Owner() == owner
	if !exists || live.Retired() && !draining {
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
	if state.SlurmNodes.IsNull() && !r.Runtime.HardwareUnknown {
		// An import has none yet, and nor has the state of an earlier release. The live record stands in for the template.
		nodes, _ := nodearray.SlurmNodes(nodearray.Facts{Spec: state.spec(), Live: &nodearray.Snapshot{Status: status}, Hardware: r.Runtime.Hardware})
		state.SlurmNodes = slurmNodesValue(nodes)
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
	if m.ClusterTemplate.IsNull() {
		// This resource has never written the array, so a key that a write would add is no drift.
		section, _ = spec.Section() // empty if the array holds what cannot be written
	} else if clusterRuns && live.AwaitsActivation() {
		// The difference plans an update, which activates the array.
		section += "    # not activated\n"
	}
	m.setSpec(spec)
	m.ID, m.TemplateSection = m.id(), types.StringValue(section)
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
