package pcsres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

// reading is one refresh of a model.
type reading struct {
	*inspect.Inspector
	client *awscloud.Client
	memory *memory
	report rule.Report
	// showAll is set for a data source, which shows settings whoever owns them.
	showAll bool
}

// confirmGone refuses to take "not found" for "deleted" when the provider is looking in the wrong place.
func (r *reading) confirmGone(ctx context.Context, arn string) error {
	parsed, err := pcs.ParseARN(arn)
	if err != nil {
		return err
	}
	return r.client.CheckReach(ctx, parsed)
}

func (r *pcsResource[M, P]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	m := r.decode(ctx, req.State.Raw, diags)
	remembered := recall(ctx, req.Private, diags)
	// Older OpenTofu does not send the identity back, so every path must set it.
	identify(ctx, resp.Identity, m.arn(), diags)
	if diags.HasError() || r.Runtime.SkipRefresh(diags) {
		return
	}
	if r.Runtime.PCS.AWS == nil {
		diags.AddWarning("State was not refreshed", "The provider's aws argument is not known until apply, so this plan cannot show changes made outside Terraform.")
		return
	}
	read := &reading{Inspector: r.Runtime.PCS, client: connect(ctx, r.Runtime, "read "+m.label(), diags), memory: &remembered}
	if read.client == nil {
		return
	}
	err := m.refresh(ctx, read)
	if errors.Is(err, awscloud.ErrNotFound) {
		if err = read.confirmGone(ctx, m.arn()); err == nil {
			resp.State.RemoveResource(ctx)
			return
		}
	}
	if err != nil {
		r.reportFailure(diags, "read", m.label(), err)
		return
	}
	remembered.Adopting = false
	remembered.store(ctx, resp.Private, diags)
	resp.State.Raw = r.encode(ctx, m, diags)
	diags.Append(base.Diagnostics(r.Runtime.Policy(m.common().Checks, rule.Changes{}).Judge(m.label(), read.report))...)
}

func (r *pcsResource[M, P]) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	description := "The ARN."
	if r.attached {
		description = "The ARN of the object that the resource is attached to."
	}
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"arn": identityschema.StringAttribute{Description: description, RequiredForImport: true},
	}}
}

func identify(ctx context.Context, identity *tfsdk.ResourceIdentity, arn string, diags *diag.Diagnostics) {
	if identity != nil {
		diags.Append(identity.SetAttribute(ctx, path.Root("arn"), arn)...)
	}
}

func (r *pcsResource[M, P]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, diags := req.ID, &resp.Diagnostics
	if id == "" && req.Identity != nil {
		var arn types.String
		diags.Append(req.Identity.GetAttribute(ctx, path.Root("arn"), &arn)...)
		id = arn.ValueString()
	}
	client := connect(ctx, r.Runtime, fmt.Sprintf("import %q", id), diags)
	if client == nil {
		return
	}
	object, err := r.find(ctx, client, id)
	if err != nil {
		r.reportFailure(diags, "import", fmt.Sprintf("%q", id), err)
		return
	}
	m := r.blank(ctx, diags)
	m.locate(object)
	resp.State.Raw = r.encode(ctx, m, diags)
	identify(ctx, resp.Identity, object.ARN, diags)
	memory{Adopting: true}.store(ctx, resp.Private, diags)
}

// importForms are the ids other than ARNs, by the kinds that a resource can name.
var importForms = map[pcs.Kind]string{pcs.KindCluster: "CLUSTER", pcs.KindGroup: "CLUSTER/GROUP", pcs.KindQueue: "CLUSTER/queue/QUEUE"}

func (r *pcsResource[M, P]) find(ctx context.Context, client *awscloud.Client, id string) (pcs.Object, error) {
	arn, notARN := pcs.ParseARN(id)
	ref := arn.Ref
	switch parts := strings.Split(id, "/"); {
	case notARN == nil:
		if err := client.CheckReach(ctx, arn); err != nil {
			return pcs.Object{}, err
		}
	case slices.Contains(parts, "") || strings.Contains(id, ":"):
	case len(parts) == 1:
		ref = pcs.ClusterRef(id)
	case len(parts) == 2 && r.kinds[0] != pcs.KindCluster:
		ref = pcs.Ref{Kind: r.kinds[0], Cluster: parts[0], Child: parts[1]}
	case len(parts) == 3 && parts[1] == "queue":
		ref = pcs.Ref{Kind: pcs.KindQueue, Cluster: parts[0], Child: parts[2]}
	}
	if slices.Contains(r.kinds, ref.Kind) {
		return client.Object(ctx, ref)
	}
	var forms []string
	for _, kind := range r.kinds {
		forms = append(forms, fmt.Sprintf("a %s's ARN or %s", kind, importForms[kind]))
	}
	return pcs.Object{}, fmt.Errorf("the id must be %s, with names or ids", strings.Join(forms, "; or "))
}

// blank returns a model in which every attribute is null, and has its type.
func (r *pcsResource[M, P]) blank(ctx context.Context, diags *diag.Diagnostics) P {
	return r.fill(ctx, nil, diags)
}

// describe returns the state that importing an object would give.
func (r *pcsResource[M, P]) describe(ctx context.Context, read *reading, object pcs.Object, diags *diag.Diagnostics) tftypes.Value {
	m := r.blank(ctx, diags)
	m.locate(object)
	read.memory = &memory{Adopting: true}
	if err := m.refresh(ctx, read); err != nil {
		r.reportFailure(diags, "read", object.Label(), err)
	}
	return r.encode(ctx, m, diags)
}
