package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type handleDataSource struct{ *session }

type handleDataModel struct {
	settingsModel
	Name       types.String `tfsdk:"name"`
	ID         types.String `tfsdk:"id"`
	URL        types.String `tfsdk:"url"`
	Project    types.String `tfsdk:"project"`
	Generation types.Int64  `tfsdk:"generation"`
	State      types.String `tfsdk:"state"`
	Verdict    types.String `tfsdk:"verdict"`
	Reason     types.String `tfsdk:"reason"`
	Received   types.Int64  `tfsdk:"received"`
	Failures   types.Int64  `tfsdk:"failures"`
	Late       types.Int64  `tfsdk:"late"`
	Rejections types.Int64  `tfsdk:"rejections"`
	Missing    types.Set    `tfsdk:"missing"`
}

func (d *handleDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_handle"
}

func (d *handleDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	number := func(description string) schema.Attribute {
		return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	flag := func(description string) schema.Attribute {
		return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
	}
	set := func(description string) schema.Attribute {
		return schema.SetAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "A handle's state and settings as they are now, with no data and no credentials.",
		Attributes: map[string]schema.Attribute{
			"name":              schema.StringAttribute{Required: true, Validators: []validator.String{nameRule}, MarkdownDescription: "The handle's name."},
			"id":                text("`NAME/SERVER_ID`, for the `handle` of other blocks."),
			"url":               text("The handle's page on the dashboard."),
			"project":           text("The project that it is in."),
			"generation":        number("1, and one more for each reset."),
			"state":             text("`pending`, `succeeded`, `failed`, `timed_out` or `cancelled`. It is fixed when the handle settles."),
			"verdict":           text("What a wait would say now, in the words of `state`. It is `failed` if a failure came after the handle succeeded."),
			"reason":            text("One line for people, which explains the verdict."),
			"received":          number("Successes that count."),
			"failures":          number("Stored failures."),
			"late":              number("Results that came after the handle settled."),
			"rejections":        number("Signals that were refused."),
			"missing":           set("The ids of `expect` that have no result, or null without `expect`."),
			"required_count":    number("Successes that are needed."),
			"expect":            set("The ids that may signal, or null for any."),
			"timeout":           text("The time from the start of the clock, such as `30m`."),
			"start":             text("`now` or `manual`."),
			"max_failures":      number("Failures that are tolerated."),
			"idle_timeout":      text("The longest time between signals, or null."),
			"lost_after":        text("The longest silence of a machine that beats, or null."),
			"reads":             set("The handles whose data its machines may read."),
			"strict":            flag("Whether signals with an odd spelling are refused."),
			"fail_on_malformed": flag("Whether a malformed signal fails it at once."),
			"keep":              text("How long it stays once settled, or `forever`."),
			"labels":            schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Its labels."},
		},
	}
}

func (d *handleDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config handleDataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	if d.client == nil {
		resp.Diagnostics.Append(unknownServerError())
		return
	}
	verdict, err := d.client.GetVerdict(ctx, config.Name.ValueString(), false)
	if err != nil {
		resp.Diagnostics.Append(requestError("read the handle "+config.Name.ValueString(), err))
		return
	}
	handle := verdict.Handle
	settings := settingsModel{}.refreshed(handle.Settings)
	settings.RequiredCount = types.Int64Value(handle.Needed())
	resp.Diagnostics.Append(resp.State.Set(ctx, handleDataModel{
		settingsModel: settings,
		Name:          config.Name,
		ID:            handleID(handle.Name, handle.ID),
		URL:           types.StringValue(verdict.URL),
		Project:       types.StringValue(handle.Project),
		Generation:    types.Int64Value(handle.Generation),
		State:         types.StringValue(handle.State),
		Verdict:       types.StringValue(verdict.Verdict),
		Reason:        types.StringValue(verdict.Reason),
		Received:      types.Int64Value(handle.Received),
		Failures:      types.Int64Value(handle.Failures),
		Late:          types.Int64Value(handle.Late),
		Rejections:    types.Int64Value(handle.Rejections),
		Missing:       setValue(handle.Missing),
	})...)
}
