"""Refuses the requests that LiteLLM would carry past its guardrail, where acsd cannot see them."""

from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

# /v1/chat/completions and /v1/messages. LiteLLM runs no guardrail at all on some other routes.
_CHECKED_CALLS = {"acompletion", "anthropic_messages"}

_UNCHECKED = {
    "stream": "its chunks are sent before they are checked",
    "functions": "its calls are not shown to the guardrail; use tools",
    "disable_global_guardrail": "it turns the guardrail off",
}


def _objection(data: dict[str, Any], key: Any, call_type: str) -> str | None:
    if call_type not in _CHECKED_CALLS:
        return "this route is refused, because the guardrail is not known to cover it"
    for option, why in _UNCHECKED.items():
        if data.get(option):
            return f"{option} is refused, because {why}"
    identity = {"user_api_key_team_id": key.team_id, "user_api_key_user_id": key.user_id}
    for metadata in data.get("metadata") or {}, data.get("litellm_metadata") or {}:
        # LiteLLM's own record of the guardrails to skip is a set, which no JSON from a caller can be.
        skipped = metadata.get("_pipeline_managed_guardrails", set())
        if metadata.get("disable_global_guardrail") or not isinstance(skipped, set):
            return "metadata that turns the guardrail off is refused"
        if any(metadata.get(name, real) != real for name, real in identity.items()):
            return "metadata that names another team or user is refused"
    return None


class Gate(CustomLogger):  # type: ignore[misc]
    async def async_pre_call_hook(self, user_api_key_dict: Any, data: dict[str, Any], call_type: str, **_: Any) -> None:
        if objection := _objection(data, user_api_key_dict, call_type):
            raise HTTPException(400, objection)


gate = Gate()
