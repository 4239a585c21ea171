"""Asking for verdicts."""

import asyncio
import functools
import os
import ssl
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from typing import Any, Self, TypeVar
from urllib.parse import quote

from ._json import decode, encode
from ._result import Result, no_verdict, nonsense, not_json, read_result
from ._snapshot import Request
from ._transport import Answer, Transport

# Only the policy input says where in the snapshot a transformed target belongs.
_WITH_TARGET_PATH = "?policy_input=transform"

_T = TypeVar("_T")


class Client:
    """Asks one server for verdicts. It is safe to share between threads and event loops.

    A server that is down, slow or talking nonsense gives a deny, never an exception.

    :param url: ``http://HOST:PORT``, ``https://HOST:PORT``, either with a path prefix, or ``unix:PATH``
    :param token: sent as a bearer token
    :param manifest: the name of a loaded manifest; the default is the server's
    :param timeout: seconds for a whole call, from dialling to the last byte
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8484",
        *,
        token: str | None = None,
        manifest: str | None = None,
        timeout: float = 5.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._transport = Transport(url, (token or "").strip(), tls)
        self._manifest = {"manifest": manifest} if manifest else {}
        self._timeout = timeout
        # The loop's default executor is small, and may be full of the very tools that wait for a verdict.
        # Each process gets its own, since after a fork an executor waits for ever on threads that are gone.
        self._threads = functools.cache(lambda _pid: ThreadPoolExecutor(64, "acsd"))

    def decide(self, request: Request) -> Result:
        return self._ask(request, None, self._deadline())

    def resume(self, request: Request, grant: str) -> Result:
        """Ask again with a grant from ``acsd approve``, about the snapshot that escalated, timestamp included."""
        return self._ask(request, grant, self._deadline())

    def batch(self, requests: Sequence[Request]) -> list[Result]:
        """Decide several requests under one revision of the policy, and return one result for each, in order."""
        return self._batch(requests, self._deadline())

    async def adecide(self, request: Request) -> Result:
        return await self._in_thread(lambda deadline: self._ask(request, None, deadline))

    async def aresume(self, request: Request, grant: str) -> Result:
        return await self._in_thread(lambda deadline: self._ask(request, grant, deadline))

    async def abatch(self, requests: Sequence[Request]) -> list[Result]:
        return await self._in_thread(lambda deadline: self._batch(requests, deadline))

    def manifests(self) -> list[dict[str, Any]]:
        """List the manifests that the token may use. Unlike a decision, it raises on failure."""
        answer = self._transport.exchange("/v1/manifests", b"", self._deadline())
        match decode(answer.body):
            case {"manifests": list(manifests)} if answer.status == 200:
                return manifests
        raise nonsense(answer, "a list of manifests")

    def close(self) -> None:
        """Drop the idle connections. The client stays usable."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout

    async def _in_thread(self, call: Callable[[float], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._threads(os.getpid()), call, self._deadline())

    def _ask(self, request: Request, grant: str | None, deadline: float) -> Result:
        path, members = "/v1/checkpoints/" + quote(request.checkpoint, safe=""), _wire(request)
        if grant is not None:
            path, members["grant"] = path + "/resume", grant.strip()
        answer = self._post(path, members, deadline)
        return answer if isinstance(answer, Result) else read_result(answer, decode(answer.body), request.mode)

    def _batch(self, requests: Sequence[Request], deadline: float) -> list[Result]:
        if not requests:
            return []
        answer = self._post("/v1/batch", {"requests": [_wire(request) for request in requests]}, deadline)
        if isinstance(answer, Result):
            return [answer] * len(requests)
        match decode(answer.body):
            case refusal if answer.status != 200:
                return [read_result(answer, refusal)] * len(requests)
            case {"results": list(results)} if len(results) == len(requests):
                return [read_result(answer, result, r.mode) for result, r in zip(results, requests, strict=True)]
        return [no_verdict(nonsense(answer, "one result for each request"))] * len(requests)

    def _post(self, path: str, members: dict[str, Any], deadline: float) -> Answer | Result:
        try:
            body = encode(members | self._manifest).encode()
        except Exception as error:  # a value's own model_dump may raise anything
            return not_json(error)
        try:
            return self._transport.exchange(path + _WITH_TARGET_PATH, body, deadline)
        except (OSError, HTTPException, ValueError) as error:
            return no_verdict(error)


def _wire(request: Request) -> dict[str, Any]:
    members = {"intervention_point": request.checkpoint, "snapshot": request.snapshot, "mode": request.mode}
    return members if request.annotations is None else members | {"annotations": request.annotations}
