package provider

// Taking over the userdata of a machine that is running, by an import or by a move from the modules of release 0.1.0.

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
)

func (r *userdataResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if r.client == nil {
		resp.Diagnostics.Append(unknownServerError())
		return
	}
	name, machineID, isMachine := strings.Cut(req.ID, "/")
	if !nameRule.holds(name) || (isMachine && !machineIDRule.holds(machineID)) {
		resp.Diagnostics.AddError("Invalid id to import", "Give NAME/MACHINE_ID, or for a group the handle's name alone.")
		return
	}
	token, err := r.client.GetToken(ctx, name, machineID)
	if err != nil {
		resp.Diagnostics.Append(requestError("import userdata of the handle "+name, err))
		return
	}
	if token.Token == "" {
		resp.Diagnostics.AddError("There is no token to import", fmt.Sprintf("The handle %s has no token that is bound to %q.", name, machineID))
		return
	}
	state := userdataWith(token.Credentials)
	state.Handle, state.Revision = handleID(name, token.HandleID), types.StringPointerValue(token.Revision)
	if isMachine {
		state.MachineID = types.StringValue(machineID)
	} else {
		state.Group = types.BoolValue(true)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *userdataResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromModule}}
}

func moveFromModule(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "terraform_data" || req.SourceRawState == nil {
		return
	}
	// A state holds a value of no fixed type beside its type.
	var source struct {
		TriggersReplace struct{ Value struct{ JSON string } } `json:"triggers_replace"`
	}
	var frozen struct {
		api.Credentials
		Userdata *string
	}
	if json.Unmarshal(req.SourceRawState.JSON, &source) != nil ||
		json.Unmarshal([]byte(source.TriggersReplace.Value.JSON), &frozen) != nil || frozen.Token == "" {
		resp.Diagnostics.AddError("This terraform_data holds no userdata",
			`Only module.NAME.module.credentials.terraform_data.value["ID"] of waitcond's handle module can move to a waitcond_userdata.`)
		return
	}
	state := userdataWith(frozen.Credentials)
	state.Rendered = types.StringPointerValue(frozen.Userdata)
	resp.Diagnostics.Append(resp.TargetState.Set(ctx, state)...)
}

// planAdoption takes the configured inputs for those that the userdata was made from, and keeps its token.
func (r *userdataResource) planAdoption(ctx context.Context, plan *userdataModel, state userdataModel) (diagnostics diag.Diagnostics) {
	if r.client == nil {
		return diag.Diagnostics{unknownServerError()}
	}
	const otherwise = "\n\nTo make new userdata instead, which rebuilds the machine, take this resource out of the state, or drop the block that moves or imports it."
	if !isKnown(plan.Handle, plan.MachineID) {
		diagnostics.AddError("The userdata's handle must exist already",
			"Its token is good only for the handle that made it, so handle and machine_id must be known in the plan. Import that handle by its name."+otherwise)
		return diagnostics
	}
	plan.userdataResults = state.userdataResults
	plan.ID = plan.plannedID()
	current, err := r.holdsCurrentToken(ctx, *plan)
	if err != nil {
		return diag.Diagnostics{requestError("read the token of "+plan.owner(), err)}
	}
	if !current {
		diagnostics.AddError("The userdata is not this machine's",
			fmt.Sprintf("Its token is not the one that %s has now. Check handle and machine_id.", plan.owner())+otherwise)
		return diagnostics
	}

	// An import brings no userdata. Wrapping changes nothing on the server, so the plan can do it, and then shows
	// whether the bytes are those that the machine has.
	if !plan.Rendered.IsNull() || !plan.hasBody() {
		return nil
	}
	if !plan.requestIsKnown() {
		plan.Rendered = types.StringUnknown()
		return nil
	}
	if diagnostics = r.check(ctx, *plan); diagnostics.HasError() {
		return diagnostics
	}
	if err := r.render(ctx, plan); err != nil {
		diagnostics.Append(requestError("wrap the userdata of "+plan.owner(), err))
	}
	return diagnostics
}
