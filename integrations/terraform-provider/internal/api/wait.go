package api

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// The verdicts.
const (
	Pending   = "pending"
	Succeeded = "succeeded"
	Failed    = "failed"
	TimedOut  = "timed_out"
	Cancelled = "cancelled"
)

const (
	// holdSeconds is short enough for the idle limits of common proxies.
	holdSeconds = 25
	// A server that is stopping answers at once, and should not be asked again as fast as it answers.
	leastRound = 250 * time.Millisecond
)

// A Verdict says whether a deployment may go on. The server decides it.
type Verdict struct {
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Cursor  string `json:"cursor"`
	// URL is the handle's page on the dashboard.
	URL string `json:"url"`
	// Handle is nil if it was deleted during the wait.
	Handle  *Handle   `json:"handle"`
	Data    Data      `json:"data"`
	AtFault []Machine `json:"at_fault"`
}

func (v *Verdict) isGenuine() bool { return v.Verdict != "" && v.Cursor != "" }

// A Machine is one that explains a bad end.
type Machine struct{ ID, State, Log string }

type waitRequest struct {
	Start   bool   `json:"start,omitempty"`
	Data    bool   `json:"data,omitempty"`
	Count   int64  `json:"count,omitempty"`
	Cursor  string `json:"cursor,omitempty"`
	Timeout int    `json:"timeout"`
}

func (c *Client) askVerdict(ctx context.Context, name string, body waitRequest) (*Verdict, error) {
	// A retry is not held, since its quick answer is what ends the outage.
	r := request{method: http.MethodPost, path: handlePath(name, "wait"), body: &body, beforeRetry: func() { body.Timeout = 0 }}
	var verdict Verdict
	return &verdict, c.do(ctx, r, &verdict)
}

// GetVerdict gives the verdict as it stands, always with its handle, and does not start the clock.
func (c *Client) GetVerdict(ctx context.Context, name string, withData bool) (*Verdict, error) {
	verdict, err := c.askVerdict(ctx, name, waitRequest{Data: withData})
	if err == nil && verdict.Handle == nil {
		err = &Error{Code: HandleNotFound, Detail: fmt.Sprintf("The handle %s has just been deleted.", name)}
	}
	return verdict, err
}

// Wait starts the clock, or reopens a handle that ended badly, and gives the first verdict that is not pending.
// It calls progress with each new reason until then.
func (c *Client) Wait(ctx context.Context, name string, count int64, withData bool, progress func(reason string)) (*Verdict, error) {
	body := waitRequest{Start: true, Count: count, Data: withData}
	for reason := ""; ; {
		began := time.Now()
		verdict, err := c.askVerdict(ctx, name, body)
		if err != nil || verdict.Verdict != Pending {
			return verdict, err
		}
		if verdict.Reason != reason {
			reason = verdict.Reason
			progress(reason)
		}
		if body.Cursor != "" {
			if err := c.sleep(ctx, leastRound-time.Since(began)); err != nil {
				return nil, err
			}
		}
		body.Cursor, body.Timeout = verdict.Cursor, holdSeconds
	}
}
