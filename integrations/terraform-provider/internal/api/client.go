// Package api is a client of the routes of waitcond's HTTP API that the provider uses.
package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

const (
	// requestLimit leaves room for a request that the server holds.
	requestLimit      = 90 * time.Second
	firstPause        = 100 * time.Millisecond
	longestPause      = 2 * time.Second
	longestRetryAfter = 30 * time.Second
)

// Options say which server a Client asks, and how.
type Options struct {
	// URL is http:// or https:// with any path prefix, or unix:PATH.
	URL     string
	Key     string
	Project string
	// Roots are the authorities to trust, or nil for the system's.
	Roots *x509.CertPool
	// RetryFor is how long the server may be unavailable at a stretch.
	RetryFor  time.Duration
	UserAgent string
}

// A Client repeats each request through an outage, and is safe for concurrent use.
type Client struct {
	options Options
	base    string
	http    *http.Client
	sleep   func(context.Context, time.Duration) error
}

// New refuses a URL that cannot be the server's. Its error does not quote the URL, which could hold a password.
func New(options Options) (*Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: options.Roots}
	transport.MaxIdleConnsPerHost = 10

	base := strings.TrimRight(options.URL, "/")
	if socket, isSocket := strings.CutPrefix(base, "unix:"); isSocket && socket != "" {
		base = "http://localhost"
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
	}
	parsed, err := url.Parse(base)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("must be an address that begins with http://, https:// or unix:")
	}
	if parsed.User != nil || strings.ContainsAny(base, "?#") {
		return nil, errors.New("must hold no user, password, query or fragment")
	}

	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Transport: transport, Timeout: requestLimit, CheckRedirect: refuseRedirect}
	return &Client{options: options, base: base, http: client, sleep: sleep}, nil
}

type request struct {
	method string
	path   string
	query  url.Values
	// body is sent as it is if it is bytes, and otherwise as JSON.
	body any
	// beforeRetry runs between two attempts.
	beforeRetry func()
}

// An answer can tell whether it is waitcond's, so that a 200 from something else does not pass for a success.
type answer interface{ isGenuine() bool }

// do makes a request that is safe to repeat, until it is answered or the outage has lasted too long.
func (c *Client) do(ctx context.Context, r request, into answer) error {
	var giveUpAt time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := c.attempt(ctx, r, into)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		var failure *Error
		if !errors.As(err, &failure) || !failure.transient {
			return err
		}
		if giveUpAt.IsZero() {
			giveUpAt = time.Now().Add(c.options.RetryFor)
			tflog.Warn(ctx, "waitcond is unavailable", map[string]any{"error": err.Error(), "retry_for": c.options.RetryFor.String()})
		}
		left := time.Until(giveUpAt)
		if left <= 0 {
			failure.triedFor = c.options.RetryFor
			return failure
		}
		// Jittered, so that the waiters of a restarted server do not all come back at once.
		wait := min(failure.retryAfter, longestRetryAfter) + pause/2 + rand.N(pause/2)
		if err := c.sleep(ctx, min(wait, left)); err != nil {
			return err
		}
		if r.beforeRetry != nil {
			r.beforeRetry()
		}
	}
}

func (c *Client) attempt(ctx context.Context, r request, into answer) error {
	built, err := c.build(ctx, r)
	if err != nil {
		return err
	}
	response, err := c.http.Do(built)
	if err != nil {
		return newConnectionError(c.options.URL, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return newConnectionError(c.options.URL, err)
	}
	tflog.Debug(ctx, "waitcond answered", map[string]any{"method": r.method, "path": r.path, "status": response.StatusCode})
	if response.StatusCode == http.StatusOK && json.Unmarshal(body, into) == nil && into.isGenuine() {
		return nil
	}
	return newResponseError(c.options.URL, response, body)
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	query := url.Values{}
	maps.Copy(query, r.query)
	if c.options.Project != "" {
		query.Set("project", c.options.Project)
	}
	body, isBytes := r.body.([]byte)
	contentType := "application/octet-stream"
	if r.body != nil && !isBytes {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
		contentType = "application/json"
	}
	built, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = query.Encode()
	built.Header.Set("Authorization", "Bearer "+c.options.Key)
	built.Header.Set("User-Agent", c.options.UserAgent)
	if r.body != nil {
		built.Header.Set("Content-Type", contentType)
	}
	return built, nil
}

// handlePath escapes each part. Proxies fold . and .. out of a path, so those get a space, which the server trims.
func handlePath(name string, more ...string) string {
	path := "/v1/handles"
	for _, part := range append([]string{name}, more...) {
		if part == "." || part == ".." {
			part += " "
		}
		path += "/" + url.PathEscape(part)
	}
	return path
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
