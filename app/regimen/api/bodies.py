"""Reads a request's JSON body, within the size limit, straight into its pydantic model."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, get_type_hints

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from regimen.api.authentication import route_path
from regimen.api.problems import EXPECTED_ERRORS, as_problem


class JsonRoute(APIRoute):
    """For an endpoint `(body, request) -> Response`, which FastAPI documents as usual.

    Parsing and validating in one pass is faster than FastAPI's own two, and stops at a nesting of 200.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        body_type = get_type_hints(self.endpoint)["body"]

        async def handle(request: Request) -> Response:
            try:
                body = body_type.model_validate_json(await read_body(request))
            except ValidationError as error:
                raise RequestValidationError(error.errors(include_input=False, include_url=False)) from None
            response: Response = await self.endpoint(body, request)
            return response

        return handle


class Shortcut:
    """Hands a POST straight to its `JsonRoute`, which needs none of the layers below FastAPI's middleware."""

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = {
            route.path: (route, route.get_route_handler()) for route in routes if isinstance(route, JsonRoute)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = self._app
        if scope.get("method") == "POST" and (found := self._routes.get(route_path(scope))):
            scope["route"], handle = found
            request = Request(scope, receive)
            try:
                reply = await handle(request)
            except EXPECTED_ERRORS as error:
                reply = await as_problem(request, error)
        await reply(scope, receive, send)


async def read_body(request: Request) -> bytearray:
    # Starlette's own limit answers in plain text, not as a problem.
    limit = request.app.state.settings.max_body_bytes
    body, more = bytearray(), True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "the connection closed before the body ended")
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > limit:
            raise HTTPException(413, f"the body is larger than {limit:,} bytes")
    # Windows tools write a byte-order mark, which RFC 8259 lets a parser ignore.
    return body.removeprefix(BOM_UTF8)
