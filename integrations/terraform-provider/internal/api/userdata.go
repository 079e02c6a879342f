package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"
)

// Userdata is a body to wrap, with the parameters that say how.
type Userdata struct {
	Body       []byte
	Parameters url.Values
}

// A Warning is about userdata that can be wrapped, but may not do what its author meant.
type Warning struct{ Code, Detail string }

type wrapping struct {
	Kind     string
	Userdata string
	Warnings []Warning
}

func (w *wrapping) isGenuine() bool { return w.Kind != "" }

// CheckUserdata gives the warnings or the refusal that wrapping would, with no handle and no change.
func (c *Client) CheckUserdata(ctx context.Context, userdata Userdata) ([]Warning, error) {
	var answer wrapping
	err := c.do(ctx, request{method: http.MethodPost, path: "/v1/userdata/check", query: userdata.Parameters, body: userdata.Body}, &answer)
	return answer.Warnings, err
}

// WrapUserdata wraps with the token of an id, or with an empty id the handle's own.
func (c *Client) WrapUserdata(ctx context.Context, name, id string, userdata Userdata) (string, error) {
	query := url.Values{"as": {"json"}}
	maps.Copy(query, userdata.Parameters)
	if id != "" {
		query.Set("id", id)
	}
	var answer wrapping
	err := c.do(ctx, request{method: http.MethodPost, path: handlePath(name, "userdata"), query: query, body: userdata.Body}, &answer)
	return answer.Userdata, err
}
