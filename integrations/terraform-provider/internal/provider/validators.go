package provider

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"terraform-provider-waitcond/internal/text"
)

// A rule is a validator of one string. Its error does not quote the value, which may be sensitive.
type rule struct {
	mustBe string
	holds  func(string) bool
}

func (r rule) Description(context.Context) string         { return "must be " + r.mustBe }
func (r rule) MarkdownDescription(context.Context) string { return "must be " + r.mustBe }

func (r rule) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if value := toString(req.ConfigValue); value != nil && !r.holds(*value) {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid value", text.Printable(fmt.Sprintf("%s must be %s.", req.Path, r.mustBe)))
	}
}

const (
	nameCharacters = "of A-Z a-z 0-9 . _ : -, the first a letter or digit"
	namePattern    = `[A-Za-z0-9][A-Za-z0-9._:-]{0,199}`
	week           = 7 * 86400
)

var (
	nameRule      = rule{"1 to 200 " + nameCharacters, regexp.MustCompile(`^` + namePattern + `$`).MatchString}
	referenceRule = rule{"the id of a waitcond_handle, or a handle's name", regexp.MustCompile(`^` + namePattern + `(/[\w-]+)?$`).MatchString}

	prefixRule = rule{"1 to 191 " + nameCharacters, func(prefix string) bool {
		return nameRule.holds(prefix + "-12345678")
	}}
	machineIDRule = rule{"1 to 255 characters, with no control characters and no space at either end", func(id string) bool {
		return id != "" && utf8.RuneCountInString(id) <= 255 && id == strings.TrimSpace(id) && !strings.ContainsFunc(id, unicode.IsControl)
	}}
	base64Rule = rule{"base64, as from filebase64()", func(value string) bool {
		_, err := base64.StdEncoding.DecodeString(value)
		return err == nil
	}}
	encodingRule = rule{`"base64" or "gzip+base64"; plain gzip is bytes, which a string cannot hold`, func(value string) bool {
		return value == "base64" || value == "gzip+base64"
	}}
)

func durationRule(most float64) rule {
	bounds := "1s to " + text.FormatDuration(most)
	if most == text.Forever {
		bounds = `"forever", or 1s or more`
	}
	return rule{bounds + `, in seconds or as "10m", "1h30m" or "PT15M"`, func(duration string) bool {
		seconds, ok := text.ParseDuration(duration)
		return ok && seconds >= 1 && seconds <= most
	}}
}
