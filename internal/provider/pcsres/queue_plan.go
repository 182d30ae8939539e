package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

func (*queueResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config queueModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(base.Diagnostics(slurm.CheckDuplicates(config.label(), config.settings().custom()))...)
}

func (r *queueResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p, config, plan, state := startPlan[queueModel](ctx, r.Runtime, req, resp)
	if p == nil {
		return
	}
	if plan == nil {
		p.Ledger.MarkDeleted(state.ID.ValueString())
		p.finishDestroy(state)
		return
	}
	plan.planTags(p)
	if state != nil {
		plan.settings().planInline(config.settings(), state.settings(), p.private.Inline)
		plan.planCluster(ctx, p, &state.childModel)
	}
	if state == nil || p.compareWithState(ctx, plan, "name") {
		state = nil
		plan.planNew()
		plan.settings().planInline(config.settings(), settingsArguments{}, nil)
	}
	plan.check(ctx, p, config, state)
	if p.updating() {
		plan.Status = types.StringUnknown()
	}
	p.finish(ctx, plan)
}

// check runs the rules. Prior is nil for a new queue.
func (m *queueModel) check(ctx context.Context, p *planner, config, prior *queueModel) {
	cluster := p.Cluster(ctx, m.Cluster.ValueString())
	versions := p.Versions(&p.report, m.label(), versionHints(config.SlurmVersion, types.StringNull()), cluster, inspect.Parent{})
	queue := pcs.PlannedQueue{Object: m.plannedObject(ctx, p, m.toQueue().Object, m.settings(), config.settings()), GroupIDs: listFact(m.GroupIDs)}
	entry := p.ledgerEntry(cluster, queue.Object)
	entry.Queue = queue
	p.Record(ctx, &p.report, cluster, entry)

	var had []string
	if prior != nil {
		had = stringsOf(prior.GroupIDs)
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
