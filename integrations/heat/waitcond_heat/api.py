"""One request to waitcond about a handle. No error made here holds the key or a token.

http.client follows no redirect and uses no proxy, so the key goes to the configured server alone.
"""

from __future__ import annotations

import json
import ssl
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any

from .settings import Settings, WaitcondMisconfigured, read_settings
from .text import storable

SOCKET_TIMEOUT_SECONDS = 15


class WaitcondUnavailable(Exception):
    """Trying again may help. `maybe_done` says that the request may have taken effect all the same."""

    def __init__(self, cause: str, *, maybe_done: bool) -> None:
        super().__init__(f"waitcond is unavailable: {cause}")
        self.maybe_done = maybe_done


class WaitcondRefusal(Exception):
    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(storable(message))
        self.code = code


def _connection(settings: Settings) -> HTTPConnection:
    if settings.url.scheme == "http":
        return HTTPConnection(settings.url.netloc, timeout=SOCKET_TIMEOUT_SECONDS)
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise WaitcondMisconfigured(f"ca_file cannot be read: {error.strerror}") from None
    return HTTPSConnection(settings.url.netloc, timeout=SOCKET_TIMEOUT_SECONDS, context=context)


def _exchange(method: str, path: str, body: object) -> tuple[int, bytes]:
    settings = read_settings()
    headers = {
        "Authorization": f"Bearer {settings.api_key}",
        "Content-Type": "application/json",
        "User-Agent": "waitcond-heat",
    }
    connected = False
    try:
        with closing(_connection(settings)) as connection:
            connection.connect()
            connected = True
            connection.request(method, settings.url.path + path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read()
    except ssl.SSLCertVerificationError as error:
        raise WaitcondMisconfigured(f"the certificate at url is not trusted: {error.verify_message}") from None
    except (OSError, HTTPException) as error:
        raise WaitcondUnavailable(f"{type(error).__name__}: {error}", maybe_done=connected) from None


def _json_object(content: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(content)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def call(method: str, handle: str, below: str = "", body: object = None) -> dict[str, Any]:
    """The answer to METHOD /v1/handles/HANDLE/BELOW."""
    status, content = _exchange(method, f"/v1/handles/{handle}{below}", body)
    answer = _json_object(content)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
        turned_away = status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS)
        raise WaitcondUnavailable(f"HTTP {status}", maybe_done=not turned_away)
    if answer is not None and status == HTTPStatus.OK:
        return answer
    if answer is not None and answer.keys() >= {"code", "detail", "hint"}:
        raise WaitcondRefusal("waitcond answered {code}: {detail} {hint}".format_map(answer), answer["code"])
    raise WaitcondRefusal(f"The answer (HTTP {status}) is not waitcond's. Check url in [waitcond] of heat.conf.")
