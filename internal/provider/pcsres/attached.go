package pcsres

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

const (
	argGroupID      = "compute_node_group_id"
	attachedTimeout = groupTimeout
)

// attachedModel is the part shared by the resources that configure another's object. Their id is its ARN.
type attachedModel struct {
	commonModel
	Cluster       types.String `tfsdk:"cluster"`
	Group         types.String `tfsdk:"compute_node_group"`
	InstanceTypes types.Set    `tfsdk:"instance_types"`
	GroupID       types.String `tfsdk:"compute_node_group_id"`
	// Owner is in the state proper, since Terraform withholds private state from the Delete of a tainted resource.
	Owner types.String `tfsdk:"owner_token"`
}

func attachedAttributes() attributes {
	return attributes{
		"cluster":        clusterAttribute(),
		"instance_types": instanceTypesHint(),
		argGroupID:       computedText("The group's id. When the group is replaced, this resource follows it in the same apply."),
		"owner_token":    computedText("This resource's mark in the object's `hpc:` tags. Destroying it undoes only what still bears the mark."),
	}
}

func (m *attachedModel) arn() string { return m.ID.ValueString() }

// attachedTo addresses, by ids, the object that the resource was last applied to.
func (m *attachedModel) attachedTo() pcs.Ref {
	arn, _ := pcs.ParseARN(m.arn())
	return arn.Ref
}

func (m *attachedModel) locate(object pcs.Object) {
	m.ID, m.GroupID = types.StringValue(object.ARN), types.StringNull()
	if object.Kind == pcs.KindGroup {
		m.GroupID = types.StringValue(object.ID)
	}
}

func (m *attachedModel) settleTarget(ctx context.Context, p *planning, prior *attachedModel) {
	p.memory.Old = predecessor{ID: text(prior.GroupID), Owner: prior.claimant()}
	target := prior.attachedTo()
	p.settleReference(ctx, pcs.ArgCluster, &m.Cluster, prior.Cluster, pcs.ClusterRef(target.Cluster))
	p.settleReference(ctx, pcs.ArgGroup, &m.Group, prior.Group, target)
}

func (m *attachedModel) clues(p *planning) inspect.GroupClues {
	return inspect.GroupClues{OldID: p.memory.Old.ID, InstanceTypes: texts(m.InstanceTypes)}
}

// claimant tells this resource from a rival in the ledger, even if it was imported with no token.
func (m *attachedModel) claimant() string { return m.Owner.ValueString() + "@" + m.arn() }

// isOurs reports whether an owner found in the cloud is this resource, its predecessor, or nobody that stays.
func (p *planning) isOurs(owner string) bool {
	return owner == "" || strings.HasPrefix(p.memory.Old.Owner, owner+"@") || p.Ledger.Leaving(owner)
}

// follow plans a move to the target's replacement, which keeps the name, and reports whether there is one.
func (m *attachedModel) follow(p *planning, target inspect.Parent) bool {
	p.parentChanged = target.Changed
	// If this apply has deleted the old group, a failure to read the new one must not pass for no change.
	replaced := target.Failed && p.Ledger.Leaving(text(m.GroupID))
	moves := p.changed == nil || target.Creating || target.Missing || replaced || target.Known && target.Object.ARN != m.arn()
	if moves {
		m.ID, m.GroupID = types.StringUnknown(), types.StringUnknown()
		p.change(argGroupID, true)
	}
	if m.Group.IsNull() {
		m.GroupID = types.StringNull()
	}
	return moves
}

func (m *attachedModel) expectOwner() {
	if m.Owner.IsNull() {
		m.Owner = types.StringUnknown()
	}
}

// resolve finds the object to write to, and compares it with the slurm_version and instance_types arguments.
func (m *attachedModel) resolve(ctx context.Context, w *writing, named pcs.Ref, versionArgument types.String) (pcs.Object, error) {
	if base.Known(m.ID) {
		named = m.attachedTo()
	}
	cluster, err := w.verifiedCluster(ctx, named.Cluster, named.Label(), versionArgument)
	if err != nil {
		return pcs.Object{}, err
	}
	named.Cluster = cluster.ID
	object, err := w.client.Object(ctx, named)
	if stated := texts(m.InstanceTypes); err == nil && len(stated) > 0 {
		var group pcs.Group
		if group, err = w.client.Group(ctx, named); err == nil && !pcs.SameMembers(stated, group.InstanceTypes) {
			err = w.refuse(pcs.TypesMismatch(group.Label(), stated, group.InstanceTypes))
		}
	}
	if !base.Known(m.Owner) {
		m.Owner = types.StringValue(strings.ToLower(rand.Text()))
	}
	return object, err
}

// keepClaim records, in the state of a failed update, where the resource may have left its mark.
func (m *attachedModel) keepClaim(ctx context.Context, state *tfsdk.State) (diags diag.Diagnostics) {
	for name, value := range map[string]types.String{"id": m.ID, argGroupID: m.GroupID, "owner_token": m.Owner} {
		if base.Known(value) {
			diags.Append(state.SetAttribute(ctx, path.Root(name), value)...)
		}
	}
	return diags
}

// adoptNames names the target of a resource that is being imported.
func (m *attachedModel) adoptNames(r *reading, object pcs.Object) {
	if r.memory.Adopting && object.Kind == pcs.KindGroup {
		m.Group = types.StringValue(object.Name)
	}
}

func attachedLabel(what string, target pcs.Ref) string {
	return fmt.Sprintf("the %s of %s", what, target.Label())
}
