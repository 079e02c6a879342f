package api

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "terraform-provider-waitcond/internal/apitest"
)

const (
	handleJSON = `{"name":"web","id":"abc","generation":1,"count":1,"timeout":600,"keep":"forever"}`
	getWeb     = "GET /v1/handles/web"
	waitWeb    = "POST /v1/handles/web/wait"
)

// connect gives a client that notes its pauses in place of making them.
func connect(t *testing.T, options Options) (*Client, *[]time.Duration) {
	t.Helper()
	client, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	var pauses []time.Duration
	client.sleep = func(ctx context.Context, pause time.Duration) error {
		if pauses = append(pauses, pause); len(pauses) > 50 {
			t.Fatal("it does not stop asking")
		}
		return ctx.Err()
	}
	return client, &pauses
}

func patient(t *testing.T) (*Server, *Client, *[]time.Duration) {
	server := Start(t)
	client, pauses := connect(t, Options{URL: server.URL, RetryFor: time.Hour})
	return server, client, pauses
}

func expectError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, and does not say %q", err, part)
	}
}

func TestSendsKeyProjectAndPrefix(t *testing.T) {
	server := Start(t)
	client, _ := connect(t, Options{URL: server.URL + "/prefix/", Key: "secret", Project: "ops"})
	for id, escaped := range map[string]string{"a/b c?": "a%2Fb%20c%3F", "..": "..%20"} {
		path := "DELETE /prefix/v1/handles/web/signals/" + escaped
		server.On(path, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "Bearer secret" {
				t.Errorf("Authorization is %q", got)
			}
			OK(handleJSON)(w, r)
		})
		if err := client.Forget(t.Context(), "web", id, "r1"); err != nil {
			t.Fatal(err)
		}
		server.Expect(path + "?project=ops&revision=r1")
	}
}

func TestRefusesBadURLsWithoutQuotingThem(t *testing.T) {
	for _, bad := range []string{"wait.example", "ftp://hunter2", "http://", "unix:", "https://me:hunter2@wait.example", "http://wait.example/?hunter2", "http://hunter2:x"} {
		if _, err := New(Options{URL: bad}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func TestUnixSocket(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go http.Serve(listener, OK(handleJSON))
	client, _ := connect(t, Options{URL: "unix:" + socket})
	if handle, err := client.getHandle(t.Context(), "web"); err != nil || handle.ID != "abc" {
		t.Errorf("got %v, %v", handle, err)
	}
}

func TestRidesOutAnOutage(t *testing.T) {
	server, client, pauses := patient(t)
	cutShort := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		io.WriteString(w, "{")
	}
	askToWait := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "7")
		Problem(503, "unavailable")(w, r)
	}
	answers := []http.HandlerFunc{HangUp, askToWait, cutShort}
	for _, status := range []int{408, 429, 502, 504, 520, 524} {
		answers = append(answers, Plain(status, "text/html", "down"))
	}
	server.On(getWeb, append(answers, OK(handleJSON))...)
	if _, err := client.getHandle(t.Context(), "web"); err != nil {
		t.Fatal(err)
	}
	if len(*pauses) != len(answers) || (*pauses)[1] < 7*time.Second || slices.Max((*pauses)[2:]) > longestPause {
		t.Errorf("the pauses were %v", *pauses)
	}
}

func TestGivesUpAndLeavesTheQueryOut(t *testing.T) {
	server := Start(t)
	server.On("POST /v1/userdata/check", HangUp)
	client, _ := connect(t, Options{URL: server.URL, RetryFor: time.Millisecond})
	client.sleep = sleep
	_, err := client.CheckUserdata(t.Context(), Userdata{Parameters: url.Values{"proxy": {"http://me:hunter2@proxy"}}})
	expectError(t, err, "retry_seconds")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error holds the password: %v", err)
	}
}

func TestFinalAnswers(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", 307) }
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		says   string
		lost   bool
	}{
		"a lost handle":       {Problem(404, HandleNotFound), "Why. What to do.", true},
		"a wrong path":        {Problem(404, "not_found"), "Check the provider's url", false},
		"a proxy's 404":       {Plain(404, "text/html", "Not Found"), "HTTP 404, and is not waitcond's", false},
		"another API's 404":   {Plain(404, "application/json", `{"code":"handle_not_found"}`), "is not waitcond's", false},
		"a login page":        {Plain(200, "text/html", "<html>"), "HTTP 200, and is not waitcond's", false},
		"another API's 200":   {OK(`{"id":"1"}`), "is not waitcond's", false},
		"a redirect":          {redirect, "Redirects are not followed", false},
		"a wrong key":         {Problem(401, "unauthorized"), "WAITCOND_API_KEY", false},
		"a fault of its own":  {Problem(500, "internal_error"), "Why.", false},
		"terminal characters": {Plain(400, "application/problem+json", `{"code":"x","detail":"\u001b[2Ja\u0007"}`), `a\u0007`, false},
	} {
		t.Run(name, func(t *testing.T) {
			server, client, _ := patient(t)
			server.On(getWeb, c.answer)
			_, err := client.getHandle(t.Context(), "web")
			expectError(t, err, c.says)
			if IsHandleNotFound(err) != c.lost {
				t.Errorf("IsLost is %v", !c.lost)
			}
			server.Expect(getWeb)
		})
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(OK(handleJSON))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	private := x509.NewCertPool()
	private.AddCert(server.Certificate())

	for says, options := range map[string]Options{
		"":                   {URL: server.URL, Roots: private},
		"ca_file":            {URL: server.URL, Roots: x509.NewCertPool()},
		"not localhost":      {URL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), Roots: private},
		"does not speak TLS": {URL: strings.Replace(Start(t).URL, "http:", "https:", 1)},
	} {
		options.RetryFor = time.Hour
		client, pauses := connect(t, options)
		_, err := client.getHandle(t.Context(), "web")
		if says != "" {
			expectError(t, err, says)
		} else if err != nil {
			t.Errorf("a private authority is not trusted: %v", err)
		}
		if len(*pauses) > 0 {
			t.Errorf("%v was tried again", err)
		}
	}
}

