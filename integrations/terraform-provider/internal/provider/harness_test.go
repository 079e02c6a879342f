package provider

// These tests speak the plugin protocol to the provider, as OpenTofu does.

import (
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-waitcond/internal/apitest"
)

// An object is a block's attributes. One that is left out is null.
type (
	object = map[string]any
	list   = []any
)

const unknown = "(unknown)"

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func encode(kind tftypes.Type, value any) tftypes.Value {
	switch typed := value.(type) {
	case string:
		if typed == unknown {
			value = tftypes.UnknownValue
		}
	case list:
		elements := []tftypes.Value{}
		for _, element := range typed {
			elements = append(elements, encode(tftypes.String, element))
		}
		value = elements
	case object:
		if typed == nil {
			return tftypes.NewValue(kind, nil)
		}
		entries := map[string]tftypes.Value{}
		if block, isBlock := kind.(tftypes.Object); isBlock {
			for name, attribute := range block.AttributeTypes {
				entries[name] = encode(attribute, typed[name])
			}
		} else {
			for key, entry := range typed {
				entries[key] = encode(tftypes.String, entry)
			}
		}
		value = entries
	}
	return tftypes.NewValue(kind, value)
}

func decode(value tftypes.Value) any {
	var (
		text     string
		flag     bool
		number   big.Float
		elements []tftypes.Value
		entries  map[string]tftypes.Value
	)
	switch {
	case !value.IsKnown():
		return unknown
	case value.IsNull():
		return nil
	case value.As(&text) == nil:
		return text
	case value.As(&flag) == nil:
		return flag
	case value.As(&number) == nil:
		whole, _ := number.Int64()
		return int(whole)
	case value.As(&elements) == nil:
		decoded := list{}
		for _, element := range elements {
			decoded = append(decoded, decode(element))
		}
		return decoded
	}
	_ = value.As(&entries)
	decoded := object{}
	for key, entry := range entries {
		decoded[key] = decode(entry)
	}
	return decoded
}

// A run is one process of the provider, with a stand-in for its server.
type run struct {
	*apitest.Server
	t        *testing.T
	provider tfprotov6.ProviderServer
	schemas  *tfprotov6.GetProviderSchemaResponse
}

func startRun(t *testing.T) *run {
	server := apitest.Start(t)
	return startRunAt(t, server, server.URL)
}

func startRunAt(t *testing.T, server *apitest.Server, url string) *run {
	r := &run{Server: server, t: t, provider: providerserver.NewProtocol6(New("test")())()}
	r.schemas = must(r.provider.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
	config := wire(r.schemas.Provider, object{"url": url, "api_key": "key", "project": "", "retry_seconds": 0})
	t.Setenv("WAITCOND_PROJECT", "")
	answer := must(r.provider.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: config}))
	r.outcome(nil, nil, append(r.schemas.Diagnostics, answer.Diagnostics...)).says()
	return r
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func wire(schema *tfprotov6.Schema, value object) *tfprotov6.DynamicValue {
	dynamic := must(tfprotov6.NewDynamicValue(schema.ValueType(), encode(schema.ValueType(), value)))
	return &dynamic
}

// An outcome is the provider's answer to one call.
type outcome struct {
	t           *testing.T
	value       object
	diagnostics []string
	replaces    bool
}

func (r *run) outcome(schema *tfprotov6.Schema, value *tfprotov6.DynamicValue, diagnostics []*tfprotov6.Diagnostic) outcome {
	result := outcome{t: r.t}
	if value != nil {
		result.value, _ = decode(must(value.Unmarshal(schema.ValueType()))).(object)
	}
	for _, each := range diagnostics {
		result.diagnostics = append(result.diagnostics, fmt.Sprintf("%s: %s\n%s\nat %s", each.Severity, each.Summary, each.Detail, each.Attribute))
	}
	return result
}

// says checks that there is one diagnostic for each of these parts, and no other.
func (o outcome) says(parts ...string) outcome {
	o.t.Helper()
	matches := len(o.diagnostics) == len(parts)
	for index := 0; matches && index < len(parts); index++ {
		matches = strings.Contains(o.diagnostics[index], parts[index])
	}
	if !matches {
		o.t.Fatalf("the diagnostics are %q, and not %q", o.diagnostics, parts)
	}
	return o
}

// has checks these attributes, or given nil that there is no object.
func (o outcome) has(want object) outcome {
	o.t.Helper()
	if (want == nil) != (o.value == nil) {
		o.t.Errorf("the object is %v, and not %v", o.value, want)
	}
	for name, value := range want {
		if !reflect.DeepEqual(o.value[name], value) {
			o.t.Errorf("%s is %#v, and not %#v", name, o.value[name], value)
		}
	}
	return o
}

func (o outcome) replacing(want bool) outcome {
	o.t.Helper()
	if o.replaces != want {
		o.t.Errorf("replacement is %v", o.replaces)
	}
	return o
}

func (r *run) validate(kind string, config object) outcome {
	request := &tfprotov6.ValidateResourceConfigRequest{TypeName: kind, Config: wire(r.schemas.ResourceSchemas[kind], config)}
	return r.outcome(nil, nil, must(r.provider.ValidateResourceConfig(r.t.Context(), request)).Diagnostics)
}

func (r *run) plan(kind string, state, config object) outcome {
	schema, proposed := r.schemas.ResourceSchemas[kind], maps.Clone(config)
	for _, attribute := range schema.Block.Attributes {
		if attribute.Computed && config[attribute.Name] == nil {
			proposed[attribute.Name] = state[attribute.Name]
		}
	}
	answer := must(r.provider.PlanResourceChange(r.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: kind, PriorState: wire(schema, state), Config: wire(schema, config), ProposedNewState: wire(schema, proposed),
	}))
	result := r.outcome(schema, answer.PlannedState, answer.Diagnostics)
	result.replaces = len(answer.RequiresReplace) > 0
	return result
}

// apply plans first, as an apply does. With no config it destroys.
func (r *run) apply(kind string, state, config object) outcome {
	r.t.Helper()
	var planned object
	if config != nil {
		planned = r.plan(kind, state, config).says().value
		r.Asked()
	}
	schema := r.schemas.ResourceSchemas[kind]
	answer := must(r.provider.ApplyResourceChange(r.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: kind, PriorState: wire(schema, state), Config: wire(schema, config), PlannedState: wire(schema, planned),
	}))
	return r.outcome(schema, answer.NewState, answer.Diagnostics)
}

func (r *run) read(kind string, state object) outcome {
	schema := r.schemas.ResourceSchemas[kind]
	answer := must(r.provider.ReadResource(r.t.Context(), &tfprotov6.ReadResourceRequest{TypeName: kind, CurrentState: wire(schema, state)}))
	return r.outcome(schema, answer.NewState, answer.Diagnostics)
}

func (r *run) importState(kind, id string) outcome {
	answer := must(r.provider.ImportResourceState(r.t.Context(), &tfprotov6.ImportResourceStateRequest{TypeName: kind, ID: id}))
	var state *tfprotov6.DynamicValue
	if len(answer.ImportedResources) > 0 {
		state = answer.ImportedResources[0].State
	}
	return r.outcome(r.schemas.ResourceSchemas[kind], state, answer.Diagnostics)
}
