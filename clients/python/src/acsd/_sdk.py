"""A RuntimeClient for the official ACS SDK, which is imported only when it asks."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import Any

from ._guard import Blocked, Enforcement, Guard
from ._json import encode
from ._result import Result, denied
from ._snapshot import Request

_ALLOW = Result({"verdict": {"decision": "allow"}})


class RuntimeClient:
    """Puts acsd behind the official SDK: ``AgentControl(RuntimeClient(guard))``.

    :param langchain: set it on a client that serves only the SDK's LangChain tool adapter, which passes LangChain's
        whole tool call as the arguments. Elsewhere a model could forge that shape to hide its real arguments,
        so it is denied.
    """

    def __init__(self, guard: Guard, *, langchain: bool = False) -> None:
        self._guard, self._langchain = guard, langchain

    async def evaluate_intervention_point(self, request: Any) -> Any:
        checkpoint: Any = getattr(request.intervention_point, "value", request.intervention_point)
        unwrapped = _unwrap_langchain(checkpoint, request.snapshot)
        if unwrapped and not self._langchain:
            message = "the arguments are a LangChain tool call; see the langchain option"
            return _to_sdk(denied("request_invalid", message).envelope)
        snapshot, rewrap = unwrapped or (request.snapshot, lambda subject: subject)
        question = self._guard.request(checkpoint, **snapshot)
        if request.mode == "evaluate_only":
            result = await self._guard.client.adecide(dataclasses.replace(question, mode="evaluate_only"))
            return _to_sdk(result.envelope)
        return _to_sdk(await self._enforce(question, rewrap))

    async def _enforce(self, request: Request, rewrap: Callable[[Any], Any]) -> dict[str, Any]:
        after = request.checkpoint == "post_tool_call"
        if after and self._guard.before_only:
            return _ALLOW.envelope
        try:
            subject, result = await Enforcement(self._guard, blocking=False).settle(request)
        except Blocked as blocked:
            return (_ALLOW if after and blocked.result.unbound else blocked.result).envelope
        if result.decision == "escalate":
            return result.envelope | {"verdict": result.verdict | {"decision": "allow"}}
        if result.decision == "transform":
            # Given a policy input, the SDK splices the target in by itself, and misplaces it within tool arguments.
            return result.envelope | {"policy_input": None, "transformed_policy_target": rewrap(subject)}
        return result.envelope


def _to_sdk(envelope: dict[str, Any]) -> Any:
    import agent_control_specification as sdk

    policy_input, identity = envelope.get("policy_input"), envelope.get("enforced_identity")
    if envelope["verdict"]["decision"] == "escalate" and policy_input is not None:
        # The SDK binds an approval by hashing the policy input as Python spells it, where 1e-6 is 1e-06.
        spelled = json.dumps(policy_input, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        identity = "sha256:" + hashlib.sha256(spelled.encode()).hexdigest()
    return sdk.InterventionPointResult(
        verdict=sdk.Verdict.from_mapping(envelope["verdict"]),
        transformed_policy_target=envelope.get("transformed_policy_target"),
        transformed_policy_target_applied="transformed_policy_target" in envelope,
        policy_input=policy_input,
        input_identity=envelope.get("input_identity"),
        enforced_identity=identity,
    )


def _unwrap_langchain(checkpoint: str, snapshot: Any) -> tuple[dict[str, Any], Callable[[Any], Any]] | None:
    """Take the arguments out of a LangChain ToolCall and the content out of its ToolMessage, if there are such."""
    match snapshot:
        case {"tool_call": {"name": name, "args": {"type": "tool_call"} as inner}}:
            call = {"name": name, "args": inner.get("args")} | ({"id": inner["id"]} if inner.get("id") else {})
            plain, message = {**snapshot, "tool_call": call}, snapshot.get("tool_result")
        case _:
            return None
    if checkpoint == "pre_tool_call":
        return plain, lambda args: {**inner, "args": args}
    if not hasattr(message, "tool_call_id"):
        return plain, lambda result: result

    def rewrap(checked: Any) -> Any:
        return message.model_copy(update={"content": checked if isinstance(checked, str | list) else encode(checked)})

    return plain | {"tool_result": message.content}, rewrap
