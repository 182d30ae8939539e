package pcsres

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

const queueTimeout = time.Hour

var queueDefinition = definition{name: "queue", schema: sync.OnceValue(queueSchema), kinds: []pcs.Kind{pcs.KindQueue}, timeout: queueTimeout}

func newQueueResource() *objectResource[queueModel, *queueModel] {
	return newObjectResource[queueModel](queueDefinition)
}

// NewQueueResource returns hpc_queue.
func NewQueueResource() resource.Resource { return newQueueResource() }

func queueSchema() schema.Schema {
	return resourceSchema(
		"A queue of an AWS PCS cluster, which Slurm calls a partition. Deleting it kills its running jobs and cancels its pending ones.",
		"The queue's id.", queueTimeout, childAttributes(),
		attributes{
			"name": requiredText("The queue's name. Changing it forces replacement.", isChildName),
			"compute_node_group_ids": schema.SetAttribute{
				MarkdownDescription: "The ids of the groups that run its jobs. AWS does not document whether there may be none.",
				ElementType:         types.StringType, Required: true,
				Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(isID)},
			},
			"slurm_settings": settingsAttribute("The partition's Slurm settings, such as `Default`, `MaxTime` and `PriorityTier`.", true),
			"slurm_version":  optionalText("The cluster's Slurm version."+versionNote, isSlurmVersion),
		},
	)
}

type queueModel struct {
	childModel
	GroupIDs      types.Set    `tfsdk:"compute_node_group_ids"`
	SlurmSettings types.Map    `tfsdk:"slurm_settings"`
	SlurmVersion  types.String `tfsdk:"slurm_version"`
}

func (m *queueModel) label() string { return pcs.KindQueue.Named(text(m.Name)) }

func (m *queueModel) settings() customArguments { return customArguments{slurm: &m.SlurmSettings} }

func (m *queueModel) stated() pcs.Queue {
	return pcs.Queue{Object: m.object(pcs.KindQueue, m.settings()), GroupIDs: texts(m.GroupIDs)}
}

func (m *queueModel) validate() diag.Diagnostics {
	return base.Diagnostics(slurm.CheckDuplicates(m.label(), m.settings().custom()))
}

func (m *queueModel) settle(ctx context.Context, p *planning, config, prior *queueModel) {
	m.settleTags(p)
	if prior == nil {
		m.settings().settleInline(config.settings(), customArguments{}, nil)
		return
	}
	m.settings().settleInline(config.settings(), prior.settings(), p.memory.Inline)
	m.settleCluster(ctx, p, &prior.childModel)
	p.replaceIf(!m.Name.Equal(prior.Name), "name")
}

func (m *queueModel) check(ctx context.Context, p *planning, config, prior *queueModel) {
	cluster := p.Cluster(ctx, text(m.Cluster))
	versions := p.Versions(&p.report, m.label(), versionClues(config.SlurmVersion, types.StringNull()), cluster, inspect.Parent{})
	queue := m.stated()
	queue.Object = m.project(ctx, p, queue.Object, m.settings(), config.settings())
	entry := p.entry(cluster, queue.Object)
	entry.Queue = queue
	p.Record(ctx, &p.report, cluster, entry)

	var had []string
	if prior != nil {
		had = texts(prior.GroupIDs)
	}
	p.CheckMembers(ctx, &p.report, cluster, queue, had)
	if cluster.Missing {
		versions.For(&p.report, pcs.QueueMember)
	}

	slurm.Subject{Name: m.label(), Version: versions.Of}.CheckQueue(&p.report, ownSettings(queue.Object).Slurm)
	p.CheckQueueSockets(ctx, &p.report, cluster, queue)
	if old, replacing := p.replaced(pcs.KindQueue); replacing {
		pcs.CheckReplacement(&p.report, old)
	}
}

func (m *queueModel) checkDestroy(_ context.Context, p *planning) { p.Ledger.Leave(text(m.ID)) }

func (m *queueModel) refresh(ctx context.Context, r *reading) error {
	queue, err := r.client.TaggedQueue(ctx, m.stated().Ref())
	if err != nil {
		return err
	}
	refreshCluster(ctx, r, queue.ClusterID, &m.Cluster)
	m.GroupIDs = base.SetOf(queue.GroupIDs)
	m.refreshObject(r, queue.Object, m.settings())
	return nil
}

func (m *queueModel) create(ctx context.Context, w *writing, config *queueModel) error {
	cluster, err := w.verifiedCluster(ctx, text(m.Cluster), m.label(), config.SlurmVersion)
	if err != nil {
		return err
	}
	defer m.applied(ctx, w, pcs.KindQueue, "")
	queue := m.stated()
	queue.ClusterID = cluster.ID
	if err := m.writeObject(w, &queue.Object, m.settings(), config.settings()); err != nil {
		return err
	}
	made, err := w.client.CreateQueue(ctx, queue)
	if made.ID != "" {
		m.locate(made)
	}
	return err
}

func (m *queueModel) update(ctx context.Context, w *writing, config, _ *queueModel) error {
	planned := m.stated()
	if _, err := w.verifiedCluster(ctx, planned.ClusterID, m.label(), config.SlurmVersion); err != nil {
		return err
	}
	defer m.applied(ctx, w, pcs.KindQueue, "")
	return w.client.UpdateQueue(ctx, planned.Ref(), func(queue *pcs.Queue) error {
		queue.GroupIDs = planned.GroupIDs
		return m.writeObject(w, &queue.Object, m.settings(), config.settings())
	})
}

func (m *queueModel) delete(ctx context.Context, w *writing) error {
	return w.client.DeleteQueue(ctx, m.stated().Ref())
}
