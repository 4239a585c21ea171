import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from acsd import Client


def verdict(decision: str, reason: str | None = None) -> str:
    return json.dumps({"verdict": {"decision": decision, "reason": reason}})


ALLOW, DENY, ESCALATE = verdict("allow"), verdict("deny", "no"), verdict("escalate")
UNBOUND = verdict("deny", "runtime_error:intervention_point_unknown")


def transform(path: str, before: Any, after: Any) -> str:
    policy_input = {"policy_target": {"path": path, "value": before}}
    return json.dumps(
        {"verdict": {"decision": "transform"}, "transformed_policy_target": after, "policy_input": policy_input}
    )


def cases(name: str) -> pytest.MarkDecorator:
    """Run a test on a table that the clients of every language must pass."""
    table = json.loads((Path(__file__).parents[2] / "testdata" / name).read_bytes())
    return pytest.mark.parametrize("case", table, ids=[case["name"] for case in table])


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_POST(self) -> None:
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.exchanges.append(self)
        step = self.server.script.pop(0) if self.server.script else ""
        if isinstance(step, str):
            self.answer(200, step)
        else:
            step(self)

    def answer(self, status: int, body: str) -> None:
        self.wfile.write(f"HTTP/1.1 {status} X\r\nLocation: /elsewhere\r\nACS-Decision-Id: d1\r\n".encode())
        self.wfile.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def hang_up(self) -> None:
        self.close_connection = True


class Server(ThreadingHTTPServer):
    """Gives each answer of its script in turn."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[str | Callable[[Exchange], None]] = []
        self.bodies: list[Any] = []
        self.exchanges: list[Exchange] = []

    def client(self, *script: str | Callable[[Exchange], None], **options: Any) -> Client:
        self.script = list(script)
        return Client(self.url, **options)


@pytest.fixture
def server() -> Iterator[Server]:
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()
