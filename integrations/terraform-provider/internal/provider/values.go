package provider

import (
	"context"
	"crypto/rand"
	"encoding/hex"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// isKnown tells whether values are known, with all that they hold.
func isKnown(values ...attr.Value) bool {
	for _, value := range values {
		raw, err := value.ToTerraformValue(context.Background())
		if err != nil || !raw.IsFullyKnown() {
			return false
		}
	}
	return true
}

// toString gives nil for a string that is null or unknown.
func toString(value attr.Value) *string {
	if value.IsUnknown() {
		return nil
	}
	return value.(types.String).ValueStringPointer()
}

// toStrings gives nil for no elements.
func toStrings(elements []attr.Value) (texts []string) {
	for _, element := range elements {
		texts = append(texts, element.(types.String).ValueString())
	}
	return texts
}

func toStringMap(value types.Map) map[string]string {
	texts := map[string]string{}
	for key, element := range value.Elements() {
		texts[key] = element.(types.String).ValueString()
	}
	return texts
}

// setValue gives null for nil.
func setValue(texts []string) types.Set {
	if texts == nil {
		return types.SetNull(types.StringType)
	}
	elements := make([]attr.Value, len(texts))
	for index, each := range texts {
		elements[index] = types.StringValue(each)
	}
	return types.SetValueMust(types.StringType, elements)
}

func mapValue(texts map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(texts))
	for key, each := range texts {
		elements[key] = types.StringValue(each)
	}
	return types.MapValueMust(types.StringType, elements)
}

func randomHex(characters int) string {
	random := make([]byte, characters/2)
	rand.Read(random)
	return hex.EncodeToString(random)
}
