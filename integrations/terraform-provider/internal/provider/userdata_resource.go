package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
	"terraform-provider-waitcond/internal/text"
)

type userdataResource struct{ *session }

var (
	_ resource.ResourceWithValidateConfig = (*userdataResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*userdataResource)(nil)
	_ resource.ResourceWithImportState    = (*userdataResource)(nil)
	_ resource.ResourceWithMoveState      = (*userdataResource)(nil)
)

func (r *userdataResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_userdata"
}

func (r *userdataResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan userdataModel
	var state *userdataModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	// Userdata that was moved from the modules does not say whose it is.
	if state != nil && !state.Handle.IsNull() {
		if !sameHandle(plan.Handle, state.Handle) {
			resp.RequiresReplace.Append(path.Root("handle"))
		}
		if !plan.MachineID.Equal(state.MachineID) {
			resp.RequiresReplace.Append(path.Root("machine_id"))
		}
	}

	continues := state != nil && len(resp.RequiresReplace) == 0
	switch {
	case continues && state.ID.IsNull():
		resp.Diagnostics.Append(r.planAdoption(ctx, &plan, *state)...)
	case continues && plan.matchesInputs(*state):
		plan.userdataResults = state.userdataResults
	default:
		resp.Diagnostics.Append(r.planNewToken(ctx, &plan)...)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// planNewToken runs again during the apply, with every input known. So a body that was not known in the plan is
// checked then, still before the old token is revoked.
func (r *userdataResource) planNewToken(ctx context.Context, plan *userdataModel) diag.Diagnostics {
	unknown := types.StringUnknown()
	plan.userdataResults = userdataResults{
		ID: plan.plannedID(), Revision: unknown, Token: unknown, Endpoint: unknown, SignalURL: unknown, CurlCLI: unknown,
	}
	if isKnown(plan.Handle) {
		r.changes.noteResult(parseReference(plan.Handle).name, plan.machineID())
	}
	if !plan.hasBody() {
		return nil
	}
	plan.Rendered = unknown
	if r.client == nil || !plan.requestIsKnown() {
		return nil
	}
	return r.check(ctx, *plan)
}

func (r *userdataResource) check(ctx context.Context, plan userdataModel) (diagnostics diag.Diagnostics) {
	warnings, err := r.client.CheckUserdata(ctx, plan.request())
	var refusal *api.Error
	if errors.As(err, &refusal) && refusal.Code == api.InvalidRequest {
		diagnostics.AddAttributeError(plan.findPathAtFault(refusal), "The userdata cannot be wrapped", err.Error())
	} else if err != nil {
		diagnostics.Append(requestError("check the userdata", err))
	}
	for _, warning := range warnings {
		diagnostics.AddAttributeWarning(plan.bodyPath(), "Check the userdata: "+text.Printable(warning.Code), text.Printable(warning.Detail))
	}
	return diagnostics
}

// issue gives the machine a new token, and wraps its userdata with that.
func (r *userdataResource) issue(ctx context.Context, plan *userdataModel) error {
	handle, revision := parseReference(plan.Handle), randomHex(16)
	if _, err := r.getToken(ctx, handle, ""); err != nil {
		return err
	}
	credentials, err := r.client.SetRevision(ctx, handle.name, plan.machineID(), revision)
	if err != nil {
		return err
	}
	plan.Revision = types.StringValue(revision)
	plan.setCredentials(credentials)
	return r.render(ctx, plan)
}

func (r *userdataResource) render(ctx context.Context, plan *userdataModel) error {
	if !plan.hasBody() {
		return nil
	}
	rendered, err := r.client.WrapUserdata(ctx, parseReference(plan.Handle).name, plan.machineID(), plan.request())
	plan.Rendered = types.StringValue(rendered)
	return err
}

func (r *userdataResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan userdataModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	if err := r.issue(ctx, &plan); err != nil {
		resp.Diagnostics.Append(requestError("make userdata for "+plan.owner(), err))
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func (r *userdataResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan userdataModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	if plan.Token.IsUnknown() {
		if err := r.issue(ctx, &plan); err != nil {
			resp.Diagnostics.Append(requestError("make userdata for "+plan.owner(), err))
			return
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

// Read changes no attribute, since any change of the userdata would rebuild a machine.
func (r *userdataResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state userdataModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || r.client == nil || state.Handle.IsNull() {
		return
	}
	handle := parseReference(state.Handle)
	// A handle that is given by its name has no resource here to keep the plans, and its wait may not exist yet.
	if handle.serverID == "" {
		resp.Diagnostics.Append(r.plans.noteRefresh(ctx, handle.name, resp.Private)...)
	}
	current, err := r.holdsCurrentToken(ctx, state)
	switch {
	case api.IsHandleNotFound(err) && handle.serverID != "":
		// The handle's own resource says so, once for all its machines.
	case err != nil && !api.IsHandleNotFound(err):
		resp.Diagnostics.Append(requestError("read the token of "+state.owner(), err))
	case !current:
		r.changes.noteDeadToken(handle.name, state.machineID())
		resp.Diagnostics.AddWarning("The userdata's token is no longer good", fmt.Sprintf(
			"The token of %s has been revoked or replaced, so a machine that is built from this userdata cannot signal. "+
				"Before one is, apply with -replace= and this resource's address. That gives new userdata.", state.owner()))
	}
}

func (r *userdataResource) holdsCurrentToken(ctx context.Context, model userdataModel) (bool, error) {
	token, err := r.getToken(ctx, parseReference(model.Handle), model.machineID())
	return err == nil && token.Token == model.Token.ValueString(), err
}

// Delete leaves an id alone that has a newer token by now, as under create_before_destroy.
func (r *userdataResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state userdataModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || state.machineID() == "" {
		return
	}
	var err error
	forgets := true
	if state.Revision.IsNull() {
		forgets, err = r.holdsCurrentToken(ctx, state)
	}
	if forgets {
		err = r.client.Forget(ctx, parseReference(state.Handle).name, state.machineID(), state.Revision.ValueString())
	}
	if err != nil && !api.IsHandleNotFound(err) {
		resp.Diagnostics.Append(requestError("revoke the token of "+state.owner(), err))
	}
}
