"""Reads what an ASP.NET link or control would send, from the script that it calls."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

TARGET, ARGUMENT = "__EVENTTARGET", "__EVENTARGUMENT"
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
_VALUE = rf"\s*({_STRING}|\w+)\s*"
_DO_POST_BACK = re.compile(rf"__doPostBack\(\s*({_STRING})\s*,\s*({_STRING}|\d+)\s*\)")
_WITH_OPTIONS = re.compile(rf"WebForm_PostBackOptions\({','.join([_VALUE] * 7)}\)")
_DEFERRED = re.compile(rf"setTimeout\(\s*({_STRING})")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


class Postback(NamedTuple):
    fields: dict[str, list[str]]
    """Empty if the script leaves the sending to the button that calls it."""
    action: str = ""
    """Of a postback to another page."""


def postback_of(attributes: Mapping[str, str]) -> Postback | None:
    scripts = (
        unquote(attributes.get("href", "")),
        attributes.get("onclick", ""),
        attributes.get("onchange", ""),
    )
    for written in scripts:
        script = " ".join([*map(_unquoted, _DEFERRED.findall(written)), written])
        if call := _DO_POST_BACK.search(script):
            return Postback(_fields(*map(_unquoted, call.groups())))
        if call := _WITH_OPTIONS.search(script):
            target, argument, _, _, action, _, sends = map(_unquoted, call.groups())
            return Postback(_fields(target, argument) if sends == "true" else {}, action)
    return None


def _fields(target: str, argument: str) -> dict[str, list[str]]:
    return {TARGET: [target], ARGUMENT: [argument]}


def _unquoted(value: str) -> str:
    if value[0] not in "'\"":
        return "" if value in ("null", "undefined") else value
    return _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), value[1:-1])
