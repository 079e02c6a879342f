"""The [waitcond] section of heat.conf. No template has a say in where the key is sent."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from oslo_config import cfg

cfg.CONF.register_opts(
    [
        cfg.StrOpt("url", help="Where heat-engine reaches waitcond."),
        cfg.StrOpt("api_key", secret=True, help="A waitcond API key with the write role."),
        cfg.StrOpt("api_key_file", help="A file that holds the key, in place of api_key."),
        cfg.StrOpt("ca_file", help="The certificates to trust for an https URL, in place of the system's."),
        cfg.IntOpt("outage_seconds", default=600, min=0, help="How long a resource waits for waitcond to come back."),
        cfg.StrOpt("keep_failed", default="7d", help="How long a handle that ended badly outlives its resource."),
        cfg.StrOpt("lost_after", help="Time out when a machine has stopped beating for this long, such as 2m."),
        cfg.StrOpt("idle_timeout", help="Time out after this long between signals."),
        cfg.BoolOpt("fail_on_malformed", help="Fail at once when a signal cannot be read."),
        cfg.BoolOpt("strict", help="Refuse a signal that is not spelled exactly."),
    ],
    group="waitcond",
)

HANDLE_DEFAULTS = ("lost_after", "idle_timeout", "fail_on_malformed", "strict")


class WaitcondMisconfigured(Exception):
    def __init__(self, fault: str) -> None:
        super().__init__(f"In the [waitcond] section of heat.conf, {fault}.")


class Settings(NamedTuple):
    url: SplitResult
    api_key: str
    ca_file: str | None
    outage_seconds: int
    keep_failed: str
    handle_defaults: dict[str, object]

    def __repr__(self) -> str:
        return f"Settings({self.url.geturl()})"


def _read_url(text: str) -> SplitResult:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d+)?(/[^\s?#]*)?", text, re.IGNORECASE):
        raise WaitcondMisconfigured("url must be set to an http or https URL with no user, query or fragment")
    return urlsplit(text.rstrip("/"))


def _read_key(given: str | None, path: str | None) -> str:
    if bool(given) == bool(path):
        raise WaitcondMisconfigured("exactly one of api_key and api_key_file must be set")
    try:
        key = (Path(path).read_text("utf-8-sig", "replace") if path else given or "").strip()
    except OSError as error:
        raise WaitcondMisconfigured(f"api_key_file cannot be read: {error.strerror}") from None
    # http.client would refuse such a header too, but it quotes the value in its error.
    if not re.fullmatch(r"[ -~]+", key):
        raise WaitcondMisconfigured("the API key must be one line of ASCII")
    return key


def read_settings() -> Settings:
    """Read for each request, so that a new key in api_key_file needs no restart."""
    section = cfg.CONF.waitcond
    return Settings(
        url=_read_url(section.url or ""),
        api_key=_read_key(section.api_key, section.api_key_file),
        ca_file=section.ca_file or None,
        outage_seconds=section.outage_seconds,
        keep_failed=section.keep_failed or "7d",
        handle_defaults={name: None if section[name] == "" else section[name] for name in HANDLE_DEFAULTS},
    )
