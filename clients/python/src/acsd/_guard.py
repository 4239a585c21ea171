"""Enforcing verdicts.

The logic is written once, as coroutines. The synchronous methods run them on a
blocking client, so that they finish without ever suspending or needing a loop.
"""

import copy
import functools
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar, cast

from ._client import Client
from ._json import encode
from ._result import Result, denied, not_json
from ._signature import Invocation, revive
from ._snapshot import Checkpoint, Request, subject_of
from ._transform import apply_transform

_T = TypeVar("_T")
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Grant(NamedTuple):
    """The output of ``acsd approve``."""

    token: str


Approval = bool | Grant
"""True if the host itself vouches for the action, or a grant for the server to judge. Anything else refuses."""


class Blocked(RuntimeError):
    """An action must not go ahead. The text is meant for the model."""

    def __init__(self, checkpoint: Checkpoint, result: Result) -> None:
        super().__init__(checkpoint, result)
        self.checkpoint, self.result = checkpoint, result

    @property
    def ran(self) -> bool:
        """Whether the tool had already run, so that calling it again would repeat its effects."""
        return self.checkpoint == "post_tool_call"

    def __str__(self) -> str:
        lead = "blocked until a person approves" if self.result.decision == "escalate" else "blocked by policy"
        if self.ran:
            lead = "the tool ran, so do not call it again, but its result is withheld by policy"
        return ": ".join(filter(None, [lead, self.result.reason, self.result.message]))


