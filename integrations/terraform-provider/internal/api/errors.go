package api

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"terraform-provider-waitcond/internal/text"
)

// The codes of the problems that callers tell apart.
const (
	HandleNotFound = "handle_not_found"
	InvalidRequest = "invalid_request"
	NameTaken      = "name_taken"
)

// An Error is a request that failed. Its text is whole sentences, safe to show, and holds no key, query or body.
type Error struct {
	// Code is empty unless waitcond itself answered with a problem.
	Code   string
	Detail string
	Hint   string
	// Fields are the API's names of the parameters whose values were refused.
	Fields []string

	transient  bool
	retryAfter time.Duration
	triedFor   time.Duration
}

func (e *Error) Error() string {
	message := strings.TrimSpace(e.Detail + " " + e.Hint)
	if e.triedFor > 0 {
		message += fmt.Sprintf(" It was tried again for %s, which retry_seconds sets.", text.FormatDuration(e.triedFor.Seconds()))
	}
	return text.Printable(message)
}

// HasCode tells whether waitcond answered with this problem.
func HasCode(err error, code string) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == code
}

// IsHandleNotFound tells whether waitcond says that there is no such handle. A 404 from anything else does not say so.
func IsHandleNotFound(err error) bool { return HasCode(err, HandleNotFound) }

func newConnectionError(server string, err error) *Error {
	// The wrapper quotes the URL, whose query can hold a proxy's password.
	var wrapper *url.Error
	if errors.As(err, &wrapper) {
		err = wrapper.Err
	}
	failure := &Error{Detail: fmt.Sprintf("Could not ask the server at %s: %s.", server, err)}
	var operation *net.OpError
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		failure.Hint = "If its certificate is from a private authority, name that in ca_file."
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		failure.Hint = "It does not speak TLS there. Check the URL's scheme and port."
	case errors.As(err, new(*tls.CertificateVerificationError)):
	case errors.As(err, &operation) && operation.Op == "remote error": // The server has refused the handshake.
	default:
		failure.transient = true
	}
	return failure
}

func newResponseError(server string, response *http.Response, body []byte) *Error {
	status := response.StatusCode
	failure := &Error{transient: isTransient(status)}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	}

	var problem struct {
		Code, Detail, Hint string
		Fields             []string
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if mediaType == "application/problem+json" && json.Unmarshal(body, &problem) == nil && problem.Code != "" {
		failure.Code, failure.Detail, failure.Hint, failure.Fields = problem.Code, problem.Detail, problem.Hint, problem.Fields
		switch problem.Code {
		case "unauthorized":
			failure.Hint = "Check the provider's api_key or api_key_file, or WAITCOND_API_KEY or WAITCOND_API_KEY_FILE."
		case "not_found":
			failure.Hint = "Check the provider's url, and that the server is not older than the provider."
		}
		return failure
	}

	failure.Detail = fmt.Sprintf("The answer from %s was HTTP %d, and is not waitcond's.", server, status)
	if status >= 300 && status < 400 {
		failure.Hint = "Redirects are not followed, so give the provider the server's own URL."
	} else if !failure.transient {
		failure.Hint = "Check the provider's url, and any proxy on the way."
	}
	return failure
}

// 52x is what a CDN says of an origin that is down.
func isTransient(status int) bool {
	return status == 408 || status == 429 || (status >= 502 && status <= 504) || (status >= 520 && status <= 524)
}
