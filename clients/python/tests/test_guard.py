import asyncio
import re
from datetime import date
from typing import Any

import pytest
from acsd import Blocked, Grant, Guard
from conftest import ALLOW, DENY, ESCALATE, UNBOUND, Server, cases, transform

WITHHELD = "the tool ran, so do not call it again, but its result is withheld by policy: "
WAITING = "blocked until a person approves"
MISFIT = "blocked by policy: runtime_error:transform_invalid"

# The answers, what the approver says, whether the tool fails, how often it runs, and what the model is told.
RUNS: dict[str, tuple[list[str], Any, bool, int, str]] = {
    "allow": ([ALLOW, ALLOW], False, False, 1, "done"),
    "deny": ([DENY], True, False, 0, "blocked by policy: no"),
    "refused": ([ESCALATE], False, False, 0, WAITING),
    "a truthy refusal": ([ESCALATE], "no", False, 0, WAITING),
    "approved twice": ([ESCALATE, ESCALATE], True, False, 1, "done"),
    "granted": ([ESCALATE, ALLOW, ALLOW], Grant("g"), False, 1, "done"),
    "a bad grant": ([ESCALATE, DENY], Grant("g"), False, 0, "blocked by policy: no"),
    "escalated again": ([ESCALATE, ESCALATE], Grant("g"), False, 0, WAITING),
    "result denied": ([ALLOW, DENY], False, False, 1, WITHHELD + "no"),
    "result unanswered": (
        [ALLOW],
        False,
        False,
        1,
        WITHHELD + "runtime_error:policy_invocation_failed: acsd gave no verdict",
    ),
    "result masked": ([ALLOW, transform("$.tool_result", "done", "***")], False, False, 1, "***"),
    "no policy after": ([ALLOW, UNBOUND], False, False, 1, "done"),
    "no policy before": ([UNBOUND], False, False, 0, "blocked by policy: runtime_error:intervention_point_unknown"),
    "error passed": ([ALLOW, ALLOW], False, True, 1, "OSError: secret"),
    "error denied": ([ALLOW, DENY], False, True, 1, WITHHELD + "no"),
    "error masked": (
        [ALLOW, transform("$.tool_result.error", "secret", "*")],
        False,
        True,
        1,
        'RuntimeError: {"error":"*"}',
    ),
}


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("style", ["sync", "async"])
def test_a_tool_call(server: Server, name: str, style: str) -> None:
    answers, approval, fails, want_runs, want = RUNS[name]
    guard, runs = Guard(server.client(*answers), approve=lambda *_: approval), []

    def send() -> str:
        runs.append(1)
        if fails:
            raise OSError("secret")
        return "done"

    async def asend() -> str:
        await asyncio.sleep(0)
        return send()

    try:
        got = guard.tool()(send)() if style == "sync" else asyncio.run(guard.tool()(asend)())
    except Exception as error:
        got = f"{type(error).__name__}: {error}{error.__context__ or ''}"
    assert (got, len(runs)) == (want, want_runs)


@cases("transforms.json")
def test_transforms(server: Server, case: dict[str, Any]) -> None:
    guard = Guard(server.client(transform(case["target"], case["before"], case["after"])), before_only=True)
    if case["want"] is None:
        with pytest.raises(Blocked, match=MISFIT):
            guard.run("send", case["args"], pytest.fail)
    else:
        assert guard.run("send", case["args"], lambda args: args) == case["want"]


def test_what_runs_is_what_was_judged(server: Server) -> None:
    args = {"amount": 1}

    def approve(*_: object) -> Grant:
        args["amount"] = 9
        return Grant("g")

    facts = {"caller": "ada", "tool_call": "forged"}
    guard = Guard(server.client(ESCALATE, ALLOW, ALLOW), approve=approve, tenant="acme", facts=facts)
    assert guard.run("refund", args, lambda given: given.pop("amount"), id="c1") == 1
    asked, resumed, after = (body["snapshot"] for body in server.bodies)
    assert asked == resumed
    assert re.fullmatch(r"[-\d]{10}T[:\d]{8}\.\d{3}Z", asked["envelope"].pop("timestamp"))
    assert asked["envelope"] == {"tenant": {"id": "acme"}, "intervention_point": "pre_tool_call"}
    assert (after["caller"], after["tool_call"]) == ("ada", {"name": "refund", "args": {"amount": 1}, "id": "c1"})


def test_parameters_become_arguments_and_come_back(server: Server) -> None:
    before = {"day": "2026-01-02", "amount": 5, "note": "a"}
    guard = Guard(server.client(transform("$.tool_call.args", before, before | {"amount": 1, "note": "b"}), ALLOW))
    connection, got = object(), []

    @guard.wrap("refund", skip=["db"])
    def issue(db: object, day: date, /, amount: int = 5, **extra: str) -> None:
        got.append((db, day, amount, extra))

    issue(connection, date(2026, 1, 2), note="a")
    assert server.bodies[0]["snapshot"]["tool_call"] == {"name": "refund", "args": before}
    assert got == [(connection, date(2026, 1, 2), 1, {"note": "b"})]


@pytest.mark.parametrize("after", [{}, {"amount": 1, "db": "mine"}, "text"], ids=str)
def test_a_transform_must_fit_the_function(server: Server, after: object) -> None:
    @Guard(server.client(transform("$.tool_call.args", {}, after))).wrap(skip=["db"])
    def refund(amount: int = 5, db: object = None) -> None:
        pytest.fail("the tool ran")

    with pytest.raises(Blocked, match=MISFIT):
        refund()


def test_an_approver_that_raises(server: Server) -> None:
    def approve(*_: object) -> bool:
        raise LookupError

    guard = Guard(server.client(ESCALATE, ALLOW, ESCALATE), approve=approve)
    with pytest.raises(LookupError):
        guard.run("send", {}, pytest.fail)
    with pytest.raises(Blocked, match=WITHHELD + "runtime_error:approval_resolver_failed"):
        guard.run("send", {}, str)


def test_an_observer_that_raises_changes_nothing(server: Server, caplog: pytest.LogCaptureFixture) -> None:
    assert Guard(server.client(ALLOW), observe=lambda *_: 1 / 0).check("input", input="hello") == "hello"
    assert "ZeroDivisionError" in caplog.text


def test_a_transformed_tuple_stays_a_tuple(server: Server) -> None:
    day = date(2026, 1, 2)
    guard = Guard(server.client(ALLOW, transform("$.tool_result[0]", "secret", "***")))
    assert guard.run("read", {}, lambda _: ("secret", [day])) == ("***", [day])


def test_a_model_that_fails_on_a_transform_is_withheld(server: Server) -> None:
    class Model:
        def model_dump(self, **_: object) -> dict[str, str]:
            return {"text": "secret"}

        def model_validate(self, *_: object, **__: object) -> None:
            raise KeyError("secret")

    guard = Guard(server.client(ALLOW, transform("$.tool_result.text", "secret", "***")))
    assert (
        guard.tool("read")(Model)() == WITHHELD + "runtime_error:transform_invalid: the host cannot apply the transform"
    )
