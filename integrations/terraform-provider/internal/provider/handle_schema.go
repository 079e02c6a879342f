package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/text"
)

func (r *handleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "One thing to wait for: so many machines, within so much time.",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "`NAME/SERVER_ID`, for the `handle` of other blocks. It changes when the handle is made again.",
			},
			"url": schema.StringAttribute{Computed: true, MarkdownDescription: "The handle's page on the dashboard."},
			"name": schema.StringAttribute{
				Optional: true, Computed: true,
				Validators:          []validator.String{nameRule},
				MarkdownDescription: "Unique in the project: 1 to 200 of `A-Z a-z 0-9 . _ : -`, the first a letter or digit. Give this or `name_prefix`. A change makes a new handle.",
			},
			"name_prefix": schema.StringAttribute{
				Optional: true, Computed: true,
				Validators:          []validator.String{prefixRule},
				MarkdownDescription: "The name is this, a hyphen and eight random characters. A change makes a new handle.",
			},
			"required_count": schema.Int64Attribute{
				Optional:            true,
				Validators:          []validator.Int64{int64validator.Between(0, 100_000)},
				MarkdownDescription: "Successes with distinct ids that are needed, up to 100,000. The API calls it `count`. Default: the size of `expect`, else 1.",
			},
			"expect": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.Set{setvalidator.SizeAtMost(10_000), setvalidator.NoNullValues(), setvalidator.ValueStringsAre(machineIDRule)},
				MarkdownDescription: "Up to 10,000 ids that may signal, matched in any letter case. A timeout names those that are missing. Default: any id.",
			},
			"timeout": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString("30m"),
				Validators:          []validator.String{durationRule(week)},
				MarkdownDescription: "From the start of the clock; 1 second to 7 days. Default: `30m`.",
			},
			"start": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString("manual"),
				Validators:          []validator.String{stringvalidator.OneOf("manual", "now")},
				MarkdownDescription: "`manual` holds the clock until the wait begins, so the time to make machines does not count. `now` does not hold it. Default: `manual`.",
			},
			"max_failures": schema.Int64Attribute{
				Optional: true, Computed: true, Default: int64default.StaticInt64(0),
				Validators:          []validator.Int64{int64validator.Between(0, 100_000)},
				MarkdownDescription: "Failures with distinct ids that are tolerated. Default: 0.",
			},
			"idle_timeout": schema.StringAttribute{
				Optional:            true,
				Validators:          []validator.String{durationRule(week)},
				MarkdownDescription: "Once a first signal has come, time out after this long without another. Progress counts as a signal.",
			},
			"lost_after": schema.StringAttribute{
				Optional:            true,
				Validators:          []validator.String{durationRule(week)},
				MarkdownDescription: "Time out when a machine that beats, as wrapped userdata does, has been silent for this long.",
			},
			"reads": schema.SetAttribute{
				Optional: true, Computed: true, ElementType: types.StringType, Default: setdefault.StaticValue(setValue([]string{})),
				Validators:          []validator.Set{setvalidator.SizeAtMost(32), setvalidator.NoNullValues(), setvalidator.ValueStringsAre(nameRule)},
				MarkdownDescription: "The names of up to 32 handles whose data this one's machines may read with `waitcond-get`.",
			},
			"strict": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
				MarkdownDescription: "Refuse a success or progress with an odd spelling, a status that was left to its default, or bytes that are not text. Default: `false`.",
			},
			"fail_on_malformed": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
				MarkdownDescription: "Fail at once on a malformed signal with a good token, instead of waiting for a good one. Default: `false`.",
			},
			"keep": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString("forever"),
				Validators:          []validator.String{durationRule(text.Forever)},
				MarkdownDescription: "How long a settled handle stays after its last signal or change. One that has gone is made again, with new userdata. Default: `forever`.",
			},
			"labels": schema.MapAttribute{
				Optional: true, Computed: true, ElementType: types.StringType, Default: mapdefault.StaticValue(mapValue(nil)),
				Validators:          []validator.Map{mapvalidator.SizeAtMost(32), mapvalidator.NoNullValues()},
				MarkdownDescription: "Up to 32 pairs of up to 255 characters, to filter by. A key holds no `=`.",
			},
		},
	}
}

func (r *handleResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config handleModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	if isKnown(config.Name, config.NamePrefix) && config.Name.IsNull() == config.NamePrefix.IsNull() {
		resp.Diagnostics.AddError("Give either name or name_prefix", "A handle needs exactly one of the two.")
	}
	if config.Expect.IsNull() || config.RequiredCount.IsNull() || !isKnown(config.Expect, config.RequiredCount) {
		return
	}
	count, expected := config.RequiredCount.ValueInt64(), int64(len(config.Expect.Elements()))
	if count > expected || (count == 0 && expected > 0) {
		resp.Diagnostics.AddAttributeError(path.Root("required_count"), "required_count does not fit expect",
			fmt.Sprintf("required_count is %d, but expect lists %d. Leave required_count out to wait for all of them.", count, expected))
	}
}
