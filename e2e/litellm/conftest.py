import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
import pytest
import yaml

SHIPPED = Path(__file__).parents[2] / "clients" / "litellm"


class Completion(BaseHTTPRequestHandler):
    server: "Model"

    def do_POST(self) -> None:
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **self.server.reply}}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        completion = {"id": "c1", "object": "chat.completion", "created": 1, "model": "mock", "usage": usage}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(completion | {"choices": [choice]}).encode())


class Model(ThreadingHTTPServer):
    """Speaks OpenAI's chat completions, and keeps what it was sent."""

    requests: list[Any]
    reply: dict[str, Any]


@pytest.fixture(scope="session")
def provider() -> Iterator[Model]:
    with Model(("127.0.0.1", 0), Completion) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(provider: Model) -> Model:
    provider.requests, provider.reply = [], {"content": "fine"}
    return provider


@pytest.fixture(scope="session")
def proxy(provider: Model) -> Iterator[httpx.Client]:
    work = Path(os.environ["WORK"])
    shutil.copy(SHIPPED / "acsd_gate.py", work)
    shutil.copy(Path(__file__).with_name("teams.py"), work)
    config = yaml.safe_load((SHIPPED / "config.yaml").read_bytes())
    mock = {"model": "hosted_vllm/mock", "api_key": "none", "api_base": f"http://127.0.0.1:{provider.server_port}"}
    config["model_list"] = [{"model_name": "mock", "litellm_params": mock}]
    config["general_settings"] = {"custom_auth": "teams.authenticate"}
    config["litellm_settings"]["telemetry"] = False
    (work / "litellm.yaml").write_text(yaml.safe_dump(config))

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, Path(__file__).with_name("start.py"), "--config", work / "litellm.yaml"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"]
    acsd = {"ACSD_URL": os.environ["LIVE_URL"], "ACSD_AUTHORIZATION": "Bearer " + os.environ["LIVE_TOKEN"]}
    with (
        (work / "litellm.log").open("w") as log,
        subprocess.Popen(command, env=os.environ | acsd, cwd=work, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        try:
            while "Uvicorn running" not in (output := (work / "litellm.log").read_text()):
                assert process.poll() is None, output
                time.sleep(0.2)
            yield client
        finally:
            process.kill()
