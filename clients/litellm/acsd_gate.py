"""Refuses the requests that LiteLLM would carry past its guardrail, where acsd cannot see them.

Each list names what may pass, because LiteLLM takes hundreds of options and every release adds some.
"""

from collections.abc import Collection, Iterator
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

# The routes, and for each role the blocks other than text that reach the guardrail. Any other block is dropped
# from the copy that it is shown. On some other routes LiteLLM runs no guardrail at all.
_ROUTES = {
    "acompletion": {"user": {"image_url", "file", "input_audio"}},  # /v1/chat/completions
    "anthropic_messages": {  # /v1/messages
        "user": {"image", "tool_result"},
        "assistant": {"tool_use", "thinking", "redacted_thinking"},
    },
}

# Among the rest are extra_body and fallbacks, which replace the messages after the check.
_MEMBERS = {
    *("model", "messages", "system", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stream"),
    *("max_tokens", "max_completion_tokens", "n", "stop", "stop_sequences", "reasoning_effort", "thinking"),
    *("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty", "service_tier"),
    *("user", "metadata", "litellm_metadata", "litellm_trace_id"),
}

# The caller runs these. LiteLLM or the provider would run any other kind, with no pre_tool_call.
_TOOLS = {None, "function", "custom"}


def _blocks(holder: dict[str, Any]) -> list[dict[str, Any]]:
    content = holder.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _refused_options(body: dict[str, Any]) -> Iterator[str]:
    yield from (f"the option {name}" for name in sorted(body.keys() - _MEMBERS))
    if body.get("stream"):
        yield "a stream, whose chunks are sent before they are checked,"
    if "," in body.get("model", ""):
        yield "a list of models, whose responses are not checked,"
    if any(tool.get("type") not in _TOOLS for tool in body.get("tools") or []):
        yield "a tool that the caller does not run"


def _is_shown(block: dict[str, Any], kinds: Collection[str]) -> bool:
    if block.get("type") == "tool_result":
        within = [inner.get("type") for inner in _blocks(block)]
        if within != ["image"] and any(kind != "text" for kind in within):
            return False
    return block.get("type") in ("text", *kinds)


def _refused_content(messages: list[dict[str, Any]], kinds: dict[str, set[str]]) -> Iterator[str]:
    if not any(isinstance(block.get("text"), str) for message in messages for block in _blocks(message)):
        yield "a conversation without text, about which LiteLLM does not ask,"
    for message in messages:
        if not all(_is_shown(block, kinds.get(message["role"], ())) for block in _blocks(message)):
            yield "a kind of content that the guardrail is not shown"


def _refused_metadata(metadata: dict[str, Any], key: Any) -> Iterator[str]:
    # LiteLLM's own record of the guardrails to skip is a set, which no JSON from a caller can be.
    skipped = metadata.get("_pipeline_managed_guardrails", set())
    if metadata.get("disable_global_guardrail") or not isinstance(skipped, set):
        yield "metadata that turns the guardrail off"
    identity = {"user_api_key_team_id": key.team_id, "user_api_key_user_id": key.user_id}
    if any(metadata.get(name, real) != real for name, real in identity.items()):
        yield "metadata that names another team or user"


def _refused(data: dict[str, Any], key: Any, call_type: str) -> Iterator[str]:
    if call_type not in _ROUTES:
        yield "this route, which the guardrail is not known to cover,"
    body = data["proxy_server_request"]["body"]  # as the caller sent it
    yield from _refused_options(body)
    yield from _refused_content(body.get("messages") or [], _ROUTES[call_type])
    for name in "metadata", "litellm_metadata":
        yield from _refused_metadata(data.get(name) or {}, key)


class Gate(CustomLogger):  # type: ignore[misc]
    async def async_pre_call_hook(self, user_api_key_dict: Any, data: dict[str, Any], call_type: str, **_: Any) -> None:
        if what := next(_refused(data, user_api_key_dict, call_type), None):
            raise HTTPException(400, f"{what} is refused by acsd_gate.py")


gate = Gate()
