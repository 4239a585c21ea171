import asyncio
import json
import os
import statistics
import time
from http.client import HTTPConnection
from pathlib import Path

from acsd import Client, Request

snapshot = json.loads(Path(os.environ["WORK"], "snapshot.json").read_bytes())
request = Request("pre_tool_call", snapshot)
client = Client(os.environ["LIVE_URL"], token=os.environ["LIVE_TOKEN"], timeout=30)
connection = HTTPConnection(os.environ["LIVE_URL"].removeprefix("http://"))
headers = {"Authorization": "Bearer " + os.environ["LIVE_TOKEN"]}


async def bare() -> str:
    connection.request("POST", "/v1/checkpoints/pre_tool_call", json.dumps({"snapshot": snapshot}).encode(), headers)
    return json.loads(connection.getresponse().read())["verdict"]["decision"]


async def blocking() -> str:
    return client.decide(request).decision


async def awaited() -> str:
    return (await client.adecide(request)).decision


async def main() -> None:
    times = {way: [] for way in (bare, blocking, awaited)}
    for _ in range(int(os.environ["ROUNDS"])):
        for way, taken in times.items():
            start = time.perf_counter()
            assert await way() == "allow"
            taken.append((time.perf_counter() - start) * 1e6)
    print("Python {:.0f} {:.0f} (async {:.0f})".format(*map(statistics.median, times.values())))


asyncio.run(main())
