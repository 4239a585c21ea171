import asyncio
import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import pytest
from acsd import Client, Request
from conftest import ALLOW, DENY, Exchange, Server, cases, verdict

REQUEST = Request("input", {"input": "héllo"})


@cases("answers.json")
def test_answers(server: Server, case: dict[str, Any]) -> None:
    result = server.client(lambda exchange: exchange.answer(case["status"], case["body"])).decide(REQUEST)
    assert (result.decision, result.error is not None, len(server.bodies)) == (case["decision"], case["nonsense"], 1)
    assert bool(result) == (case["decision"] in ("allow", "warn"))


def test_request_on_the_wire(server: Server) -> None:
    server.url += "/acs/"
    result = server.client(ALLOW, token="secret\r\n", manifest="support").resume(REQUEST, "g\n")
    assert result.decision_id == "d1"
    assert server.exchanges[0].path.startswith("/acs/v1/checkpoints/input/resume?")
    assert server.exchanges[0].headers["Authorization"] == "Bearer secret"
    assert server.bodies == [
        {
            "intervention_point": "input",
            "snapshot": REQUEST.snapshot,
            "mode": "enforce",
            "manifest": "support",
            "grant": "g",
        }
    ]


@pytest.mark.parametrize(
    "url", ["localhost:8484", "unix:", "http://", "http://u:secret@localhost", "http://localhost/\r\nX: y"]
)
def test_bad_url(url: str) -> None:
    with pytest.raises(ValueError, match="the URL of acsd must be"):
        Client(url)


def test_bad_token() -> None:
    with pytest.raises(ValueError, match="one word"):
        Client(token="secret\r\nX: y")


@pytest.mark.parametrize("value", [float("nan"), float("inf"), b"bytes", {1}, object(), iter([1])], ids=type)
def test_what_json_would_hide_is_denied_unsent(server: Server, value: object) -> None:
    assert server.client(ALLOW).decide(Request("input", {"input": value})).reason == "runtime_error:request_invalid"
    assert not server.bodies


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX:", b"HTTP/1.1 200 OK\r\n\r\n" + ALLOW.encode()], ids=["head", "body"]
)
def test_the_timeout_covers_an_answer_that_drips(server: Server, start: bytes) -> None:
    def drip(exchange: Exchange) -> None:
        exchange.hang_up()
        with contextlib.suppress(OSError):
            exchange.wfile.write(start)
            while exchange.wfile.write(b" "):
                time.sleep(0.005)

    client = server.client(drip, drip, timeout=0.05)
    for result in client.decide(REQUEST), asyncio.run(client.adecide(REQUEST)):
        assert (result.decision, type(result.error)) == ("deny", TimeoutError)


def test_the_timeout_covers_resolving_a_name(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    assert isinstance(server.client(ALLOW, timeout=0.05).decide(REQUEST).error, TimeoutError)
    released.set()


@pytest.mark.parametrize(
    ("framed", "want"),
    [
        (f"Transfer-Encoding: chunked\r\n\r\n{len(ALLOW):x}\r\n{ALLOW}\r\n0\r\n\r\n", "allow"),
        (f"Connection: close\r\n\r\n{ALLOW}", "allow"),
        (f"Transfer-Encoding: chunked\r\n\r\n{len(ALLOW):x}\r\n{ALLOW}\r\n", "deny"),
        (f"Content-Length: 999\r\n\r\n{ALLOW}", "deny"),
        (f"Content-Length: {10**15}\r\n\r\n{ALLOW}", "deny"),
    ],
)
def test_framing(server: Server, framed: str, want: str) -> None:
    def answer(exchange: Exchange) -> None:
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\n" + framed.encode())
        exchange.hang_up()

    assert server.client(answer).decide(REQUEST).decision == want


def test_a_connection_is_kept_and_retried_only_when_stale(server: Server) -> None:
    client = server.client(Exchange.hang_up, ALLOW, Exchange.hang_up, ALLOW)
    assert [client.decide(REQUEST).decision for _ in range(3)] == ["deny", "allow", "allow"]
    assert server.exchanges[1] is server.exchanges[2] is not server.exchanges[3]


def test_an_answer_that_nobody_asked_for_is_not_believed(server: Server) -> None:
    client = server.client(ALLOW, DENY)
    assert client.decide(REQUEST)
    server.exchanges[0].answer(200, ALLOW)
    assert client.decide(REQUEST).reason == "no"


def test_a_forked_process_does_not_share_a_connection(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    client = server.client(ALLOW, ALLOW)
    assert client.decide(REQUEST)
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert client.decide(REQUEST)
    assert server.exchanges[0] is not server.exchanges[1]


def test_a_forked_process_can_await_a_verdict(server: Server) -> None:
    program = """
import asyncio, os, sys, time
from acsd import Client, Request
client = Client(sys.argv[1], timeout=30)
def permits():
    return asyncio.run(asyncio.wait_for(client.adecide(Request("input", {})), 30)).permits
assert permits()
time.sleep(0.05)  # until its thread is idle
if os.fork() == 0:
    os._exit(not permits())
sys.exit(os.wait()[1] != 0)
"""
    server.script = [ALLOW, ALLOW]
    subprocess.run([sys.executable, "-Bc", program, server.url], cwd=Path(__file__).parents[1] / "src", check=True)


@pytest.mark.parametrize(
    ("status", "body", "want"),
    [
        (200, f'{{"results":[{ALLOW},{verdict("transform")}]}}', ["allow", "transform"]),
        (200, f'{{"results":[{verdict("transform")},{ALLOW}]}}', ["deny", "allow"]),
        (200, f'{{"results":[{ALLOW}]}}', ["deny", "deny"]),
        (200, ALLOW, ["deny", "deny"]),
        (500, f'{{"results":[{ALLOW},{ALLOW}]}}', ["deny", "deny"]),
        (413, DENY, ["deny", "deny"]),
    ],
)
def test_batch(server: Server, status: int, body: str, want: list[str]) -> None:
    client = server.client(lambda exchange: exchange.answer(status, body))
    assert [result.decision for result in client.batch([REQUEST, Request("input", {}, "evaluate_only")])] == want
