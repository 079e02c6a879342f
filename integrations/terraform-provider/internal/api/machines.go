package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Credentials let a machine signal.
type Credentials struct {
	Token     string `json:"token"`
	Endpoint  string `json:"endpoint"`
	SignalURL string `json:"signal_url"`
	CurlCLI   string `json:"curl_cli"`
}

func (c *Credentials) isGenuine() bool { return c.Token != "" && c.SignalURL != "" }

// A Token is the one that is good now. Its credentials are empty for an id that has none.
type Token struct {
	Credentials
	HandleID string  `json:"handle_id"`
	Revision *string `json:"revision"`
}

func (t *Token) isGenuine() bool { return t.HandleID != "" }

// GetToken reads the token that is bound to an id, or with an empty id the handle's own.
func (c *Client) GetToken(ctx context.Context, name, id string) (*Token, error) {
	query := url.Values{}
	if id != "" {
		query.Set("id", id)
	}
	var token Token
	return &token, c.do(ctx, request{method: http.MethodGet, path: handlePath(name, "token"), query: query}, &token)
}

// SetRevision revokes the token of an id, forgets its result and gives its new token. An empty id stands for all of
// the handle's machines.
func (c *Client) SetRevision(ctx context.Context, name, id, revision string) (Credentials, error) {
	r := request{method: http.MethodPut, path: handlePath(name, "machines", id), body: map[string]string{"revision": revision}}
	if id == "" {
		r.method, r.path = http.MethodPost, handlePath(name, "reset")
	}
	var credentials Credentials
	err := c.do(ctx, r, &credentials)
	return credentials, err
}

// Forget removes an id's result and revokes its token. Given a revision, it does so only if the id is still at that.
func (c *Client) Forget(ctx context.Context, name, id, revision string) error {
	query := url.Values{}
	if revision != "" {
		query.Set("revision", revision)
	}
	return c.do(ctx, request{method: http.MethodDelete, path: handlePath(name, "signals", id), query: query}, new(Handle))
}

// Instances name the machines that exist now. In a plan, nil stands for one that is about to be made, and a nil map
// for machines that are not known at all.
type Instances struct {
	Machines map[string]*string
	// Group takes the place of Machines unless it is nil.
	Group   []*string
	Planned bool
	// Plan is the id of a plan, and Applied has those of the last plans that were applied. Either may be unknown.
	Plan    string
	Applied []string
}

const MostAppliedPlans = 8

func (i Instances) MarshalJSON() ([]byte, error) {
	body := map[string]any{"machines": i.Machines}
	if i.Group != nil {
		body = map[string]any{"group": i.Group}
	}
	if i.Planned {
		body["planned"] = true
	}
	if i.Plan != "" {
		body["plan"] = i.Plan
	}
	if len(i.Applied) > 0 {
		body["applied"] = i.Applied
	}
	return json.Marshal(body)
}

// PutInstances lets the server tell which results are from machines that have been replaced.
func (c *Client) PutInstances(ctx context.Context, name string, instances Instances) (*Handle, error) {
	var handle Handle
	return &handle, c.do(ctx, request{method: http.MethodPut, path: handlePath(name, "instances"), body: instances}, &handle)
}

type signalPage struct {
	Items []struct {
		ID   string
		Data json.RawMessage
	}
	Next string
}

func (p *signalPage) isGenuine() bool { return p.Items != nil }

// ReadSuccesses gives the data of each id that has a success now, whatever the handle's state.
func (c *Client) ReadSuccesses(ctx context.Context, name string) (Data, error) {
	data := Data{}
	query := url.Values{"status": {"SUCCESS"}, "limit": {"1000"}}
	for {
		var page signalPage
		if err := c.do(ctx, request{method: http.MethodGet, path: handlePath(name, "signals"), query: query}, &page); err != nil {
			return nil, err
		}
		for _, signal := range page.Items {
			data[signal.ID] = signal.Data
		}
		if page.Next == "" {
			return data, nil
		}
		query.Set("cursor", page.Next)
	}
}
