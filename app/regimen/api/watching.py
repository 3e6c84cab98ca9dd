"""Gives each request an id, one log line and its metrics. None of them holds anything that a caller wrote."""

import asyncio
import logging
import os
import random
import time
from functools import lru_cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from regimen.api.problems import problem

log = logging.getLogger(__name__)

PROBES = ("/health", "/ready", "/metrics")
# Replies are about patients: no cache may keep one, and no browser may take one for a page.
PRIVATE = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
LINES_A_WRITE = 14
"""They then fit in one atomic write to a pipe, so that those of several workers do not mix."""

_registry = CollectorRegistry()
_requests = Counter("regimen_requests", "Requests answered", ["route", "status"], registry=_registry)
_seconds = Histogram(
    "regimen_request_seconds", "Time to answer", ["route"], buckets=SECONDS, registry=_registry
)


def metrics_text() -> bytes:
    """With several workers, `regimen serve` has them share a folder, and this adds them up."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_registry)
    return generate_latest(MultiProcessCollector(None))  # type: ignore[no-untyped-call]


class Watching:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._ended: list[dict[str, Any]] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, request_id, status = time.perf_counter(), f"{random.getrandbits(64):016x}", 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *PRIVATE, (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            log.exception("unexpected error", extra={"lines": [{"request_id": request_id}]})
            if not status:
                await problem(500, "an unexpected error stopped this request")(scope, receive, send_with_id)
        self._note(scope, request_id, status, time.perf_counter() - began)

    def _note(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        # The route's pattern, since the address itself can hold an identifier.
        route = getattr(scope.get("route"), "path", "none")
        count, timing = _series(route, status)
        count.inc()
        timing.observe(seconds)
        if route in PROBES:
            return
        line = {"request_id": request_id, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        if cause := scope.get("cause"):
            line["cause"] = cause
        if caller := scope.get("auth"):
            line["caller"] = caller.name
        if status >= 500:
            log.error("request", extra={"lines": [line]})
            return
        if not self._ended:
            asyncio.get_running_loop().call_soon(self._log_ended)
        self._ended.append(line)

    def _log_ended(self) -> None:
        """The requests that ended in one turn of the event loop share a log record."""
        lines, self._ended = self._ended, []
        for start in range(0, len(lines), LINES_A_WRITE):
            log.info("request", extra={"lines": lines[start : start + LINES_A_WRITE]})


@lru_cache(maxsize=1024)
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(route, str(status)), _seconds.labels(route)