@dataclass(frozen=True)
class Guard:
    """Enforces verdicts. Use ``dataclasses.replace`` to change the session or the caller for one call."""

    client: Client
    _: KW_ONLY
    agent: str | None = None
    """With ``session`` and ``tenant``, becomes ``envelope.agent.id`` and so on."""
    session: str | None = None
    tenant: str | None = None
    budgets: Mapping[str, float] | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further members of the snapshot, such as the caller."""
    annotations: Mapping[str, Any] | None = None
    approve: Callable[[Result, Checkpoint], Approval | Awaitable[Approval]] | None = None
    """Asked about an escalation, for as long as it takes. Without it, an escalation blocks."""
    observe: Callable[[Result, Checkpoint], object] | None = None
    """Sees every result, warnings and labels included."""
    before_only: bool = False
    """Saves the question after a tool has run, for a manifest that does not bind ``post_tool_call``."""

    def request(self, checkpoint: Checkpoint, /, **members: Any) -> Request:
        """Return the request for a step, with an envelope stamped with the present time. Keep it for a resume."""
        ids = {"agent": self.agent, "session": self.session, "tenant": self.tenant}
        envelope: dict[str, Any] = {name: {"id": value} for name, value in ids.items() if value}
        envelope["intervention_point"] = checkpoint
        envelope["timestamp"] = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self.budgets is not None:
            envelope["budgets"] = self.budgets
        envelope |= members.get("envelope") or {}
        return Request(checkpoint, {**self.facts, **members, "envelope": envelope}, annotations=self.annotations)

    def check(self, checkpoint: Checkpoint, /, **members: Any) -> Any:
        """Enforce the verdict on one step. Return its subject, transformed if the policy says so, or raise Blocked."""
        return _finish(Enforcement(self, blocking=True).settle(self.request(checkpoint, **members)))[0]

    async def acheck(self, checkpoint: Checkpoint, /, **members: Any) -> Any:
        return (await Enforcement(self, blocking=False).settle(self.request(checkpoint, **members)))[0]

    def run(self, name: str, args: Any, tool: Callable[[Any], Any], *, id: str | None = None) -> Any:
        """Check a call, run ``tool(args)`` at most once, and check what comes back."""
        return _finish(Enforcement(self, blocking=True).run(name, args, id, lambda args: lambda: tool(args)))

    async def arun(self, name: str, args: Any, tool: Callable[[Any], Any], *, id: str | None = None) -> Any:
        return await Enforcement(self, blocking=False).run(name, args, id, lambda args: lambda: tool(args))

    def wrap(self, name: str | None = None, *, skip: Collection[str] = ()) -> Callable[[_Function], _Function]:
        """Decorate a function, plain or async, so that it raises Blocked.

        :param name: the tool's name in the catalog, if not the function's
        :param skip: parameters that the host supplies and the policy need not see, such as ``self`` or ``runtime``
        """
        return lambda function: self._decorate(function, name, skip, ())

    def tool(self, name: str | None = None, *, skip: Collection[str] = ()) -> Callable[[_Function], _Function]:
        """Like ``wrap``, for an agent framework: a refusal is returned as text for the model.

        Frameworks retry a tool that raises, or tell the model to, and that could run it twice.
        """
        return lambda function: self._decorate(function, name, skip, (Blocked,))

    def _decorate(
        self, function: _Function, name: str | None, skip: Collection[str], told: tuple[type[Blocked], ...]
    ) -> _Function:
        signature, blocking = inspect.signature(function), not inspect.iscoroutinefunction(function)

        async def guarded(*args: Any, **kwargs: Any) -> Any:
            call = Invocation(signature.bind(*args, **kwargs), skip)
            prepare = functools.partial(call.prepare, function)
            try:
                return await Enforcement(self, blocking).run(name or function.__name__, call.args, None, prepare)
            except told as blocked:
                return str(blocked)

        def guarded_blocking(*args: Any, **kwargs: Any) -> Any:
            return _finish(guarded(*args, **kwargs))

        return cast(_Function, functools.wraps(function)(guarded_blocking if blocking else guarded))


class Enforcement(NamedTuple):
    guard: Guard
    blocking: bool

    async def settle(self, request: Request) -> tuple[Any, Result]:
        """Decide a request, see any escalation through, and return the subject with any transform applied."""
        result = await self._ask(request)
        approval = await self._approval(request, result) if result.decision == "escalate" else False
        if isinstance(approval, Grant):
            result = await self._ask(request, approval)
        if approval is True or result.permits:
            return subject_of(request), result
        if result.decision != "transform":
            raise Blocked(request.checkpoint, result)
        try:
            return revive(subject_of(request), apply_transform(request, result)), result
        except Exception as error:  # a model's own validators may raise anything, and quote the value
            raise _misfit(request.checkpoint, error) from None

    async def run(self, name: str, args: Any, call_id: str | None, prepare: Callable[[Any], Callable[[], Any]]) -> Any:
        # An approval can take minutes. Copying first means that what runs is what was judged.
        call = {"name": name, "args": _copy(args)} | ({"id": call_id} if call_id else {})
        call["args"], _ = await self.settle(self.guard.request("pre_tool_call", tool_call=call))
        try:
            tool = prepare(_copy(call["args"]))
        except ValueError as error:
            raise _misfit("pre_tool_call", error) from None
        try:
            output = await self._resolve(tool())
        except Exception as error:
            failure = error
        else:
            return await self._check_result(call, output)

        # The text of the tool's own error reaches the model too. Outside the
        # handler, what is raised here does not carry that error as its context.
        report = {"error": str(failure)}
        checked = await self._check_result(call, report)
        raise failure if checked is report else RuntimeError(encode(checked))

    async def _check_result(self, call: dict[str, Any], output: Any) -> Any:
        """Pass a result for which the manifest has no policy.

        To report such a call as blocked, after the manifest allowed it and it ran, would only get it run again.
        """
        if self.guard.before_only:
            return output
        try:
            return (await self.settle(self.guard.request("post_tool_call", tool_call=call, tool_result=output)))[0]
        except Blocked as blocked:
            if blocked.result.unbound:
                return output
            raise

    async def _ask(self, request: Request, grant: Grant | None = None) -> Result:
        client = self.guard.client
        if grant:
            result = (
                client.resume(request, grant.token) if self.blocking else await client.aresume(request, grant.token)
            )
        else:
            result = client.decide(request) if self.blocking else await client.adecide(request)
        try:
            if self.guard.observe:
                self.guard.observe(result, request.checkpoint)
        except Exception:  # were it raised, a call that has run would look as if it had failed
            logging.getLogger("acsd").exception("the guard's observe callback failed")
        return result

    async def _approval(self, request: Request, escalation: Result) -> object:
        try:
            return self.guard.approve and await self._resolve(self.guard.approve(escalation, request.checkpoint))
        except Exception as error:
            # LangGraph's interrupt() raises, and starts the call again later. That is safe until the tool has run.
            if request.checkpoint != "post_tool_call":
                raise
            failed = denied("approval_resolver_failed", "the request for approval failed", error)
            raise Blocked(request.checkpoint, failed) from error

    async def _resolve(self, value: Any) -> Any:
        if not inspect.isawaitable(value):
            return value
        if self.blocking:
            raise TypeError("an async tool or approve callback needs an async function, arun or acheck")
        return await value


def _finish(steps: Coroutine[Any, Any, _T]) -> _T:
    try:
        steps.send(None)
    except StopIteration as done:
        return cast(_T, done.value)
    raise AssertionError("a blocking enforcement never suspends")


def _copy(args: Any) -> Any:
    try:
        return copy.deepcopy(args)
    except Exception as error:
        raise Blocked("pre_tool_call", not_json(error)) from error


def _misfit(checkpoint: Checkpoint, cause: Exception) -> Blocked:
    """The cause stays out of the message: a validation error quotes its input."""
    return Blocked(checkpoint, denied("transform_invalid", "the host cannot apply the transform", cause))
