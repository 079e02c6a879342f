"""Requests about one handle. Each is safe to repeat, so each rides out a restart of the server."""

from __future__ import annotations

import json
import re
import ssl
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any, Callable, Dict, Iterator
from urllib.error import HTTPError
from urllib.parse import quote, urlencode

from ansible.module_utils.basic import AnsibleModule, env_fallback
from ansible.module_utils.urls import ConnectionError as AnsibleConnectionError
from ansible.module_utils.urls import open_url

Json = Dict[str, Any]

CREDENTIALS = ("token", "endpoint", "signal_url", "curl_cli")

PAGE_ITEMS = 1000
REQUEST_LIMIT_SECONDS = 60
RETRY_PAUSE_SECONDS = 1
# 520 to 524 are what a CDN says of an origin that is down.
TRANSIENT_STATUSES = (408, 429, 502, 503, 504, *range(520, 525))
CONNECTION_CLOSED = (ssl.SSLEOFError, ssl.SSLZeroReturnError)

API_OPTIONS: Json = {
    "name": {"type": "str", "required": True},
    "url": {"type": "str", "required": True, "fallback": (env_fallback, ["WAITCOND_URL"])},
    "api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["WAITCOND_API_KEY"])},
    "api_key_file": {"type": "path", "no_log": False, "fallback": (env_fallback, ["WAITCOND_API_KEY_FILE"])},
    "ca_path": {"type": "path"},
    "retry_seconds": {"type": "int", "default": 300},
}


class WaitcondError(Exception):
    """Fails the task. `code` and `cause` are the server's, when it was the server that refused."""

    def __init__(
        self, message: str, code: str | None = None, *, cause: str | None = None, transient: bool = False
    ) -> None:
        super().__init__(message)
        self.code = code
        self.cause = cause
        self.transient = transient


def quote_segment(text: str) -> str:
    """A name or id as one part of a path."""
    # Proxies fold these away however they are escaped, so forgetting the id ".." could delete its handle.
    if text.strip() in ("", ".", ".."):
        raise WaitcondError(f'A name or id cannot be "{text}".')
    return quote(text.strip(), safe="")


def with_query(path: str, query: Json) -> str:
    """A list repeats its parameter, and None leaves it out."""
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def read_key(params: Json) -> str:
    key, path = params["api_key"], params["api_key_file"]
    if key and path:
        raise WaitcondError("Give api_key or api_key_file, not both. Each may also come from the environment.")
    try:
        text: str = Path(path).read_text("utf-8-sig").strip() if path else (key or "").strip()
    except (OSError, UnicodeError) as error:
        raise WaitcondError(f"api_key_file cannot be read as text: {error}") from error
    if not text:
        raise WaitcondError("Give a write key as api_key or api_key_file, or in WAITCOND_API_KEY.")
    # Python's own complaint about a bad header would quote it.
    if not re.fullmatch(r"[ -~]+", text):
        raise WaitcondError("The API key holds a line break or a character outside ASCII.")
    return text


def read_refusal(error: HTTPError) -> WaitcondError:
    transient = error.code in TRANSIENT_STATUSES
    try:
        problem = json.load(error)
        message = f"{problem['code']}: {problem['detail']} {problem['hint']}"
    except (ValueError, KeyError, TypeError, OSError, HTTPException):
        return WaitcondError(f"The answer was HTTP {error.code}, which is not waitcond's.", transient=transient)
    return WaitcondError(message, problem["code"], cause=problem.get("cause"), transient=transient)


class HandleApi:
    def __init__(self, params: Json) -> None:
        url = params["url"].strip().rstrip("/")
        if not re.match(r"https?://[^/]", url, re.IGNORECASE):
            raise WaitcondError("url must begin with http:// or https://.")
        self._name: str = params["name"]
        self._api_url = f"{url}/v1"
        self._path = f"/handles/{quote_segment(self._name)}"
        self._key = read_key(params)
        self._ca_path: str | None = params["ca_path"]
        self._retry_seconds: int = params["retry_seconds"]

    def call(self, method: str, below: str = "", body: Json | bytes | None = None) -> Json:
        return self.call_server(method, self._path + below, body)

    def list_all(self, below: str, query: Json) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.call("GET", with_query(below, {**query, "limit": PAGE_ITEMS, "cursor": cursor}))
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def find(self) -> Json | None:
        try:
            return self.call("GET")
        except WaitcondError as error:
            if error.code == "handle_not_found":
                return None
            raise

    def create(self, settings: Json) -> None:
        """Does nothing if the name is taken, as it is after an attempt whose answer was lost."""
        try:
            self.call_server("POST", "/handles", {**settings, "name": self._name})
        except WaitcondError as error:
            if error.code != "name_taken":
                raise

    def call_server(self, method: str, path: str, body: Json | bytes | None = None) -> Json:
        end: float | None = None
        while True:
            try:
                return self._call_once(method, self._api_url + path, body)
            except WaitcondError as error:
                if end is None:
                    end = time.monotonic() + self._retry_seconds
                if not error.transient or time.monotonic() >= end:
                    raise
            time.sleep(RETRY_PAUSE_SECONDS)

    def _call_once(self, method: str, url: str, body: Json | bytes | None) -> Json:
        content_type = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        try:
            with open_url(
                url,
                method=method,
                data=json.dumps(body) if isinstance(body, dict) else body,
                headers={"Authorization": f"Bearer {self._key}", "Content-Type": content_type},
                timeout=REQUEST_LIMIT_SECONDS,
                ca_path=self._ca_path,
                http_agent="waitcond-ansible",
                # A redirect would turn a POST into a GET, and a .netrc entry would replace the key.
                follow_redirects="none",
                use_netrc=False,
            ) as response:
                text = response.read()
        except HTTPError as error:
            raise read_refusal(error) from error
        except (OSError, HTTPException, AnsibleConnectionError, ValueError) as error:
            cause = getattr(error, "reason", error)
            is_tls_mistake = isinstance(cause, ssl.SSLError) and not isinstance(cause, CONNECTION_CLOSED)
            transient = isinstance(cause, (OSError, HTTPException)) and not is_tls_mistake
            raise WaitcondError(f"Could not ask the server: {error}", transient=transient) from error
        try:
            answer: Json = json.loads(text)
        except ValueError as error:
            raise WaitcondError("The answer is not JSON, so it is not waitcond's.") from error
        return answer


def run_module(options: Json, work: Callable[[AnsibleModule, HandleApi], Json]) -> None:
    module = AnsibleModule(argument_spec={**API_OPTIONS, **options}, supports_check_mode=True)
    try:
        result = work(module, HandleApi(module.params))
    except WaitcondError as error:
        module.fail_json(msg=str(error), code=error.code)
    else:
        module.exit_json(**result)
