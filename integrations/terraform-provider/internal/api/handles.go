package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"terraform-provider-waitcond/internal/text"
)

// A Duration is seconds, or text.Forever.
type Duration float64

func (s Duration) MarshalJSON() ([]byte, error) {
	if float64(s) == text.Forever {
		return json.Marshal("forever")
	}
	return json.Marshal(float64(s))
}

func (s *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == `"forever"` {
		*s = Duration(text.Forever)
		return nil
	}
	return json.Unmarshal(data, (*float64)(s))
}

// Settings are all of a handle's. Nil stands for none.
type Settings struct {
	// Count follows Expect if it is nil. An answer has the count that is in effect.
	Count           *int64            `json:"count"`
	Timeout         *Duration         `json:"timeout"`
	Start           string            `json:"start"`
	Expect          []string          `json:"expect"`
	MaxFailures     int64             `json:"max_failures"`
	IdleTimeout     *Duration         `json:"idle_timeout"`
	LostAfter       *Duration         `json:"lost_after"`
	Reads           []string          `json:"reads"`
	Strict          bool              `json:"strict"`
	FailOnMalformed bool              `json:"fail_on_malformed"`
	Keep            *Duration         `json:"keep"`
	Labels          map[string]string `json:"labels"`
}

// Needed is the count that is in effect.
func (s Settings) Needed() int64 {
	if s.Count != nil {
		return *s.Count
	}
	return max(int64(len(s.Expect)), 1)
}

func (s Settings) equal(other Settings) bool {
	sameDuration := func(a, b *Duration) bool { return a == b || (a != nil && b != nil && *a == *b) }
	return s.Needed() == other.Needed() && s.Start == other.Start && s.MaxFailures == other.MaxFailures &&
		s.Strict == other.Strict && s.FailOnMalformed == other.FailOnMalformed &&
		sameDuration(s.Timeout, other.Timeout) && sameDuration(s.IdleTimeout, other.IdleTimeout) &&
		sameDuration(s.LostAfter, other.LostAfter) && sameDuration(s.Keep, other.Keep) &&
		slices.Equal(s.Expect, other.Expect) && slices.Equal(s.Reads, other.Reads) && maps.Equal(s.Labels, other.Labels)
}

// A Handle is one thing to wait for.
type Handle struct {
	Settings
	Name       string   `json:"name"`
	ID         string   `json:"id"`
	Project    string   `json:"project"`
	Generation int64    `json:"generation"`
	State      string   `json:"state"`
	Reason     string   `json:"reason"`
	Received   int64    `json:"received"`
	Failures   int64    `json:"failures"`
	Late       int64    `json:"late"`
	Rejections int64    `json:"rejections"`
	Missing    []string `json:"missing"`
}

func (h *Handle) isGenuine() bool { return h.ID != "" && h.Generation > 0 }

// CreateHandle fails with NameTaken if the name is in use, but not if that is by an attempt whose answer was lost.
func (c *Client) CreateHandle(ctx context.Context, name string, settings Settings) (*Handle, error) {
	if _, err := c.getHandle(ctx, name); err == nil {
		return nil, &Error{Code: NameTaken, Detail: fmt.Sprintf("A handle named %s exists already.", name)}
	} else if !IsHandleNotFound(err) {
		return nil, err
	}

	body := struct {
		Name string `json:"name"`
		Settings
	}{name, settings}
	var handle Handle
	repeated := false
	err := c.do(ctx, request{method: http.MethodPost, path: "/v1/handles", body: body, beforeRetry: func() { repeated = true }}, &handle)
	if !repeated || !HasCode(err, NameTaken) {
		return &handle, err
	}
	found, findErr := c.getHandle(ctx, name)
	if findErr != nil || (found.Generation == 1 && found.equal(settings)) {
		return found, findErr
	}
	return nil, err
}

func (c *Client) getHandle(ctx context.Context, name string) (*Handle, error) {
	var handle Handle
	return &handle, c.do(ctx, request{method: http.MethodGet, path: handlePath(name)}, &handle)
}

// UpdateHandle changes every setting in place, and never creates a handle.
func (c *Client) UpdateHandle(ctx context.Context, name string, settings Settings) error {
	return c.do(ctx, request{method: http.MethodPatch, path: handlePath(name), body: settings}, new(Handle))
}

type deletion struct{ Deleted *bool }

func (d *deletion) isGenuine() bool { return d.Deleted != nil }

// DeleteHandle does nothing if there is no such handle.
func (c *Client) DeleteHandle(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: handlePath(name)}, new(deletion))
}
