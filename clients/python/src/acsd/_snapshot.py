"""Requests, in the snapshot shapes of the official ACS SDKs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Checkpoint = Literal[
    "agent_startup",
    "input",
    "pre_model_call",
    "post_model_call",
    "pre_tool_call",
    "post_tool_call",
    "output",
    "agent_shutdown",
]

# Where each snapshot holds its subject: the one value that the host is about to use, and a transform may change.
SUBJECTS: dict[Checkpoint, tuple[str, ...]] = {
    "agent_startup": ("agent",),
    "input": ("input",),
    "pre_model_call": ("model_request",),
    "post_model_call": ("model_response",),
    "pre_tool_call": ("tool_call", "args"),
    "post_tool_call": ("tool_result",),
    "output": ("output",),
    "agent_shutdown": ("summary",),
}


@dataclass(frozen=True)
class Request:
    """Asks for one verdict. ``Guard.request`` builds one in the standard shape."""

    checkpoint: Checkpoint
    snapshot: Mapping[str, Any]
    mode: Literal["enforce", "evaluate_only"] = "enforce"
    annotations: Mapping[str, Any] | None = None
    """The outputs of the annotators that the host runs, by name."""


def subject_of(request: Request) -> Any:
    subject: Any = request.snapshot
    for key in SUBJECTS[request.checkpoint]:
        subject = subject.get(key) if isinstance(subject, Mapping) else None
    return subject
