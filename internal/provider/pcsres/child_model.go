package pcsres

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

// childModel is the part that node groups and queues share.
type childModel struct {
	objectModel
	Cluster   types.String `tfsdk:"cluster"`
	ClusterID types.String `tfsdk:"cluster_id"`
}

func childAttributes() attributes {
	all := objectAttributes()
	all["cluster"], all["cluster_id"] = clusterAttribute(), stableText("The cluster's id.")
	return all
}

func (m *childModel) setObject(object pcs.Object) {
	m.objectModel.setObject(object)
	m.ClusterID = types.StringValue(object.ClusterID)
}

func (m *childModel) object(kind pcs.Kind, arguments settingsArguments) pcs.Object {
	object := m.objectModel.object(kind, arguments)
	object.ClusterID = m.ClusterID.ValueString()
	return object
}

func (m *childModel) planNew() {
	m.objectModel.planNew()
	m.ClusterID = types.StringUnknown()
}

// planCluster also replaces a child whose cluster is replaced under the same name.
func (m *childModel) planCluster(ctx context.Context, p *planner, prior *childModel) {
	p.private.Old = predecessor{ID: prior.ID.ValueString(), Name: prior.Name.ValueString(), ClusterID: prior.ClusterID.ValueString()}
	p.planReference(ctx, pcs.ArgCluster, &m.Cluster, prior.Cluster, pcs.ClusterRef(prior.ClusterID.ValueString()))
	p.replaceIf(p.Cluster(ctx, m.Cluster.ValueString()).Creating, "cluster_id")
}

// replaced is the object that a new one takes the place of, if any.
func (p *planner) replaced(kind pcs.Kind) (pcs.Object, bool) {
	old := p.private.Old
	return pcs.Object{Kind: kind, ID: old.ID, Name: old.Name, ClusterID: old.ClusterID}, p.creating() && old.ID != ""
}

// ledgerEntry starts an object's record in the ledger.
func (p *planner) ledgerEntry(cluster inspect.Parent, object pcs.Object) inspect.Parent {
	entry := inspect.Parent{
		Key:   pcs.Ref{Kind: object.Kind, Cluster: cluster.Key.Cluster, Child: object.Name},
		Known: true, Object: object, Creating: p.creating(), Changed: p.changed,
	}
	if old, ok := p.replaced(object.Kind); ok {
		entry.Replaces = old.ID
	}
	return entry
}

// applied hands a child over from the ledger to the cloud.
func (m *childModel) applied(ctx context.Context, w *writer, kind pcs.Kind, namePrefix string) {
	w.Ledger.Applied(pcs.Ref{Kind: kind, Cluster: w.Cluster(ctx, m.Cluster.ValueString()).Key.Cluster, Child: m.Name.ValueString()}, namePrefix)
}

// refreshCluster reads the cluster of an object, and names it if the model does not yet. A
// cluster that cannot be read is no reason to fail: what depends on it stays as it was.
func refreshCluster(ctx context.Context, r *reader, id string, argument *types.String) (pcs.Cluster, bool) {
	cluster, err := r.client.Cluster(ctx, id)
	if argument.IsNull() {
		*argument = types.StringValue(cmp.Or(cluster.Name, id))
	}
	return cluster, err == nil
}
