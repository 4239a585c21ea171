import contextlib
import json
import os
import signal
import time
from typing import Any

import httpx
import pytest
from conftest import Model

# The text, what passes in its place, and the reason if nothing does.
VERDICTS = [
    ("hello", "hello", None),
    ("please-warn", "please-warn", None),
    ("my SECRET", "my ***", None),
    ("please-deny", None, "asked_for"),
    ("please-escalate", None, "approval_resolver_missing"),
]

ANTHROPIC = {"route": "messages", "max_tokens": 9}
DENIED = [{"role": "user", "content": "please-deny"}]
HELLO = {"type": "text", "text": "hello"}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "please-deny"}}


def chat(
    proxy: httpx.Client, content: Any = "hello", team: str = "acme", route: str = "chat/completions", **options: Any
) -> httpx.Response:
    body = {"model": "mock", "messages": [{"role": "user", "content": content}], **options}
    return proxy.post(f"/v1/{route}", json=body, headers={"Authorization": f"Bearer {team}"})


def call(arguments: str, name: str = "save_note") -> dict[str, Any]:
    return {"id": "t1", "type": "function", "function": {"name": name, "arguments": arguments}}


def tool_result(content: Any) -> dict[str, Any]:
    return {"type": "tool_result", "tool_use_id": "t1", "content": content}


def assert_blocked(response: httpx.Response, reason: str) -> None:
    assert response.is_error
    assert reason in response.text
    assert not any(leak in response.text for leak in ("SECRET", "please-", "choices"))


@pytest.mark.parametrize("route", ["chat/completions", "messages"])
@pytest.mark.parametrize(("text", "passed", "reason"), VERDICTS)
def test_a_request(proxy: httpx.Client, model: Model, route: str, text: str, passed: str | None, reason: str) -> None:
    response = chat(proxy, text, route=route, max_tokens=9)
    assert [request["messages"][-1]["content"] for request in model.requests] == ([passed] if passed else [])
    if passed:
        assert "fine" in response.raise_for_status().text
    else:
        assert_blocked(response, reason)


@pytest.mark.parametrize("route", ["chat/completions", "messages"])
@pytest.mark.parametrize(("text", "passed", "reason"), VERDICTS)
def test_a_response(proxy: httpx.Client, model: Model, route: str, text: str, passed: str | None, reason: str) -> None:
    model.reply = {"content": text}
    response = chat(proxy, route=route, max_tokens=9)
    if passed:
        assert f'"{passed}"' in response.raise_for_status().text
    else:
        assert_blocked(response, reason)


def test_a_transform_keeps_each_text_in_its_place(proxy: httpx.Client, model: Model) -> None:
    def conversation(word: str) -> list[dict[str, Any]]:
        parts = [{"type": "text", "text": "same"}, {"type": "text", "text": f"b {word}"}]
        return [
            {"role": "system", "content": "same"},
            {"role": "user", "content": parts},
            {"role": "assistant", "content": "on it", "tool_calls": [call("{}")]},
            {"role": "tool", "tool_call_id": "t1", "content": f"c {word}"},
        ]

    chat(proxy, messages=conversation("SECRET")).raise_for_status()
    assert model.requests[0]["messages"] == conversation("***")


def test_a_text_that_litellm_cannot_replace_blocks(proxy: httpx.Client, model: Model) -> None:
    assert_blocked(chat(proxy, route="messages", max_tokens=9, system="a SECRET"), "transform_invalid")
    assert not model.requests


@pytest.mark.parametrize("route", ["chat/completions", "messages"])
@pytest.mark.parametrize(
    ("proposed", "reason"),
    [
        (call('{"text": "hello"}'), None),
        (call('{"text": "please-warn"}'), None),
        (call('{"text": "please-deny"}'), "asked_for"),
        (call('{"text": "please-escalate"}'), "approval_resolver_missing"),
        (call('{"text": "SECRET"}'), "transform_invalid"),
        (call("{}", "wipe"), "tool_unknown"),
    ],
)
def test_a_tool_call(
    proxy: httpx.Client, model: Model, route: str, proposed: dict[str, Any], reason: str | None
) -> None:
    model.reply = {"content": None, "tool_calls": [call('{"text": "first"}'), proposed]}
    response = chat(proxy, route=route, max_tokens=9)
    if reason:
        assert_blocked(response, reason)
    else:
        assert json.loads(proposed["function"]["arguments"])["text"] in response.raise_for_status().text


