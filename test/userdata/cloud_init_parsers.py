"""Gives each text of the JSON list on standard input to one of cloud-init's own parsers, and prints the results.

Only the library is used, and no text may be an #include, which it would fetch.
"""

import json
import sys
from types import SimpleNamespace

import yaml
from cloudinit import user_data


def load(text: str) -> object:
    try:
        loaded = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        return "broken"
    return loaded if loaded is None or isinstance(loaded, dict) else "broken"


def split(text: str) -> object:
    paths = SimpleNamespace(get_ipath_cur=lambda _: "/nonexistent", get_cpath=lambda _: "/nonexistent")
    parts = user_data.UserDataProcessor(paths).process(text).get_payload()
    return [
        {
            "type": part.get_content_type(),
            "name": part.get_filename(),
            "merge": part["Merge-Type"],
            "content": part.get_payload(decode=True).decode(errors="replace"),
        }
        for part in parts
    ]


parse = {"load": load, "split": split}[sys.argv[1]]
json.dump([parse(text) for text in json.load(sys.stdin)], sys.stdout, default=repr, skipkeys=True)
