"""Measure acsd beside `opa run --server` on the same Rego and steps, and print a Markdown table.

docs/performance.md gives the method. The exit status is 1 if a target is missed.
"""

import argparse
import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import workloads
from workloads import Object, Workload

MEAN_TARGET, CORE_TARGET, SMALL_RSS_MIB = 8, 4, 60


class Sample(NamedTuple):
    """Microseconds for one decision."""

    cpu: float
    p50: float
    p99: float


class Server:
    """One server process, which has the requests to send it."""

    def __init__(self, process: subprocess.Popen[bytes], port: int, route: str, bodies: list[bytes]) -> None:
        self.process, self.port, self.route, self.bodies = process, port, route, bodies
        self.start_up = 0.0

    def fetch(self, method: str, path: str, body: bytes | None = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.status != 200:
                raise ConnectionError(f"{path} answered {response.status}")
            return json.loads(response.read()) if "json" in response.headers.get_content_type() else None
        finally:
            connection.close()

    def verdict(self, body: bytes) -> Object:
        answer = self.fetch("POST", self.route, body)
        return {key: value for key, value in (answer.get("verdict") or answer["result"]).items() if value}

    def cpu_us(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) * 1e6 / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024

    def take_up_edit(self, rego: Path) -> float:
        """Return the microseconds from saving a file to acsd's serving it."""
        before, start = self.fetch("GET", "/v1/manifests")["revision"], time.perf_counter()
        rego.write_text(rego.read_text() + "\n# edited\n")
        while self.fetch("GET", "/v1/manifests")["revision"] == before and time.perf_counter() - start < 60:
            time.sleep(0.01)
        return (time.perf_counter() - start) * 1e6

    def under_load(self, lines: Path, seconds: int, connections: int) -> Sample:
        lines.write_bytes(b"\n".join(self.bodies) + b"\n")
        url, script = f"http://127.0.0.1:{self.port}{self.route}", workloads.HERE / "load.lua"
        before = self.cpu_us()
        wrk = subprocess.run(
            ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, url, "--", lines],
            capture_output=True,
            check=True,
        )
        totals = json.loads(wrk.stdout.splitlines()[-1])
        if totals["errors"]:
            sys.exit(f"{totals['errors']} requests to {url} failed")
        return Sample((self.cpu_us() - before) / totals["requests"], totals["p50"], totals["p99"])

    def one_at_a_time(self, seconds: int) -> Sample:
        before, waits = self.cpu_us(), list[float]()
        while sum(waits) < seconds * 1e6:
            start = time.perf_counter()
            self.verdict(self.bodies[len(waits) % len(self.bodies)])
            waits.append((time.perf_counter() - start) * 1e6)
        waits.sort()
        return Sample((self.cpu_us() - before) / len(waits), statistics.median(waits), waits[len(waits) * 99 // 100])


@contextmanager
def serve(command: list[str | Path], core: int, probe: str, route: str, bodies: list[bytes]) -> Iterator[Server]:
    """Run a command, whose last flag takes the address, until it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(["taskset", "-c", str(core), *command, f"127.0.0.1:{port}"], stdout=log, stderr=log)
        server = Server(process, port, route, bodies)
        try:
            while not server.start_up:
                try:
                    server.fetch("GET", probe)
                    server.start_up = (time.perf_counter() - start) * 1e6
                except OSError:
                    if process.poll() is not None or time.perf_counter() - start > 60:
                        log.seek(0)
                        sys.exit(f"{command[0]} did not start: {log.read().decode()}")
                    time.sleep(0.002)
            yield server
        finally:
            process.kill()
            process.wait()


def agree(name: str, acsd: Server, opa: Server) -> None:
    """Check that the verdicts are the same, which also warms both servers."""
    start = time.perf_counter()
    for ours, theirs in zip(acsd.bodies[:60], opa.bodies, strict=False):
        if (got := acsd.verdict(ours)) != (want := opa.verdict(theirs)):
            sys.exit(f"{name}: acsd gave {json.dumps(got)[:200]} and OPA {json.dumps(want)[:200]}")
        if time.perf_counter() - start > 2:
            break


def duration(us: float) -> str:
    for unit, scale in (("s", 1e6), ("ms", 1e3)):
        if us >= 0.9995 * scale:
            return f"{us / scale:.3g} {unit}"
    return f"{us:.0f} µs"


def size(count: float) -> str:
    return f"{count / 2**20:.1f} MiB" if count >= 1e6 else f"{count / 2**10:.1f} KiB"


def compare(workload: Workload, args: argparse.Namespace, core: int, out: Path) -> tuple[float, int]:
    """Print one row. Return how many times less CPU acsd takes, and its peak memory."""
    root = out / workload.name
    workloads.write_policy(workload, root)
    ours, theirs = workloads.requests(workload, args.seed)
    acsd_command = [args.acsd, "serve", "--policies", root, "--listen"]
    opa_command = [args.opa, "run", "--server", "--skip-version-check", "--log-level", "error"]
    opa_command += ["--optimize-store-for-read-speed", "--bundle", root / "policy", "--addr"]
    with (
        serve(acsd_command, core, "/readyz", f"/v1/checkpoints/{workload.checkpoint}", ours) as acsd,
        serve(
            opa_command, core, "/health?bundles", f"/v1/data/{workload.package or workload.policy}/verdict", theirs
        ) as opa,
    ):
        agree(workload.name, acsd, opa)

        def measure(server: Server, connections: int) -> Sample:
            if workload.serial:
                return server.one_at_a_time(args.seconds)
            return server.under_load(out / "bodies", args.seconds, connections)

        rounds = [[measure(server, 4) for server in (acsd, opa)] for _ in range(args.rounds)]
        alone, opa_alone = measure(acsd, 1), measure(opa, 1)
        peak, opa_peak = acsd.peak_mib(), opa.peak_mib()
        edit = acsd.take_up_edit(min((root / "policy").glob("*.rego")))
    ratio = statistics.median(other.cpu / mine.cpu for mine, other in rounds)
    mine, other = (Sample(*map(statistics.median, zip(*samples, strict=True))) for samples in zip(*rounds, strict=True))
    figures = zip(
        (mine.cpu, alone.p50, alone.p99, mine.p99, acsd.start_up),
        (other.cpu, opa_alone.p50, opa_alone.p99, other.p99, opa.start_up),
        strict=True,
    )
    times = [f"{duration(a)} / {duration(b)}" for a, b in figures]
    label = f"`{workload.name}`" + " †" * workload.serial
    cells = [label, size(statistics.mean(map(len, ours))), f"**{ratio:.1f}x**", *times, f"{peak} / {opa_peak} MiB"]
    print("|", " | ".join(cells), "|", duration(edit), "|", flush=True)
    return ratio, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acsd", required=True)
    parser.add_argument("--opa", default="opa")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[w.name for w in workloads.CORE + workloads.OTHERS])
    args = parser.parse_args()
    server_core, *spare = sorted(os.sched_getaffinity(0))
    if not spare:
        sys.exit("the benchmark needs two cores")
    os.sched_setaffinity(0, spare[:1])

    print("| Workload | Request | Less CPU | CPU each | p50 | p99 | p99, saturated | Start-up | Peak memory | Edit |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
    core_ratios, missed = [], []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads.CORE + workloads.OTHERS:
            if args.only and workload.name not in args.only:
                continue
            ratio, peak = compare(workload, args, server_core, Path(folder))
            in_core = workload in workloads.CORE
            if in_core:
                core_ratios.append(ratio)
            if ratio < (CORE_TARGET if in_core else 1):
                missed.append(f"{workload.name} is only {ratio:.1f}x")
            if peak >= SMALL_RSS_MIB and not workload.name.endswith("mib"):
                missed.append(f"{workload.name} took {peak} MiB")
    print("\nEach pair is acsd / OPA. † One request at a time.")
    if len(core_ratios) == len(workloads.CORE):
        mean = statistics.geometric_mean(core_ratios)
        print(f"The geometric mean of the first five is **{mean:.1f}x**.")
        if mean < MEAN_TARGET:
            missed.append(f"the mean is under {MEAN_TARGET}x")
    if missed:
        sys.exit("missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
