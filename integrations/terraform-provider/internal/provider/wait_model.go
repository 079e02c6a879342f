package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
)

type waitModel struct {
	Handle    types.String `tfsdk:"handle"`
	Machines  types.Map    `tfsdk:"machines"`
	Group     types.List   `tfsdk:"group"`
	StoreData types.Bool   `tfsdk:"store_data"`
	ID        types.String `tfsdk:"id"`
	Verdict   types.String `tfsdk:"verdict"`
	Data      types.Map    `tfsdk:"data"`
}

func (m waitModel) isGroup() bool { return m.Machines.IsNull() }

func (m waitModel) isEmpty() bool { return len(m.Machines.Elements())+len(m.Group.Elements()) == 0 }

func (m waitModel) instances(planned bool) api.Instances {
	instances := api.Instances{Planned: planned}
	switch {
	case m.isGroup() && m.Group.IsUnknown():
		instances.Group = []*string{nil}
	case m.isGroup():
		instances.Group = []*string{}
		for _, value := range m.Group.Elements() {
			instances.Group = append(instances.Group, toString(value))
		}
	case !m.Machines.IsUnknown():
		instances.Machines = map[string]*string{}
		for id, value := range m.Machines.Elements() {
			instances.Machines[id] = toString(value)
		}
	}
	return instances
}

// isDone tells whether the wait that the state records still answers for this plan.
func (m waitModel) isDone(state waitModel, changes *plannedChanges) bool {
	return m.Machines.Equal(state.Machines) && m.Group.Equal(state.Group) && m.StoreData.Equal(state.StoreData) &&
		state.Verdict.ValueString() == api.Succeeded && !state.lacksData() &&
		!changes.changesVerdict(parseReference(m.Handle).name)
}

// lacksData holds after a wait that did not succeed, even if the handle has been rescued by hand since.
func (m waitModel) lacksData() bool {
	return m.StoreData.ValueBool() && (m.Data.IsNull() || len(m.Data.Elements()) < len(m.Machines.Elements()))
}

// plannedData keeps the entries of the machines that stay as they are, so that what is made from them does too.
func (m waitModel) plannedData(state waitModel, changes *plannedChanges) types.Map {
	if m.StoreData.Equal(types.BoolValue(false)) {
		return types.MapNull(types.StringType)
	}
	if m.StoreData.IsUnknown() || m.isGroup() || m.Machines.IsUnknown() {
		return types.MapUnknown(types.StringType)
	}
	name := parseReference(m.Handle).name
	before, stored, entries := state.Machines.Elements(), state.Data.Elements(), map[string]attr.Value{}
	for id, value := range m.Machines.Elements() {
		entries[id] = types.StringUnknown()
		if entry, found := stored[id]; found && !entry.IsNull() && value.Equal(before[id]) && !changes.changesResult(name, id) {
			entries[id] = entry
		}
	}
	return types.MapValueMust(types.StringType, entries)
}

// filledData is the planned data, with what was unknown taken from a success.
func (m waitModel) filledData(verdict *api.Verdict) types.Map {
	if m.Data.IsNull() {
		return m.Data
	}
	if m.isGroup() {
		return mapValue(verdict.Data.Texts())
	}
	find, entries := verdict.Data.Finder(verdict.Handle), m.Data.Elements()
	for id, entry := range entries {
		if !entry.IsUnknown() {
			continue
		}
		entries[id] = types.StringNull()
		if value, found := find(id); found {
			entries[id] = types.StringValue(value)
		}
	}
	return types.MapValueMust(types.StringType, entries)
}

// dataWhere keeps the known entries that pass a test. A group's data is one value, which is kept whole or not at all.
func (m waitModel) dataWhere(keeps func(id string, entry *string) bool) types.Map {
	if m.Data.IsNull() || m.Data.IsUnknown() {
		return types.MapNull(types.StringType)
	}
	entries := m.Data.Elements()
	for id, entry := range entries {
		if !entry.IsUnknown() && keeps(id, toString(entry)) {
			continue
		}
		if m.isGroup() {
			return types.MapNull(types.StringType)
		}
		delete(entries, id)
	}
	return types.MapValueMust(types.StringType, entries)
}
