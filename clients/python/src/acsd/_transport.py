"""A pool of connections to one server. It follows no redirect and uses no proxy."""

import io
import os
import re
import socket
import ssl
import threading
import time
import weakref
from collections import deque
from concurrent.futures import Future
from http.client import HTTPException, HTTPMessage, HTTPResponse
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

# An answer can hold the server's largest snapshot four times.
_MAX_ANSWER_BYTES = 128 << 20
_MAX_IDLE_SECONDS = 60
_SEND_BYTES = 256 << 10


class Answer(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


class _Call(io.RawIOBase):
    """One call on a socket. A socket's own timeout restarts with every byte; this deadline does not."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._deadline = sock, deadline
        self.answered = False

    def _timed(self) -> socket.socket:
        self._sock.settimeout(_remaining(self._deadline))
        return self._sock

    def send(self, message: bytes) -> None:
        rest = memoryview(message)
        while rest:
            rest = rest[self._timed().send(rest[:_SEND_BYTES]) :]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._timed().recv_into(buffer)
        self.answered |= size > 0
        return size

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)


class Transport:
    def __init__(self, url: str, token: str, tls: ssl.SSLContext | None) -> None:
        self._unix = url.removeprefix("unix:") if url.startswith("unix:") else ""
        if not self._unix and not re.fullmatch(r"https?://(?![:/])[^\x00- \x7f-\U0010ffff@?#]+", url):
            raise ValueError("the URL of acsd must be http://HOST:PORT, https://HOST:PORT or unix:PATH")
        if not re.fullmatch(r"[!-~]*", token):
            raise ValueError("the token must be one word of printable ASCII")
        base = urlsplit("http://localhost" if self._unix else url)
        self._tls = (tls or ssl.create_default_context()) if base.scheme == "https" else None
        self._address = base.hostname, base.port or (443 if self._tls else 80)
        self._prefix = base.path.rstrip("/")
        self._headers = f"Host: {base.netloc}\r\nContent-Type: application/json\r\n"
        if token:
            self._headers += f"Authorization: Bearer {token}\r\n"
        self._idle: deque[tuple[socket.socket, int, float]] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def exchange(self, path: str, body: bytes, deadline: float) -> Answer:
        """Post the body, or get the path if there is none."""
        head = f"{'POST' if body else 'GET'} {self._prefix}{path} HTTP/1.1\r\n{self._headers}"
        message = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body
        while True:
            pooled = self._take_idle()
            sock = pooled or self._connect_by(deadline)
            call = _Call(sock, deadline)
            try:
                answer, reusable = _round_trip(call, message)
            except BaseException as error:
                sock.close()
                # Deciding changes nothing, so it is safe to resend when a pooled connection has gone stale.
                if pooled and not call.answered and isinstance(error, ConnectionError | ssl.SSLEOFError):
                    continue
                raise
            if reusable:
                self._idle.append((sock, os.getpid(), time.monotonic()))
            else:
                sock.close()
            return answer

    def close(self) -> None:
        _close_all(self._idle)

    def _take_idle(self) -> socket.socket | None:
        while True:
            try:
                sock, owner, since = self._idle.pop()
            except IndexError:
                return None
            # After a fork, two processes on one socket could read each other's verdicts.
            if owner == os.getpid() and time.monotonic() - since < _MAX_IDLE_SECONDS and _is_silent(sock):
                return sock
            sock.close()

    def _connect_by(self, deadline: float) -> socket.socket:
        """Connect in a thread, because nothing else puts a limit on resolving a name."""
        connected: Future[socket.socket] = Future()
        timeout = _remaining(deadline)

        def connect() -> None:
            try:
                connected.set_result(self._connect(timeout))
            except Exception as error:
                connected.set_exception(error)

        threading.Thread(target=connect, daemon=True).start()
        return connected.result(timeout)

    def _connect(self, timeout: float) -> socket.socket:
        if self._unix:
            with socket.socket(socket.AF_UNIX) as sock:
                sock.settimeout(timeout)
                sock.connect(self._unix)
                return sock.dup()
        sock = socket.create_connection(self._address, timeout)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._tls.wrap_socket(sock, server_hostname=self._address[0]) if self._tls else sock


def _round_trip(call: _Call, message: bytes) -> tuple[Answer, bool]:
    call.send(message)
    with HTTPResponse(cast(socket.socket, call)) as response:
        response.begin()
        body = response.read(_MAX_ANSWER_BYTES) if (response.length or 0) <= _MAX_ANSWER_BYTES else b""
        if response.length or response.read(1):
            raise HTTPException("the answer from acsd is cut short or too long")
        return Answer(response.status, response.headers, body), not response.will_close


def _is_silent(sock: socket.socket) -> bool:
    """Whatever arrives on an idle connection is no answer to the next question."""
    sock.setblocking(False)
    try:
        sock.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
    return False


def _remaining(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError("acsd did not answer in time")
    return seconds


def _close_all(idle: deque[tuple[socket.socket, int, float]]) -> None:
    while idle:
        idle.pop()[0].close()
