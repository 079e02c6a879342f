package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-waitcond/internal/api"
	"terraform-provider-waitcond/internal/text"
)

type waitResource struct{ *session }

var (
	_ resource.ResourceWithValidateConfig = (*waitResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*waitResource)(nil)
)

func (r *waitResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_wait"
}

func (r *waitResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan, state waitModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	exists := !req.State.Raw.IsNull()
	if exists {
		resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	if exists && !sameHandle(plan.Handle, state.Handle) {
		resp.RequiresReplace.Append(path.Root("handle"))
		state = waitModel{}
	}

	name := parseReference(plan.Handle).name
	if isKnown(plan.Handle) {
		plan.ID = types.StringValue(name)
	}
	// The server learns before any machine is made which ones will be, and so can tell their reports from older ones.
	if isKnown(plan.Handle) && r.client != nil {
		instances := plan.instances(true)
		if id := r.findDeadToken(name, instances); id != nil {
			resp.Diagnostics.Append(deadTokenError(name, *id))
			return
		}
		instances.Plan, instances.Applied = r.plans.describe(name)
		if _, err := r.client.PutInstances(ctx, name, instances); err != nil && !api.IsHandleNotFound(err) {
			resp.Diagnostics.Append(requestError("plan the wait for the handle "+name, err))
			return
		}
	}
	if plan.isDone(state, r.changes) {
		plan.Verdict, plan.Data = state.Verdict, state.Data
	} else {
		plan.Verdict, plan.Data = types.StringUnknown(), plan.plannedData(state, r.changes)
		r.changes.noteWait(name)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// findDeadToken gives the id of a machine that would be built from userdata which cannot signal. A group's is empty.
func (r *waitResource) findDeadToken(handle string, instances api.Instances) *string {
	if slices.Contains(instances.Group, nil) && r.changes.keepsDeadToken(handle, "") {
		return new(string)
	}
	for id, name := range instances.Machines {
		if name == nil && r.changes.keepsDeadToken(handle, id) {
			return &id
		}
	}
	return nil
}

// Create leaves no state unless it succeeds. Otherwise the resource would be tainted.
func (r *waitResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan waitModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	reached, failure := r.wait(ctx, plan, nil)
	if failure != nil {
		resp.Diagnostics.Append(failure)
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, reached)...)
}

func (r *waitResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan waitModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	// A plan that only spells the handle another way keeps its verdict.
	reached := &plan
	if plan.Verdict.IsUnknown() {
		var failure diag.Diagnostic
		reached, failure = r.wait(ctx, plan, readPlans(ctx, req.Private))
		resp.Diagnostics.Append(failure)
	}
	if reached != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, reached)...)
	}
}

// wait gives the state that it reached, also when it fails. That is nil until the server knows the machines, since a
// state that named them sooner could take the success of the earlier ones for theirs.
func (r *waitResource) wait(ctx context.Context, plan waitModel, applied []string) (*waitModel, diag.Diagnostic) {
	name := parseReference(plan.Handle).name
	handle, err := r.announce(ctx, plan, applied)
	if err != nil {
		return nil, waitError(name, err)
	}
	verdict := &api.Verdict{Verdict: api.Succeeded, Handle: handle}
	if !plan.isEmpty() {
		verdict, err = r.client.Wait(ctx, name, handle.Needed(), plan.StoreData.ValueBool(), func(reason string) {
			tflog.Info(ctx, fmt.Sprintf("Waiting for %s: %s", name, text.Printable(reason)))
		})
	}

	reached := plan
	reached.Data = plan.dataWhere(func(string, *string) bool { return true })
	if err != nil {
		reached.Verdict = types.StringValue(api.Pending)
		return &reached, waitError(name, err)
	}
	reached.Verdict = types.StringValue(verdict.Verdict)
	if verdict.Verdict != api.Succeeded {
		return &reached, verdictError(name, verdict, plan.isGroup())
	}
	reached.Data = plan.filledData(verdict)
	r.changes.finishWait(name)
	return &reached, nil
}

func (r *waitResource) announce(ctx context.Context, plan waitModel, applied []string) (*api.Handle, error) {
	handle := parseReference(plan.Handle)
	if _, err := r.getVerdict(ctx, handle, false); err != nil {
		return nil, err
	}
	instances := plan.instances(false)
	instances.Applied = applied
	return r.client.PutInstances(ctx, handle.name, instances)
}

func waitError(name string, err error) diag.Diagnostic {
	if errors.Is(err, context.Canceled) {
		return diag.NewErrorDiagnostic(fmt.Sprintf("The wait for the handle %s was interrupted", name),
			"The machines go on booting, and their signals count. Apply again to go on waiting: nothing is rebuilt.")
	}
	return requestError("wait for the handle "+name, err)
}

func (r *waitResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state waitModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || r.client == nil {
		return
	}
	if resp.Diagnostics.Append(r.plans.noteRefresh(ctx, parseReference(state.Handle).name, resp.Private)...); state.isEmpty() {
		return
	}
	if err := r.refresh(ctx, &state); api.IsHandleNotFound(err) {
		// That is the server's word for a handle that is deleted during a wait.
		state.Verdict = types.StringValue(api.Cancelled)
		state.Data = state.dataWhere(func(string, *string) bool { return false })
	} else if err != nil {
		resp.Diagnostics.Append(requestError("read the verdict of the handle "+parseReference(state.Handle).name, err))
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *waitResource) refresh(ctx context.Context, state *waitModel) error {
	handle := parseReference(state.Handle)
	verdict, err := r.getVerdict(ctx, handle, false)
	if err != nil {
		return err
	}
	state.Verdict = types.StringValue(verdict.Verdict)
	if verdict.Verdict == api.Succeeded || len(state.Data.Elements()) == 0 {
		return nil
	}
	successes, err := r.client.ReadSuccesses(ctx, handle.name)
	if err != nil {
		return err
	}
	find := successes.Finder(verdict.Handle)
	state.Data = state.dataWhere(func(id string, entry *string) bool {
		value, found := find(id)
		return found && entry != nil && *entry == value
	})
	return nil
}

// Delete has nothing to undo: results go with their userdata and their handle.
func (r *waitResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
