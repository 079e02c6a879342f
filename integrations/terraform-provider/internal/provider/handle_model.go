package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
	"terraform-provider-waitcond/internal/text"
)

type handleModel struct {
	settingsModel
	ID         types.String `tfsdk:"id"`
	Name       types.String `tfsdk:"name"`
	NamePrefix types.String `tfsdk:"name_prefix"`
	URL        types.String `tfsdk:"url"`
}

// settingsModel is a handle's settings, in the resource and in the data source.
type settingsModel struct {
	RequiredCount   types.Int64  `tfsdk:"required_count"`
	Timeout         types.String `tfsdk:"timeout"`
	Start           types.String `tfsdk:"start"`
	Expect          types.Set    `tfsdk:"expect"`
	MaxFailures     types.Int64  `tfsdk:"max_failures"`
	IdleTimeout     types.String `tfsdk:"idle_timeout"`
	LostAfter       types.String `tfsdk:"lost_after"`
	Reads           types.Set    `tfsdk:"reads"`
	Strict          types.Bool   `tfsdk:"strict"`
	FailOnMalformed types.Bool   `tfsdk:"fail_on_malformed"`
	Keep            types.String `tfsdk:"keep"`
	Labels          types.Map    `tfsdk:"labels"`
}

// request asks for one success from anyone in place of none, since the API takes no count of 0 and no empty list.
func (m settingsModel) request() api.Settings {
	count := m.RequiredCount.ValueInt64Pointer()
	if count != nil {
		*count = max(*count, 1)
	}
	return api.Settings{
		Count:           count,
		Timeout:         toDuration(m.Timeout),
		Start:           m.Start.ValueString(),
		Expect:          toStrings(m.Expect.Elements()),
		MaxFailures:     m.MaxFailures.ValueInt64(),
		IdleTimeout:     toDuration(m.IdleTimeout),
		LostAfter:       toDuration(m.LostAfter),
		Reads:           toStrings(m.Reads.Elements()),
		Strict:          m.Strict.ValueBool(),
		FailOnMalformed: m.FailOnMalformed.ValueBool(),
		Keep:            toDuration(m.Keep),
		Labels:          toStringMap(m.Labels),
	}
}

// refreshed gives the server's settings, in this model's spelling wherever that means the same.
func (m settingsModel) refreshed(settings api.Settings) settingsModel {
	fresh := settingsModel{
		RequiredCount:   types.Int64Value(settings.Needed()),
		Timeout:         durationValue(settings.Timeout),
		Start:           types.StringValue(settings.Start),
		Expect:          setValue(settings.Expect),
		MaxFailures:     types.Int64Value(settings.MaxFailures),
		IdleTimeout:     durationValue(settings.IdleTimeout),
		LostAfter:       durationValue(settings.LostAfter),
		Reads:           setValue(append([]string{}, settings.Reads...)),
		Strict:          types.BoolValue(settings.Strict),
		FailOnMalformed: types.BoolValue(settings.FailOnMalformed),
		Keep:            durationValue(settings.Keep),
		Labels:          mapValue(settings.Labels),
	}
	if len(m.Expect.Elements()) == 0 && !m.Expect.IsNull() && settings.Expect == nil {
		fresh.Expect = m.Expect
	}
	if asked := (api.Settings{Count: m.request().Count, Expect: settings.Expect}); asked.Needed() == settings.Needed() {
		fresh.RequiredCount = m.RequiredCount
	}
	fresh.keepSpellings(m)
	return fresh
}

func (m *settingsModel) durations() []*types.String {
	return []*types.String{&m.Timeout, &m.IdleTimeout, &m.LostAfter, &m.Keep}
}

// keepSpellings takes each duration from before that is as long as its own, so that "10m" is no change from "600".
func (m *settingsModel) keepSpellings(before settingsModel) {
	earlier := before.durations()
	for index, duration := range m.durations() {
		if text.SameDuration(duration.ValueString(), earlier[index].ValueString()) {
			*duration = *earlier[index]
		}
	}
}

func toDuration(value types.String) *api.Duration {
	seconds, ok := text.ParseDuration(value.ValueString())
	if !ok {
		return nil
	}
	return (*api.Duration)(&seconds)
}

func durationValue(duration *api.Duration) types.String {
	if duration == nil {
		return types.StringNull()
	}
	return types.StringValue(text.FormatDuration(float64(*duration)))
}
