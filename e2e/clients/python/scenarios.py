import json
import os
import ssl
import subprocess
from pathlib import Path
from typing import Any

import pytest
from acsd import Approval, Checkpoint, Client, Grant, Guard, Result

_TABLE = json.loads((Path(__file__).parents[1] / "scenarios.json").read_bytes())
every_scenario = pytest.mark.parametrize("scenario", _TABLE, ids=[scenario["name"] for scenario in _TABLE])


class Desk:
    """A guard and a tool, set up as a scenario says, with a record of what they did."""

    def __init__(self, scenario: dict[str, Any]) -> None:
        self.scenario = scenario
        self.saved: list[str] = []
        self.decisions: list[str] = []
        client = Client(
            os.environ[scenario.get("server", "LIVE") + "_URL"],
            tls=ssl.create_default_context(cafile=os.environ["WORK"] + "/tls.crt") if "trust" in scenario else None,
            token=scenario.get("token", os.environ["LIVE_TOKEN"]),
            manifest=scenario.get("manifest"),
            timeout=30,
        )
        self.guard = Guard(
            client,
            tenant="acme",
            observe=lambda result, _: self.decisions.append(result.decision),
            approve=self._approve if "approver" in scenario else None,
        )

    def _approve(self, escalation: Result, _: Checkpoint) -> Approval:
        if self.scenario["approver"] == "host":
            return True
        key = f"{os.environ['WORK']}/{self.scenario['approver']}.key"
        command = [os.environ["ACSD_BIN"], "approve", "--key", key, "--yes", "-"]
        return Grant(subprocess.check_output(command, input=escalation.raw, text=True))

    def save_note(self, text: str) -> str:
        """Save a note."""
        self.saved.append(text)
        return self.scenario.get("reply", "saved")

    def verify(self, told: str) -> None:
        assert (self.saved, " ".join(self.decisions)) == (self.scenario["saved"], self.scenario["decisions"])
        assert self.scenario["told"] in told
        assert "SECRET" not in told
