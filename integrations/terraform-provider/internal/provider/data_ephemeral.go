package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
)

type dataEphemeral struct{ *session }

type dataModel struct {
	Handle    types.String `tfsdk:"handle"`
	MachineID types.String `tfsdk:"machine_id"`
	Data      types.Map    `tfsdk:"data"`
	Value     types.String `tfsdk:"value"`
}

func (e *dataEphemeral) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_data"
}

func (e *dataEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The data that a handle's machines sent, in neither the plan nor the state.",
		Attributes: map[string]schema.Attribute{
			"handle": schema.StringAttribute{
				Required:            true,
				Validators:          []validator.String{referenceRule},
				MarkdownDescription: "The `id` of a `waitcond_handle`, or a handle's name.",
			},
			"machine_id": schema.StringAttribute{
				Optional:            true,
				Validators:          []validator.String{machineIDRule},
				MarkdownDescription: "The machine whose data `value` gives. It is an error if that machine has no result.",
			},
			"data": schema.MapAttribute{
				Computed: true, Sensitive: true, ElementType: types.StringType,
				MarkdownDescription: "Each machine's data by id: a string as it is, and anything else as JSON.",
			},
			"value": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The entry of `data` for `machine_id`, or null without one.",
			},
		},
	}
}

func (e *dataEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var model dataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	handle := parseReference(model.Handle)
	// Terraform opens this in a plan even if the wait that it depends on is still to come.
	if e.client == nil || e.changes.awaits(handle.name) {
		model.Data, model.Value = types.MapUnknown(types.StringType), types.StringUnknown()
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
		return
	}

	verdict, err := e.getVerdict(ctx, handle, true)
	if err != nil {
		resp.Diagnostics.Append(requestError("read the data of the handle "+handle.name, err))
		return
	}
	if verdict.Verdict != api.Succeeded {
		resp.Diagnostics.AddError(fmt.Sprintf("The handle %s has not succeeded", handle.name),
			explain(verdict, "This block does not wait. Put the handle's waitcond_wait in its depends_on."))
		return
	}
	model.Data = mapValue(verdict.Data.Texts())
	if id := toString(model.MachineID); id != nil {
		value, found := verdict.Data.Finder(verdict.Handle)(*id)
		if !found {
			resp.Diagnostics.AddAttributeError(path.Root("machine_id"), "The machine has no result",
				fmt.Sprintf("The handle %s has succeeded, but has no result from %q.", handle.name, *id))
			return
		}
		model.Value = types.StringValue(value)
	}
	resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
}
