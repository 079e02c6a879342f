package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func (r *userdataResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	optional := func(description string, validators ...validator.String) schema.Attribute {
		return schema.StringAttribute{Optional: true, Validators: validators, MarkdownDescription: description}
	}
	secret := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "One machine's or one group's credentials, and its userdata wrapped so that it always reports.",
		Attributes: map[string]schema.Attribute{
			"handle": schema.StringAttribute{
				Required:            true,
				Validators:          []validator.String{referenceRule},
				MarkdownDescription: "The `id` of a `waitcond_handle`, or a handle's name. Another handle replaces this resource.",
			},
			"machine_id": optional("The id that the machine signals as, and the only one that its token can. Give this or `group`. A change replaces this resource.", machineIDRule),
			"group": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "`true` for machines with no names in advance. They share the handle's own token, and signal with their host names as ids.",
			},
			"body":        optional("What to wrap: a script, a cloud-config, a MIME archive, an Ignition config or PowerShell. With no body there are only credentials."),
			"body_base64": optional("In place of `body`, for bytes that are not UTF-8, such as gzip.", base64Rule),
			"format": optional("What the body is wrapped as: `sh`, `mime`, `cloud-config`, `boothook`, `ignition`, `powershell` or `ec2-windows`. Default: the body's kind decides.",
				stringvalidator.OneOf("sh", "mime", "cloud-config", "boothook", "ignition", "powershell", "ec2-windows")),
			"encoding": optional("`base64` or `gzip+base64`, for `rendered`. Plain gzip is bytes, which a string cannot hold.", encodingRule),
			"ready": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.List{listvalidator.NoNullValues()},
				MarkdownDescription: "Success waits until each of these holds on the machine: `tcp:PORT`, `tcp:HOST:PORT`, a URL that answers 2xx, `unit:NAME` or `cmd:COMMAND`.",
			},
			"ready_timeout": optional("How long all the checks of `ready` together may take, up to 12 hours. Default: `10m`.", durationRule(12*3600)),
			"ignore": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.Set{setvalidator.NoNullValues()},
				MarkdownDescription: "The cloud-init modules whose failure is tolerated, such as `ntp`.",
			},
			"logs": optional("What output leaves the machine: `live` sends it as it comes, and the server deletes it ten minutes after a success; `keep` keeps it; `failure` sends only a failure's tail; `none` sends none. Default: `live`.",
				stringvalidator.OneOf("live", "keep", "failure", "none")),
			"proxy": optional("An HTTP proxy's URL for the wrapper's own requests, or `none`. Default: the machine's."),
			"ca":    optional("A private authority, as PEM text, that the wrapper trusts for the server. Default: the server's `WAITCOND_USERDATA_CA`."),
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Any values. When one changes, the machine gets a new token and new userdata, and must signal anew.",
			},
			"id": schema.StringAttribute{Computed: true, MarkdownDescription: "`NAME/MACHINE_ID`, or the handle's name for a group."},
			"revision": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "Random, and new with each token. It is null for a token that was made without one, such as one that was [moved here](../../../../docs/upgrading.md#from-the-opentofu-modules-to-the-provider).",
			},
			"rendered":   secret("The wrapped userdata, or null with no body."),
			"token":      secret("The token that signals are sent with."),
			"endpoint":   secret("The URL to post a signal to, with the token in a header."),
			"signal_url": secret("The same URL with the token in it."),
			"curl_cli":   secret("A whole curl command, as in Heat. Alone it signals success, and a body may follow it."),
		},
	}
}

func (r *userdataResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config userdataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	if isKnown(config.MachineID, config.Group) && config.MachineID.IsNull() != config.Group.ValueBool() {
		resp.Diagnostics.AddError("Give either machine_id or group = true",
			"Userdata is for one machine with an id, or for a group whose members have no names in advance.")
	}
	if toString(config.Body) != nil && toString(config.BodyBase64) != nil {
		resp.Diagnostics.AddError("Give either body or body_base64", "They are two ways to give the same thing.")
	}
}