func TestCancelEndsAHeldRequestAndAPause(t *testing.T) {
	server, client, _ := patient(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.On(waitWeb, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := client.Wait(ctx, "web", 1, false, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the wait gives %v", err)
	}
	if err := sleep(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("the pause gives %v", err)
	}
}

func TestWaitFollowsTheCursor(t *testing.T) {
	server, client, _ := patient(t)
	server.On(waitWeb,
		OK(`{"verdict":"pending","reason":"0 of 2","cursor":"a"}`),
		OK(`{"verdict":"pending","reason":"0 of 2","cursor":"b"}`),
		Problem(503, "unavailable"),
		OK(`{"verdict":"pending","reason":"1 of 2","cursor":"c"}`),
		OK(`{"verdict":"succeeded","cursor":"d","data":{"a":"say \"hi\"","b":{"n":12345678901234567890},"c":null}}`))
	var reasons []string
	verdict, err := client.Wait(t.Context(), "web", 2, true, func(reason string) { reasons = append(reasons, reason) })
	if err != nil {
		t.Fatal(err)
	}
	const each = waitWeb + ` {"start":true,"data":true,"count":2,`
	server.Expect(each+`"timeout":0}`, each+`"cursor":"a","timeout":25}`, each+`"cursor":"b","timeout":25}`,
		each+`"cursor":"b","timeout":0}`, each+`"cursor":"c","timeout":25}`)
	if !slices.Equal(reasons, []string{"0 of 2", "1 of 2"}) {
		t.Errorf("the progress was %q", reasons)
	}
	if got := verdict.Data.Texts(); !maps.Equal(got, map[string]string{"a": `say "hi"`, "b": `{"n":12345678901234567890}`, "c": "null"}) {
		t.Errorf("the data is %q", got)
	}
}

func TestFinderIgnoresCaseOnlyWithExpect(t *testing.T) {
	data := Data{"Web": []byte(`"x"`)}
	if _, found := data.Finder(&Handle{})("web"); found {
		t.Error("without expect, web and Web are two machines")
	}
	if value, _ := data.Finder(&Handle{Settings: Settings{Expect: []string{"Web"}}})("web"); value != "x" {
		t.Errorf("with expect, web gives %q", value)
	}
}

func TestReadSuccessesReadsEveryPage(t *testing.T) {
	server, client, _ := patient(t)
	const list = "GET /v1/handles/web/signals"
	server.On(list, OK(`{"items":[{"id":"a","data":"1"}],"next":"n"}`), OK(`{"items":[{"id":"b","data":2}],"next":null}`))
	data, err := client.ReadSuccesses(t.Context(), "web")
	if err != nil || !maps.Equal(data.Texts(), map[string]string{"a": "1", "b": "2"}) {
		t.Errorf("got %q, %v", data, err)
	}
	server.Expect(list+"?limit=1000&status=SUCCESS", list+"?cursor=n&limit=1000&status=SUCCESS")
}

func TestCreateHandleTakesOnlyItsOwn(t *testing.T) {
	type answers = []http.HandlerFunc
	missing, taken := Problem(404, HandleNotFound), Problem(409, NameTaken)
	const own = `{"id":"abc","generation":1,"count":1,"timeout":600}`
	for name, c := range map[string]struct {
		gets, posts answers
		created     bool
	}{
		"a free name":                    {answers{missing}, answers{OK(own)}, true},
		"its answer was lost":            {answers{missing, OK(own)}, answers{HangUp, taken}, true},
		"a name in use":                  {answers{OK(own)}, nil, false},
		"another was quicker":            {answers{missing, OK(own)}, answers{taken}, false},
		"another was, during the outage": {answers{missing, OK(strings.Replace(own, "600", "60", 1))}, answers{HangUp, taken}, false},
	} {
		t.Run(name, func(t *testing.T) {
			server, client, _ := patient(t)
			server.On(getWeb, c.gets...)
			server.On("POST /v1/handles", c.posts...)
			timeout := Duration(600)
			handle, err := client.CreateHandle(t.Context(), "web", Settings{Timeout: &timeout})
			if c.created && (err != nil || handle.ID != "abc") || !c.created && !HasCode(err, NameTaken) {
				t.Errorf("got %v, %v", handle, err)
			}
		})
	}
}
