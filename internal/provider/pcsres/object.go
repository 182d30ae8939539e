package pcsres

import (
	"cmp"
	"context"
	"maps"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

// objectModel is the part that clusters, node groups and queues share.
type objectModel struct {
	commonModel
	ARN     types.String `tfsdk:"arn"`
	Name    types.String `tfsdk:"name"`
	Status  types.String `tfsdk:"status"`
	Tags    types.Map    `tfsdk:"tags"`
	TagsAll types.Map    `tfsdk:"tags_all"`
}

// TagValidators hold users' tags to PCS's limits, and keep them out of the reserved prefixes.
func TagValidators() []validator.Map {
	unreserved := regexp.MustCompile(`^(?i:[^ah]|a[^w]|aw[^s]|aws[^:]|h[^p]|hp[^c]|hpc[^:]|.{0,3}$)`)
	return []validator.Map{
		mapvalidator.KeysAre(stringvalidator.UTF8LengthBetween(1, 128), stringvalidator.RegexMatches(unreserved, `must not start with "aws:" or "hpc:", which are reserved`)),
		mapvalidator.ValueStringsAre(stringvalidator.UTF8LengthAtMost(256)),
	}
}

func objectAttributes() attributes {
	return attributes{
		"arn":    computedText("The ARN."),
		"status": computedText("How far provisioning has got, such as `ACTIVE`. It says nothing of the nodes' health."),
		"tags": schema.MapAttribute{
			MarkdownDescription: "Tags. Keys that start with `aws:` or `hpc:` are reserved.",
			ElementType:         types.StringType, Optional: true, Validators: TagValidators(),
		},
		"tags_all": schema.MapAttribute{MarkdownDescription: "`tags` and the provider's `default_tags`.", ElementType: types.StringType, Computed: true},
	}
}

func (m *objectModel) arn() string { return m.ARN.ValueString() }

func (m *objectModel) expectUpdate(rule.Changes) { m.Status = types.StringUnknown() }

func (m *objectModel) record(object pcs.Object) {
	m.ID, m.ARN, m.Name = types.StringValue(object.ID), types.StringValue(object.ARN), types.StringValue(object.Name)
}

func (m *objectModel) object(kind pcs.Kind, arguments customArguments) pcs.Object {
	return pcs.Object{Kind: kind, ID: m.ID.ValueString(), ARN: m.arn(), Name: text(m.Name), Custom: arguments.custom()}
}

func (m *objectModel) settleTags(p *planning) {
	own, known := base.StringMap(m.Tags)
	if !known || p.AWS == nil {
		m.TagsAll = types.MapUnknown(types.StringType)
		return
	}
	all := map[string]string{}
	maps.Copy(all, p.AWS.Config.DefaultTags)
	maps.Copy(all, own)
	m.TagsAll = base.MapOf(all)
}

// show fills in what every object has. A tag that the resource did not have
// shows up in tags, as drift, unless the provider's defaults account for it.
func (m *objectModel) show(remote pcs.Object, defaults map[string]string, adopting bool) {
	m.record(remote)
	m.Status = base.StringOrNull(string(remote.Status))
	had, _ := base.StringMap(m.Tags)
	hadAll, _ := base.StringMap(m.TagsAll)
	own := map[string]string{}
	for key, value := range remote.Tags.Users() {
		_, wasOwn := had[key]
		_, wasDefault := hadAll[key]
		byDefault, isDefault := defaults[key]
		if adopting {
			wasOwn, wasDefault = false, false
		}
		if wasOwn || !wasDefault && (!isDefault || byDefault != value) {
			own[key] = value
		}
	}
	switch {
	case maps.Equal(own, had):
	case adopting && len(own) == 0:
		m.Tags = types.MapNull(types.StringType)
	default:
		m.Tags = base.MapOf(own)
	}
	m.TagsAll = base.MapOf(remote.Tags.Users())
}

// refreshObject is show for a refresh, with the object's lists of settings.
func (m *objectModel) refreshObject(r *reading, remote pcs.Object, arguments customArguments) {
	m.show(remote, r.AWS.Config.DefaultTags, r.memory.Adopting)
	arguments.refreshInline(r, remote)
}

// project returns the object as it will be once the plan is applied: its own
// settings, and whatever else it has in the cloud.
func (m *objectModel) project(ctx context.Context, p *planning, stated pcs.Object, planned, config customArguments) pcs.Object {
	if stated.ID != "" {
		if live := p.Object(ctx, stated.Ref()); live.Known {
			stated.Custom, stated.Tags = live.Value.Custom, live.Value.Tags
		}
	}
	for _, field := range config.surelySet() {
		// An attached resource that is still in the configuration raises the error itself.
		if stated.Tags.Attached(field) && !p.Ledger.Leaving(stated.Tags.Owner(field)) {
			p.report.Add(pcs.SecondOwner(stated.Label(), field, stated.Tags.Owner(field)).As(rule.Warning))
		}
	}
	planned.writeInline(&stated, config, p.memory.Inline)
	return stated
}

// ownSettings hides the fields of an object that attached resources judge and report themselves.
func ownSettings(object pcs.Object) slurm.Custom {
	custom := object.Custom
	for _, field := range object.Kind.Fields() {
		if object.Tags.Attached(field) {
			custom = custom.With(slurm.PendingCustom(), field)
		}
	}
	return custom
}

// writeObject gives a fresh reading of the object, or a new one, its planned tags and settings.
func (m *objectModel) writeObject(w *writing, object *pcs.Object, planned, config customArguments) error {
	for _, field := range config.set() {
		if object.Tags.Attached(field) {
			if err := w.refuse(pcs.SecondOwner(object.Label(), field, object.Tags.Owner(field))); err != nil {
				return err
			}
		}
	}
	tags, _ := base.StringMap(m.TagsAll)
	object.Tags = object.Tags.WithUsers(tags)
	planned.writeInline(object, config, w.memory.Inline)
	w.memory.Inline = config.set()
	return nil
}

// childModel is the part that node groups and queues share.
type childModel struct {
	objectModel
	Cluster   types.String `tfsdk:"cluster"`
	ClusterID types.String `tfsdk:"cluster_id"`
}

func childAttributes() attributes {
	all := objectAttributes()
	all["cluster"], all["cluster_id"] = clusterAttribute(), computedText("The cluster's id.")
	return all
}

func (m *childModel) locate(object pcs.Object) {
	m.record(object)
	m.ClusterID = types.StringValue(object.ClusterID)
}

func (m *childModel) object(kind pcs.Kind, arguments customArguments) pcs.Object {
	object := m.objectModel.object(kind, arguments)
	object.ClusterID = m.ClusterID.ValueString()
	return object
}

// settleCluster also replaces a child whose cluster is replaced under the same name.
func (m *childModel) settleCluster(ctx context.Context, p *planning, prior *childModel) {
	p.memory.Old = predecessor{ID: prior.ID.ValueString(), Name: prior.Name.ValueString(), ClusterID: prior.ClusterID.ValueString()}
	p.settleReference(ctx, pcs.ArgCluster, &m.Cluster, prior.Cluster, pcs.ClusterRef(prior.ClusterID.ValueString()))
	p.replaceIf(p.Cluster(ctx, text(m.Cluster)).Creating, "cluster_id")
}

// replaced is the object that a new one takes the place of, if any.
func (p *planning) replaced(kind pcs.Kind) (pcs.Object, bool) {
	old := p.memory.Old
	return pcs.Object{Kind: kind, ID: old.ID, Name: old.Name, ClusterID: old.ClusterID}, p.changed == nil && old.ID != ""
}

// entry starts an object's record in the ledger.
func (p *planning) entry(cluster inspect.Parent, object pcs.Object) inspect.Parent {
	entry := inspect.Parent{
		Key:   pcs.Ref{Kind: object.Kind, Cluster: cluster.Key.Cluster, Child: object.Name},
		Known: true, Object: object, Creating: p.changed == nil, Changed: p.changed,
	}
	if old, ok := p.replaced(object.Kind); ok {
		entry.Replaces = old.ID
	}
	return entry
}

// applied hands a child over from the ledger to the cloud.
func (m *childModel) applied(ctx context.Context, w *writing, kind pcs.Kind, namePrefix string) {
	w.Ledger.Applied(pcs.Ref{Kind: kind, Cluster: w.Cluster(ctx, text(m.Cluster)).Key.Cluster, Child: text(m.Name)}, namePrefix)
}

// refreshCluster reads the cluster of an object, and names it if the model does not yet. A
// cluster that cannot be read is no reason to fail: what depends on it stays as it was.
func refreshCluster(ctx context.Context, r *reading, id string, argument *types.String) (pcs.Cluster, bool) {
	cluster, err := r.client.Cluster(ctx, id)
	if argument.IsNull() {
		*argument = types.StringValue(cmp.Or(cluster.Name, id))
	}
	return cluster, err == nil
}
