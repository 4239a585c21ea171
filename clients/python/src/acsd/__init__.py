"""Ask acsd what an AI agent may do, and enforce the answer."""

from ._client import Client
from ._guard import Approval, Blocked, Grant, Guard
from ._result import Decision, Result
from ._sdk import RuntimeClient
from ._snapshot import Checkpoint, Request

__all__ = [
    "Approval",
    "Blocked",
    "Checkpoint",
    "Client",
    "Decision",
    "Grant",
    "Guard",
    "Request",
    "Result",
    "RuntimeClient",
]
