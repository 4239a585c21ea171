import asyncio
import dataclasses
from collections.abc import Callable
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from scenarios import Desk, every_scenario

START = {"messages": "Save it."}
THREAD = {"configurable": {"thread_id": "t1"}}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *_: object, **__: object) -> Self:
        return self


def agent(function: Callable[..., Any], args: dict[str, Any], retries: int = 2) -> Any:
    """A graph whose model calls the tool once. A tool that raises is called again."""
    script = [AIMessage("", tool_calls=[{"name": "save_note", "args": args, "id": "c1"}]), AIMessage("done")]
    middleware = [ToolRetryMiddleware(max_retries=retries, initial_delay=0)] if retries else []
    return create_agent(
        ScriptedModel(messages=iter(script)), [tool(function)], middleware=middleware, checkpointer=InMemorySaver()
    )


@every_scenario
def test_a_plain_tool(scenario: dict[str, Any]) -> None:
    desk = Desk(scenario)
    state = agent(desk.guard.tool()(desk.save_note), {"text": scenario["text"]}).invoke(START, THREAD)
    desk.verify(state["messages"][-2].content)


@every_scenario
def test_an_async_tool_with_an_injected_parameter(scenario: dict[str, Any]) -> None:
    desk = Desk(scenario)

    @desk.guard.tool(skip=["runtime"])
    async def save_note(text: str, runtime: ToolRuntime) -> str:
        """Save a note."""
        assert runtime.tool_call_id == "c1"
        return desk.save_note(text)

    state = asyncio.run(agent(save_note, {"text": scenario["text"]}).ainvoke(START, THREAD))
    desk.verify(state["messages"][-2].content)


def test_an_escalation_can_interrupt_the_graph() -> None:
    for answer, saved in (True, ["please-escalate"]), (False, []):
        desk = Desk({})
        guard = dataclasses.replace(desk.guard, approve=lambda escalation, _: interrupt(escalation.reason))
        graph = agent(guard.tool()(desk.save_note), {"text": "please-escalate"}, retries=0)
        assert (graph.invoke(START, THREAD)["__interrupt__"][0].value, desk.saved) == ("asked_for", [])
        graph.invoke(Command(resume=answer), THREAD)
        assert desk.saved == saved


class Author(BaseModel):
    name: str


def test_a_transformed_model_stays_a_model() -> None:
    desk = Desk({})

    @desk.guard.tool()
    def save_note(text: str, author: Author) -> str:
        """Save a note."""
        return desk.save_note(f"{author.name}: {text}")

    agent(save_note, {"text": "a SECRET", "author": {"name": "SECRET agent"}}).invoke(START, THREAD)
    assert desk.saved == ["*** agent: a ***"]


def test_a_batch_confines_a_failure_to_its_item() -> None:
    guard = Desk({}).guard
    calls = [("save_note", "hello"), ("wipe", "hello"), ("save_note", "SECRET")]
    requests = [
        guard.request("pre_tool_call", tool_call={"name": name, "args": {"text": text}}) for name, text in calls
    ]
    assert [result.decision for result in asyncio.run(guard.client.abatch(requests))] == ["allow", "deny", "transform"]
    assert "default" in [manifest["name"] for manifest in guard.client.manifests()]
