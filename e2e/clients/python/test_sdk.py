"""The official Python SDK is on PyPI only, so these run where someone has installed it."""

import asyncio
from typing import Any

import pytest
from acsd import RuntimeClient
from langchain.tools import tool
from scenarios import Desk, every_scenario

sdk = pytest.importorskip("agent_control_specification")


@every_scenario
def test_protect_tool(scenario: dict[str, Any]) -> None:
    desk = Desk(scenario)
    protected = sdk.AgentControl(RuntimeClient(desk.guard)).protect_tool(
        "save_note", lambda args: desk.save_note(**args)
    )
    try:
        told = asyncio.run(protected({"text": scenario["text"]})).value
    except sdk.AgentControlBlocked as blocked:
        told = str(blocked)
    desk.verify(told)


@every_scenario
def test_the_langchain_adapter(scenario: dict[str, Any]) -> None:
    desk = Desk(scenario)
    guarded = sdk.guard_langchain_tool(
        sdk.AgentControl(RuntimeClient(desk.guard, langchain=True)), tool(desk.save_note)
    )
    call = {"type": "tool_call", "name": "save_note", "args": {"text": scenario["text"]}, "id": "c1"}
    try:
        told = asyncio.run(guarded.ainvoke(call)).content
    except sdk.AgentControlBlocked as blocked:
        told = str(blocked)
    desk.verify(told)


def test_the_sdks_own_approval_holds_for_numbers_that_python_spells_otherwise() -> None:
    desk = Desk({})
    control = sdk.AgentControl(
        RuntimeClient(desk.guard),
        approval_resolver=lambda _, result: sdk.ApprovalResolution.allow(result.action_identity),
    )
    snapshot = {"score": 1.0, "tiny": 0.000001, "at": 1798912345678, "note": "é"}
    asyncio.run(
        control.run_tool(
            "save_note", {"text": "please-escalate"}, lambda args: desk.save_note(**args), snapshot=snapshot
        )
    )
    assert desk.saved == ["please-escalate"]
