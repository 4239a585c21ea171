"""JSON as the policy sees it."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID


def _plain(value: Any) -> Any:
    """Convert what frameworks make of a tool's JSON. Anything else could hide its content from the policy."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | PurePath | UUID):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_plain).encode


def decode(text: str | bytes) -> Any:
    """Return None for text that is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def same(a: Any, b: Any) -> bool:
    """Compare as JSON, where True is not 1."""
    return json.dumps(decode(encode(a)), sort_keys=True) == json.dumps(decode(encode(b)), sort_keys=True)
