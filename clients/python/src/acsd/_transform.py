"""Putting a transformed policy target in its place."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ._json import decode, encode, same
from ._result import Result
from ._snapshot import SUBJECTS, Request, subject_of

_OUTSIDE = "the transform changes a part of the snapshot that the host cannot change"
_NO_PLACE = "the transform does not say where it belongs"

_STEP = r'\.([^.\[\]]+)|\[([0-9]+)\]|\[("(?:[^"\\]|\\.)*")\]'


def apply_transform(request: Request, result: Result) -> Any:
    """Return the request's subject as a transform leaves it.

    The manifest's policy target may be the subject, lie within it, or hold it. A transform
    that changes anything else, such as the name of the tool, raises ValueError.
    """
    match result.envelope:
        case {
            "policy_input": {"policy_target": {"path": str(text), "value": before}},
            "transformed_policy_target": after,
        }:
            path, at = _parse_path(text), SUBJECTS[request.checkpoint]
        case _:
            raise ValueError(_NO_PLACE)
    if path[: len(at)] != at[: len(path)]:
        raise ValueError(_OUTSIDE)
    if len(path) <= len(at):
        return _extract(at[len(path) :], before, after)
    return _replace(path[len(at) :], decode(encode(subject_of(request))), after)


def _parse_path(text: str) -> tuple[str | int, ...]:
    """Read a policy target such as ``$.tool_call.args["a.b"][0]`` (specification section 3.1)."""
    if not re.fullmatch(rf"\$(?:snap)?(?:{_STEP})*", text):
        raise ValueError(_NO_PLACE)
    return tuple(name or (int(index) if index else json.loads(key)) for name, index, key in re.findall(_STEP, text))


def _replace(path: Sequence[str | int], parent: Any, value: Any) -> Any:
    """It never adds a key or an element."""
    match path, parent:
        case [], _:
            return value
        case [str(key), *rest], dict() if key in parent:
            return parent | {key: _replace(rest, parent[key], value)}
        case [int(i), *rest], list() if i < len(parent):
            return [*parent[:i], _replace(rest, parent[i], value), *parent[i + 1 :]]
    raise ValueError(_NO_PLACE)


def _extract(path: Sequence[str], before: Any, after: Any) -> Any:
    """Return the value at the path in ``after``, provided that nothing beside it differs from ``before``."""
    for key in path:
        both = all(isinstance(side, dict) and key in side for side in (before, after))
        if not both or not same(before | {key: None}, after | {key: None}):
            raise ValueError(_OUTSIDE)
        before, after = before[key], after[key]
    return after
