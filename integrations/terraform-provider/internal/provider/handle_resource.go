package provider

import (
	"context"
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
)

type handleResource struct{ *session }

var (
	_ resource.ResourceWithValidateConfig = (*handleResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*handleResource)(nil)
	_ resource.ResourceWithImportState    = (*handleResource)(nil)
)

var generatedName = regexp.MustCompile(`^(.+)-[0-9a-f]{8}$`)

// findPrefix gives the name_prefix that could have made a name, or null.
func findPrefix(name string) types.String {
	if match := generatedName.FindStringSubmatch(name); match != nil {
		return types.StringValue(match[1])
	}
	return types.StringNull()
}

func (r *handleResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_handle"
}

func (r *handleResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var config, plan handleModel
	var state *handleModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}

	if state != nil && state.matchesName(config) {
		plan.ID, plan.Name, plan.URL = state.ID, state.Name, state.URL
		if config.NamePrefix.IsNull() {
			plan.NamePrefix = state.NamePrefix
		}
		plan.keepSpellings(state.settingsModel)
		if !plan.RequiredCount.Equal(state.RequiredCount) || !plan.Expect.Equal(state.Expect) || !plan.MaxFailures.Equal(state.MaxFailures) {
			r.changes.noteVerdict(plan.Name.ValueString())
		}
	} else {
		plan.NamePrefix = config.NamePrefix
		if state != nil {
			resp.RequiresReplace.Append(path.Root("name"), path.Root("name_prefix"))
		}
		if name := toString(config.Name); name != nil {
			r.changes.noteResult(*name, "")
		}
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// matchesName tells whether the configuration allows the name that the handle has.
func (m handleModel) matchesName(config handleModel) bool {
	if config.NamePrefix.IsNull() {
		return config.Name.Equal(m.Name)
	}
	return config.Name.IsNull() && config.NamePrefix.Equal(findPrefix(m.Name.ValueString()))
}

func (r *handleResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan handleModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	name := plan.Name.ValueString()
	if plan.Name.IsUnknown() {
		name = plan.NamePrefix.ValueString() + "-" + randomHex(8)
	}
	handle, err := r.client.CreateHandle(ctx, name, plan.request())
	if api.HasCode(err, api.NameTaken) {
		resp.Diagnostics.AddAttributeError(path.Root("name"), fmt.Sprintf("A handle named %s exists already", name),
			"If it is this one, import it by its name. Otherwise choose another name, or use name_prefix, which create_before_destroy needs.")
		return
	}
	if err != nil {
		resp.Diagnostics.Append(requestError("create the handle "+name, err))
		return
	}

	plan.ID, plan.Name, plan.URL = handleID(name, handle.ID), types.StringValue(name), types.StringNull()
	if verdict, err := r.getVerdict(ctx, parseReference(plan.ID), false); err != nil {
		resp.Diagnostics.Append(requestError("read the new handle "+name, err))
	} else {
		plan.URL = types.StringValue(verdict.URL)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func (r *handleResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state handleModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || r.client == nil {
		return
	}
	handle := parseReference(state.ID)
	verdict, err := r.getVerdict(ctx, handle, false)
	if api.IsHandleNotFound(err) {
		resp.Diagnostics.AddWarning(fmt.Sprintf("The handle %s is gone", handle.name), err.Error()+
			"\n\nAn apply makes it again, which gives all its machines new userdata. If that is not meant, check the provider's url and project, or restore the server's backup.")
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		resp.Diagnostics.Append(requestError("read the handle "+handle.name, err))
		return
	}
	resp.Diagnostics.Append(r.plans.noteRefresh(ctx, handle.name, resp.Private)...)
	state.settingsModel, state.URL = state.refreshed(verdict.Handle.Settings), types.StringValue(verdict.URL)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *handleResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan handleModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	handle := parseReference(plan.ID)
	_, err := r.getVerdict(ctx, handle, false)
	if err == nil {
		err = r.client.UpdateHandle(ctx, handle.name, plan.request())
	}
	if err != nil {
		resp.Diagnostics.Append(requestError("change the handle "+handle.name, err))
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func (r *handleResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state handleModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	handle := parseReference(state.ID)
	_, err := r.getVerdict(ctx, handle, false)
	if err == nil {
		err = r.client.DeleteHandle(ctx, handle.name)
	}
	if err != nil && !api.IsHandleNotFound(err) {
		resp.Diagnostics.Append(requestError("delete the handle "+handle.name, err))
	}
}

func (r *handleResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if r.client == nil {
		resp.Diagnostics.Append(unknownServerError())
		return
	}
	if !referenceRule.holds(req.ID) {
		resp.Diagnostics.AddError("Invalid id to import", "Give the handle's name, which is "+nameRule.mustBe+".")
		return
	}
	handle := parseReference(types.StringValue(req.ID))
	verdict, err := r.getVerdict(ctx, handle, false)
	if err != nil {
		resp.Diagnostics.Append(requestError("import the handle "+handle.name, err))
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, handleModel{
		settingsModel: settingsModel{}.refreshed(verdict.Handle.Settings),
		ID:            handleID(handle.name, verdict.Handle.ID),
		Name:          types.StringValue(handle.name),
		NamePrefix:    findPrefix(handle.name),
		URL:           types.StringValue(verdict.URL),
	})...)
}
