package pcsres

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

// writing is one call of Create, Update or Delete.
type writing struct {
	*inspect.Inspector
	client *awscloud.Client
	diags  *diag.Diagnostics
	policy rule.Policy
	// memory is stored only if the write succeeds, or is a create.
	memory memory
	// deadline ends the write, and the reading back that follows it.
	deadline time.Time
	// changed is set in an update.
	changed rule.Changes
}

// errRefused stops a write whose findings have been reported.
var errRefused = errors.New("refused by a check")

// refuse reports findings that could only be made just before the write, and returns errRefused if one is an error.
func (w *writing) refuse(findings ...rule.Finding) error {
	diags := base.Diagnostics(w.policy.Judge("", rule.Report{Findings: findings}))
	if w.diags.Append(diags...); diags.HasError() {
		return errRefused
	}
	return nil
}

// verifiedCluster reads a cluster afresh, and compares it with a slurm_version argument.
func (w *writing) verifiedCluster(ctx context.Context, nameOrID, label string, argument types.String) (pcs.Cluster, error) {
	cluster, err := w.client.CurrentCluster(ctx, nameOrID)
	if stated := version(argument); err == nil && stated.Known() && stated != cluster.Version {
		err = w.refuse(pcs.VersionMismatch(label, stated, cluster.Version))
	}
	return cluster, err
}

// claimKeeper is the model of an attached resource.
type claimKeeper interface {
	keepClaim(ctx context.Context, state *tfsdk.State) diag.Diagnostics
}

type timeoutOf func(ctx context.Context, fallback time.Duration) (time.Duration, diag.Diagnostics)

// write runs one change under its timeout, reports its failure, and returns whether it succeeded.
func (r *pcsResource[M, P]) write(ctx context.Context, w *writing, verb string, m P, timeout timeoutOf, change func(context.Context) error) bool {
	limit, diags := timeout(ctx, r.timeout)
	if w.diags.Append(diags...); w.diags.HasError() {
		return false
	}
	w.deadline = time.Now().Add(limit)
	ctx, cancel := context.WithDeadline(ctx, w.deadline)
	defer cancel()
	if w.client = connect(ctx, r.Runtime, verb+" "+m.label(), w.diags); w.client == nil {
		return false
	}
	w.Inspector, w.policy = r.Runtime.PCS, r.Runtime.Policy(m.common().Checks, nil)
	err := change(ctx)
	if err != nil && !errors.Is(err, errRefused) {
		r.reportFailure(w.diags, verb, m.label(), err)
	}
	return err == nil
}

func (r *pcsResource[M, P]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	w := &writing{diags: &resp.Diagnostics}
	config, m := r.decode(ctx, req.Config.Raw, w.diags), r.decode(ctx, req.Plan.Raw, w.diags)
	done := r.write(ctx, w, "create", m, m.common().Timeouts.Create, func(ctx context.Context) error { return m.create(ctx, w, config) })
	// An object that failed halfway is saved too, as tainted, so that it is no orphan.
	if m.arn() != "" {
		r.save(ctx, w, m, done, &resp.State)
		identify(ctx, resp.Identity, m.arn(), w.diags)
		w.memory.store(ctx, resp.Private, w.diags)
	}
}

func (r *pcsResource[M, P]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	before := recall(ctx, req.Private, &resp.Diagnostics)
	w := &writing{diags: &resp.Diagnostics, memory: before, changed: base.Changes(req.State.Raw, req.Plan.Raw, localArguments...)}
	config, m := r.decode(ctx, req.Config.Raw, w.diags), r.decode(ctx, req.Plan.Raw, w.diags)
	prior := r.decode(ctx, req.State.Raw, w.diags)
	identify(ctx, resp.Identity, prior.arn(), w.diags)
	if !w.changed.Any() {
		resp.State.Raw = req.Plan.Raw
		return
	}
	if !r.write(ctx, w, "update", m, m.common().Timeouts.Update, func(ctx context.Context) error { return m.update(ctx, w, config, prior) }) {
		before.Unfinished = before.Unfinished || w.client != nil
		before.store(ctx, resp.Private, w.diags)
		if attached, ok := any(m).(claimKeeper); ok && m.arn() != "" {
			w.diags.Append(attached.keepClaim(ctx, &resp.State)...)
			identify(ctx, resp.Identity, m.arn(), w.diags)
		}
		return
	}
	w.memory.Unfinished = false
	r.save(ctx, w, m, true, &resp.State)
	identify(ctx, resp.Identity, m.arn(), w.diags)
	w.memory.store(ctx, resp.Private, w.diags)
}

func (r *pcsResource[M, P]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	w := &writing{diags: &resp.Diagnostics}
	m := r.decode(ctx, req.State.Raw, w.diags)
	r.write(ctx, w, "delete", m, m.common().Timeouts.Delete, func(ctx context.Context) error {
		err := m.delete(ctx, w)
		if errors.Is(err, awscloud.ErrNotFound) {
			return (&reading{client: w.client}).confirmGone(ctx, m.arn())
		}
		return err
	})
}

// save stores what was planned, and fills what the plan left unknown from the
// cloud, if readBack is set. A failure to read back must not taint a sound object.
func (r *pcsResource[M, P]) save(ctx context.Context, w *writing, planned P, readBack bool, state *tfsdk.State) {
	seen := *planned
	if readBack {
		ctx, cancel := context.WithDeadline(ctx, w.deadline)
		defer cancel()
		if err := P(&seen).refresh(ctx, &reading{Inspector: w.Inspector, client: w.client, memory: &w.memory}); err != nil {
			w.diags.AddWarning("Could not read "+planned.label()+" back", "The change was made. The next refresh fills in the rest.\n\n"+err.Error())
		}
	}
	actual := r.encode(ctx, &seen, w.diags)
	filled, err := tftypes.Transform(r.encode(ctx, planned, w.diags), func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		found, _, _ := tftypes.WalkAttributePath(actual, at)
		if read, ok := found.(tftypes.Value); ok && read.Type().Equal(value.Type()) && read.IsFullyKnown() {
			return read, nil
		}
		return tftypes.NewValue(value.Type(), nil), nil
	})
	if err != nil {
		w.diags.AddError("Cannot save "+planned.label(), err.Error())
		return
	}
	state.Raw = filled
}
