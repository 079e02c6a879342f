package provider

import (
	"bytes"
	"encoding/base64"
	"maps"
	"net/url"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
	"terraform-provider-waitcond/internal/text"
)

type userdataModel struct {
	userdataResults
	Handle       types.String `tfsdk:"handle"`
	MachineID    types.String `tfsdk:"machine_id"`
	Group        types.Bool   `tfsdk:"group"`
	Body         types.String `tfsdk:"body"`
	BodyBase64   types.String `tfsdk:"body_base64"`
	Format       types.String `tfsdk:"format"`
	Encoding     types.String `tfsdk:"encoding"`
	Ready        types.List   `tfsdk:"ready"`
	ReadyTimeout types.String `tfsdk:"ready_timeout"`
	Ignore       types.Set    `tfsdk:"ignore"`
	Logs         types.String `tfsdk:"logs"`
	Proxy        types.String `tfsdk:"proxy"`
	CA           types.String `tfsdk:"ca"`
	Triggers     types.Map    `tfsdk:"triggers"`
}

type userdataResults struct {
	// ID is null from an import or a move until the first apply, which adopts the configured inputs.
	ID        types.String `tfsdk:"id"`
	Revision  types.String `tfsdk:"revision"`
	Rendered  types.String `tfsdk:"rendered"`
	Token     types.String `tfsdk:"token"`
	Endpoint  types.String `tfsdk:"endpoint"`
	SignalURL types.String `tfsdk:"signal_url"`
	CurlCLI   types.String `tfsdk:"curl_cli"`
}

// userdataWith gives a model that has credentials and nothing else.
func userdataWith(credentials api.Credentials) userdataModel {
	model := userdataModel{
		Ready:    types.ListNull(types.StringType),
		Ignore:   types.SetNull(types.StringType),
		Triggers: types.MapNull(types.StringType),
	}
	model.setCredentials(credentials)
	return model
}

func (m *userdataResults) setCredentials(credentials api.Credentials) {
	m.Token, m.Endpoint = types.StringValue(credentials.Token), types.StringValue(credentials.Endpoint)
	m.SignalURL, m.CurlCLI = types.StringValue(credentials.SignalURL), types.StringValue(credentials.CurlCLI)
}

// machineID is empty for a group.
func (m userdataModel) machineID() string { return m.MachineID.ValueString() }

// owner names the machine or the group in a sentence.
func (m userdataModel) owner() string {
	name := parseReference(m.Handle).name
	if m.machineID() == "" {
		return "the group of the handle " + name
	}
	return text.Printable(m.machineID()) + " of the handle " + name
}

func (m userdataModel) plannedID() types.String {
	if !isKnown(m.Handle, m.MachineID) {
		return types.StringUnknown()
	}
	id := parseReference(m.Handle).name
	if m.machineID() != "" {
		id += "/" + m.machineID()
	}
	return types.StringValue(id)
}

func (m userdataModel) hasBody() bool { return !m.Body.IsNull() || !m.BodyBase64.IsNull() }

func (m userdataModel) bodyPath() path.Path {
	if m.Body.IsNull() {
		return path.Root("body_base64")
	}
	return path.Root("body")
}

// findPathAtFault gives the argument that a refusal is about. Each parameter has the name of its argument.
func (m userdataModel) findPathAtFault(refusal *api.Error) path.Path {
	for _, field := range refusal.Fields {
		if len(m.request().Parameters[field]) > 0 {
			return path.Root(field)
		}
	}
	return m.bodyPath()
}

func (m userdataModel) requestIsKnown() bool {
	return isKnown(m.Body, m.BodyBase64, m.Format, m.Encoding, m.Ready, m.ReadyTimeout, m.Ignore, m.Logs, m.Proxy, m.CA)
}

func (m userdataModel) request() api.Userdata {
	body := []byte(m.Body.ValueString())
	if m.Body.IsNull() {
		body, _ = base64.StdEncoding.DecodeString(m.BodyBase64.ValueString()) // base64Rule has passed it.
	}
	parameters := url.Values{"ready": toStrings(m.Ready.Elements()), "ignore": toStrings(m.Ignore.Elements())}
	for name, value := range map[string]types.String{
		"format": m.Format, "encoding": m.Encoding, "logs": m.Logs, "proxy": m.Proxy, "ca": m.CA,
		"ready_timeout": durationValue(toDuration(m.ReadyTimeout)),
	} {
		if value.ValueString() != "" {
			parameters.Set(name, value.ValueString())
		}
	}
	return api.Userdata{Body: body, Parameters: parameters}
}

// matchesInputs looks past spelling, such as "10m" for "600" or [] for null, which is no reason to rebuild a machine.
func (m userdataModel) matchesInputs(state userdataModel) bool {
	if !m.requestIsKnown() || !isKnown(m.Triggers) || m.hasBody() != state.hasBody() {
		return false
	}
	now, before := m.request(), state.request()
	return bytes.Equal(now.Body, before.Body) && now.Parameters.Encode() == before.Parameters.Encode() &&
		maps.Equal(toStringMap(m.Triggers), toStringMap(state.Triggers))
}
