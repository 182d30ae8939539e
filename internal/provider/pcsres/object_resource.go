package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// ownObject is the model of a resource that is a PCS object, and so can be listed, and moved from awscc.
type ownObject[M any] interface {
	*M
	objectBehaviour[M]
}

type objectBehaviour[M any] interface {
	behaviour[M]
	moveFrom(source awsccState, object pcs.Object) error
}

var (
	_ objectBehaviour[clusterModel] = (*clusterModel)(nil)
	_ objectBehaviour[groupModel]   = (*groupModel)(nil)
	_ objectBehaviour[queueModel]   = (*queueModel)(nil)
)

type objectResource[M any, P ownObject[M]] struct{ pcsResource[M, P] }

var _ interface {
	resource.ResourceWithMoveState
	list.ListResourceWithConfigure
} = (*objectResource[groupModel, *groupModel])(nil)

func newObjectResource[M any, P ownObject[M]](d definition) *objectResource[M, P] {
	return &objectResource[M, P]{pcsResource[M, P]{definition: d}}
}

// ListResources returns the types that `terraform query` can list.
func ListResources() []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return newClusterResource() },
		func() list.ListResource { return newGroupResource() },
		func() list.ListResource { return newQueueResource() },
	}
}

func (r *objectResource[M, P]) kind() pcs.Kind { return r.kinds[0] }

func (r *objectResource[M, P]) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{MarkdownDescription: "Lists the " + string(r.kind()) + "s in the provider's region, whoever made them."}
	if r.kind() != pcs.KindCluster {
		resp.Schema.Attributes = map[string]listschema.Attribute{
			pcs.ArgCluster: listschema.StringAttribute{
				MarkdownDescription: "The name or id of the one cluster to look in.", Optional: true, Validators: []validator.String{isClusterReference},
			},
		}
	}
}

func (r *objectResource[M, P]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var cluster types.String
	var diags diag.Diagnostics
	if r.kind() != pcs.KindCluster {
		diags.Append(req.Config.GetAttribute(ctx, path.Root(pcs.ArgCluster), &cluster)...)
	}
	var objects []pcs.Object
	client := connect(ctx, r.Runtime, "list "+string(r.kind())+"s", &diags)
	if client != nil {
		var err error
		if objects, err = r.listObjects(ctx, client, cluster.ValueString()); err != nil {
			diags.AddError("Cannot list "+string(r.kind())+"s", err.Error())
		}
	}
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	if req.Limit > 0 && int64(len(objects)) > req.Limit {
		objects = objects[:req.Limit]
	}
	stream.Results = func(push func(list.ListResult) bool) {
		for _, object := range objects {
			result := req.NewListResult(ctx)
			result.DisplayName = object.Name
			identify(ctx, result.Identity, object.ARN, &result.Diagnostics)
			if req.IncludeResource {
				result.Resource.Raw = r.describe(ctx, &reading{Inspector: r.Runtime.PCS, client: client}, object, &result.Diagnostics)
			}
			if !push(result) {
				return
			}
		}
	}
}

func (r *objectResource[M, P]) listObjects(ctx context.Context, client *awscloud.Client, cluster string) ([]pcs.Object, error) {
	if r.kind() == pcs.KindCluster || cluster != "" {
		return client.List(ctx, r.kind(), cluster)
	}
	clusters, err := client.List(ctx, pcs.KindCluster, "")
	if err != nil {
		return nil, err
	}
	var objects []pcs.Object
	for _, each := range clusters {
		children, err := client.List(ctx, r.kind(), each.ID)
		if err != nil {
			return nil, err
		}
		objects = append(objects, children...)
	}
	return objects, nil
}
