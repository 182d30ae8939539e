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

// writer holds what one call of Create, Update or Delete needs.
type writer struct {
	*inspect.Inspector
	client *awscloud.Client
	diags  *diag.Diagnostics
	policy rule.Policy
	// private is stored if the write succeeds, and after any create that made an object.
	private privateState
	// changed is set in an update.
	changed rule.Changes
	// cancel releases the context that carries the timeout.
	cancel context.CancelFunc
}

// startWrite connects to AWS, and returns a context that ends at the resource's timeout.
// Verb is "create", "update" or "delete". The writer is nil if there is an error.
func startWrite(ctx context.Context, runtime *base.Runtime, verb string, model stateModel, defaultTimeout time.Duration, diags *diag.Diagnostics) (context.Context, *writer) {
	if diags.HasError() {
		return ctx, nil
	}
	timeout, timeoutDiags := model.common().timeout(ctx, verb, defaultTimeout)
	diags.Append(timeoutDiags...)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	client := connect(ctx, runtime, verb+" "+model.label(), diags)
	if diags.HasError() {
		cancel()
		return ctx, nil
	}
	return ctx, &writer{Inspector: runtime.PCS, client: client, diags: diags, policy: runtime.Policy(model.common().Checks, nil), cancel: cancel}
}

// startCreate decodes a request, and calls startWrite.
func startCreate(ctx context.Context, runtime *base.Runtime, config, plan stateModel, defaultTimeout time.Duration, req resource.CreateRequest, resp *resource.CreateResponse) (context.Context, *writer) {
	resp.Diagnostics.Append(req.Config.Get(ctx, config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, plan)...)
	return startWrite(ctx, runtime, "create", plan, defaultTimeout, &resp.Diagnostics)
}

// startDelete decodes a request, and calls startWrite.
func startDelete(ctx context.Context, runtime *base.Runtime, state stateModel, defaultTimeout time.Duration, req resource.DeleteRequest, resp *resource.DeleteResponse) (context.Context, *writer) {
	resp.Diagnostics.Append(req.State.Get(ctx, state)...)
	return startWrite(ctx, runtime, "delete", state, defaultTimeout, &resp.Diagnostics)
}

// startUpdate decodes a request, and calls startWrite. The writer is also nil if only local arguments change, which needs no cloud.
func startUpdate(ctx context.Context, runtime *base.Runtime, config, plan, state stateModel, defaultTimeout time.Duration, req resource.UpdateRequest, resp *resource.UpdateResponse) (context.Context, *writer) {
	resp.Diagnostics.Append(req.Config.Get(ctx, config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, state)...)
	setIdentity(ctx, resp.Identity, state.arn(), &resp.Diagnostics)
	changed := base.Changes(req.State.Raw, req.Plan.Raw, localArguments...)
	if !changed.Any() {
		resp.State.Raw = req.Plan.Raw
		return ctx, nil
	}
	ctx, w := startWrite(ctx, runtime, "update", plan, defaultTimeout, &resp.Diagnostics)
	if w != nil {
		w.changed, w.private = changed, readPrivate(ctx, req.Private, w.diags)
	}
	return ctx, w
}

// errRefused stops a write whose findings have been reported.
var errRefused = errors.New("refused by a check")

// refuse reports findings that could only be made just before the write, and returns errRefused if one is an error.
func (w *writer) refuse(findings ...rule.Finding) error {
	diags := base.Diagnostics(w.policy.Judge("", rule.Report{Findings: findings}))
	w.diags.Append(diags...)
	if diags.HasError() {
		return errRefused
	}
	return nil
}

// verifiedCluster reads a cluster afresh, and compares it with a slurm_version argument.
func (w *writer) verifiedCluster(ctx context.Context, nameOrID, label string, argument types.String) (pcs.Cluster, error) {
	cluster, err := w.client.CurrentCluster(ctx, nameOrID)
	configured := version(argument)
	if err == nil && configured.Known() && configured != cluster.Version {
		err = w.refuse(pcs.VersionMismatch(label, configured, cluster.Version))
	}
	return cluster, err
}

// finishCreate reports the outcome of a create. An object that failed halfway is saved too, so that Terraform taints it and it is no orphan.
func (w *writer) finishCreate(ctx context.Context, plan stateModel, err error, resp *resource.CreateResponse) {
	reportWriteError(w.diags, "create", plan, resp.State, err)
	if plan.arn() != "" {
		w.saveState(ctx, plan, err == nil, &resp.State)
		setIdentity(ctx, resp.Identity, plan.arn(), w.diags)
		w.private.store(ctx, resp.Private, w.diags)
	}
}

// finishUpdate reports the outcome of an update. After a failure the prior state stays, and the next plan repeats the update.
func (w *writer) finishUpdate(ctx context.Context, plan stateModel, err error, resp *resource.UpdateResponse) {
	if err != nil {
		reportWriteError(w.diags, "update", plan, resp.State, err)
		prior := readPrivate(ctx, resp.Private, w.diags)
		prior.Unfinished = true
		prior.store(ctx, resp.Private, w.diags)
		return
	}
	w.private.Unfinished = false
	w.saveState(ctx, plan, true, &resp.State)
	setIdentity(ctx, resp.Identity, plan.arn(), w.diags)
	w.private.store(ctx, resp.Private, w.diags)
}

// finishDelete reports the outcome of a delete. An object that was gone already is no error.
func (w *writer) finishDelete(ctx context.Context, state stateModel, err error, resp *resource.DeleteResponse) {
	if errors.Is(err, awscloud.ErrNotFound) {
		err = confirmGone(ctx, w.client, state.arn())
	}
	reportWriteError(w.diags, "delete", state, resp.State, err)
}

// saveState stores what was planned. What the plan left unknown comes from the cloud if readBack
// is set, and is otherwise null. A failure to read back only warns, or it would taint a sound object.
func (w *writer) saveState(ctx context.Context, plan stateModel, readBack bool, state *tfsdk.State) {
	w.diags.Append(state.Set(ctx, plan)...)
	planned := state.Raw
	if readBack {
		if err := plan.read(ctx, &reader{Inspector: w.Inspector, client: w.client, private: &w.private}); err != nil {
			w.diags.AddWarning("Could not read "+plan.label()+" back", "The change was made. The next refresh fills in the rest.\n\n"+err.Error())
		}
		w.diags.Append(state.Set(ctx, plan)...)
	}
	filled, err := tftypes.Transform(planned, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		found, _, _ := tftypes.WalkAttributePath(state.Raw, at)
		if remote, ok := found.(tftypes.Value); ok && remote.Type().Equal(value.Type()) && remote.IsFullyKnown() {
			return remote, nil
		}
		return tftypes.NewValue(value.Type(), nil), nil
	})
	if err != nil {
		w.diags.AddError("Cannot save "+plan.label(), err.Error())
		return
	}
	state.Raw = filled
}