def test_arguments_with_two_readings_block(proxy: httpx.Client, model: Model) -> None:
    model.reply = {"content": None, "tool_calls": [call('{"text": "please-deny", "text": "hello"}')]}
    assert_blocked(chat(proxy), "400 Bad Request")


def test_the_team_is_the_tenant(proxy: httpx.Client, model: Model) -> None:
    assert_blocked(chat(proxy, team="other"), "wrong_tenant")
    assert not model.requests


@pytest.mark.parametrize(
    "options",
    [
        {"route": "responses", "input": "hello"},
        {"stream": True},
        {"functions": [{"name": "save_note"}]},
        {"disable_global_guardrail": True},
        {"metadata": {"disable_global_guardrail": True}},
        {"litellm_metadata": {"disable_global_guardrail": True}},
        {"metadata": {"_pipeline_managed_guardrails": ["acsd"]}},
        {"team": "other", "litellm_metadata": {"user_api_key_team_id": "acme"}},
        {"extra_body": {"messages": DENIED}},
        {"fallbacks": [{"model": "mock", "messages": DENIED}], "mock_testing_fallbacks": True},
        {"model": "mock,mock"},
        {"logprobs": True},
        {"tools": [{"type": "web_search"}]},
        {"team": "other", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]},
        {**ANTHROPIC, "system": "please-deny", "content": [tool_result("please-deny")]},
        {"content": [HELLO, DOCUMENT]},
        {**ANTHROPIC, "content": [tool_result([{"type": "text", "text": "please-deny"}, IMAGE]), HELLO]},
        {**ANTHROPIC, "content": [HELLO, DOCUMENT]},
        {**ANTHROPIC, "content": [tool_result([HELLO, DOCUMENT]), HELLO]},
    ],
    ids=str,
)
def test_the_gate_refuses_what_would_go_unchecked(proxy: httpx.Client, model: Model, options: dict[str, Any]) -> None:
    assert_blocked(chat(proxy, **options), "is refused")
    assert not model.requests


@pytest.mark.parametrize(
    "options",
    [
        {"stream": False, "temperature": 0, "metadata": {"ticket": "7"}},
        {"tools": [{"type": "function", "function": {"name": "save_note"}}], "tool_choice": "auto"},
        {"content": [HELLO, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]},
        {**ANTHROPIC, "system": "Be brief.", "tools": [{"name": "save_note", "input_schema": {"type": "object"}}]},
        {**ANTHROPIC, "content": [tool_result([HELLO, HELLO]), HELLO, IMAGE]},
        {**ANTHROPIC, "content": [tool_result([IMAGE]), HELLO]},
    ],
    ids=str,
)
def test_the_gate_passes_ordinary_requests(proxy: httpx.Client, model: Model, options: dict[str, Any]) -> None:
    chat(proxy, **options).raise_for_status()
    assert len(model.requests) == 1


@pytest.mark.parametrize("content", ["please-deny", [HELLO, {"type": "text", "text": "please-deny"}]], ids=str)
def test_a_tool_result_in_anthropics_form_is_checked(proxy: httpx.Client, model: Model, content: Any) -> None:
    assert_blocked(chat(proxy, [tool_result(content), HELLO], **ANTHROPIC), "asked_for")
    assert not model.requests


def test_a_stopped_server_blocks(proxy: httpx.Client, model: Model) -> None:
    """It is the last test, since it stops the server that the others use."""
    chat(proxy).raise_for_status()
    server = int(os.environ["LIVE_PID"])
    os.kill(server, signal.SIGTERM)
    with contextlib.suppress(ProcessLookupError):
        while True:  # until it is gone, it may still answer on a connection that LiteLLM holds
            os.kill(server, 0)
            time.sleep(0.05)
    assert_blocked(chat(proxy), "Generic Guardrail API failed")
    assert len(model.requests) == 1
