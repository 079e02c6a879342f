"""Requests to waitcond. No error made here holds the key or a token.

http.client follows no redirect and uses no proxy, so the key goes to the configured server alone.
"""

from __future__ import annotations

import json
import ssl
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, Dict, Iterator, NamedTuple
from urllib.parse import quote, urlencode

from .settings import Settings, WaitcondMisconfigured, read_settings
from .text import escape_for_database

Json = Dict[str, Any]

SOCKET_TIMEOUT_SECONDS = 15
# 520 to 524 are what a CDN says of a server that is down.
TRANSIENT_STATUSES = (408, 429, 502, 503, 504, *range(520, 525))
# A server that is restarting closes a handshake in one of these ways. Any other TLS error is a wrong setting.
CONNECTION_CLOSED = (ssl.SSLEOFError, ssl.SSLZeroReturnError)


class WaitcondUnavailable(Exception):
    """Trying again may help. `maybe_done` says that the request may have taken effect all the same."""

    def __init__(self, cause: str, *, maybe_done: bool) -> None:
        super().__init__(f"waitcond is unavailable: {cause}")
        self.maybe_done = maybe_done


class WaitcondRefusal(Exception):
    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(escape_for_database(message))
        self.code = code


WAITCOND_ERRORS = (WaitcondMisconfigured, WaitcondRefusal, WaitcondUnavailable)


def _make_connection(settings: Settings) -> HTTPConnection:
    if settings.url.scheme == "http":
        return HTTPConnection(settings.url.netloc, timeout=SOCKET_TIMEOUT_SECONDS)
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise WaitcondMisconfigured(f"ca_file cannot be read: {error.strerror}") from None
    return HTTPSConnection(settings.url.netloc, timeout=SOCKET_TIMEOUT_SECONDS, context=context)


def _exchange(method: str, path: str, body: object) -> tuple[int, bytes]:
    """Bytes are sent as they are, and any other body as JSON."""
    settings = read_settings()
    content = body if body is None or isinstance(body, bytes) else json.dumps(body)
    headers = {
        "Authorization": f"Bearer {settings.api_key}",
        "Content-Type": "text/plain" if isinstance(body, bytes) else "application/json",
        "User-Agent": "waitcond-heat",
    }
    connected = False
    try:
        with closing(_make_connection(settings)) as connection:
            connection.connect()
            connected = True
            connection.request(method, settings.url.path + path, content, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except ssl.SSLCertVerificationError as error:
        raise WaitcondMisconfigured(f"the certificate at url is not trusted: {error.verify_message}") from None
    except (OSError, HTTPException) as error:
        if isinstance(error, ssl.SSLError) and not connected and not isinstance(error, CONNECTION_CLOSED):
            raise WaitcondMisconfigured(f"no TLS connection can be made to url: {error.reason}") from None
        raise WaitcondUnavailable(f"{type(error).__name__}: {error}", maybe_done=connected) from None


def _parse_object(content: bytes) -> Json | None:
    try:
        value = json.loads(content)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def call(method: str, path: str, body: object = None, **query: object) -> Json:
    """The answer to METHOD /v1/PATH. A parameter that is None is left out."""
    given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    status, content = _exchange(method, f"/v1/{path}{'?' if given else ''}{given}", body)
    answer = _parse_object(content)
    if status in TRANSIENT_STATUSES:
        turned_away = status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS)
        raise WaitcondUnavailable(f"HTTP {status}", maybe_done=not turned_away)
    if answer is not None and status == HTTPStatus.OK:
        return answer
    if answer is not None and answer.keys() >= {"code", "detail", "hint"}:
        raise WaitcondRefusal("waitcond answered {code}: {detail} {hint}".format_map(answer), answer["code"])
    raise WaitcondRefusal(f"The answer (HTTP {status}) is not waitcond's. Check url in [waitcond] of heat.conf.")


def quote_segment(text: str) -> str:
    """A name or an id as one part of a path. The space keeps proxies from folding . and .. away, and is trimmed."""
    return quote(f"{text} " if text in (".", "..") else text, safe="")


def find_project(tenant_id: str) -> str | None:
    """The waitcond project for a Keystone project's handles, or None if the key reaches only its own."""
    key = call("GET", "whoami")
    return f"{key['project']}.{tenant_id}" if key["subprojects"] or key["role"] == "admin" else None


class RemoteHandle(NamedTuple):
    """A handle on waitcond. With no project, it is in the key's own."""

    name: str
    project: str | None

    def call(self, method: str, below: str = "", body: object = None, **query: object) -> Json:
        return call(method, f"handles/{quote_segment(self.name)}{below}", body, project=self.project, **query)

    def find(self) -> Json | None:
        try:
            return self.call("GET")
        except WaitcondRefusal as refusal:
            if refusal.code != "handle_not_found":
                raise
            return None

    def list_signals(self, **query: Any) -> Iterator[Json]:
        cursor = ""
        while cursor is not None:
            page = self.call("GET", "/signals", limit=1000, cursor=cursor, **query)
            yield from page["items"]
            cursor = page["next"]

    def forget(self, machine: str) -> bool:
        """The token stays, since it is in the machine's userdata."""
        return bool(self.call("DELETE", f"/signals/{quote_segment(machine)}", keep_token="true")["forgotten"])

    def describe_loss(self) -> str:
        return (
            f"waitcond no longer has the handle {self.name}. "
            "For a new one, mark the handle's resource unhealthy and update the stack."
        )
