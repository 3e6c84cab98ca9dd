"""Puts the HTTP service together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from regimen.api import routes
from regimen.api.authentication import DOCS_ASSETS, Authentication, Gate
from regimen.api.bodies import Shortcut
from regimen.api.openapi import complete_schema
from regimen.api.problems import EXPECTED_ERRORS, as_problem
from regimen.api.rate_limit import RateLimit
from regimen.api.watching import Watching
from regimen.console import routes as console
from regimen.console.rendering import CREDIT
from regimen.ehr import routes as cds_hooks
from regimen.service.advisor import Advisor
from regimen.service.garbage import collect_rarely
from regimen.settings import Settings
from regimen.store.database import Database


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings.from_environment()
    database = Database(settings.database_url.get_secret_value())
    advisor = Advisor(database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with database:
            following = asyncio.create_task(advisor.live.follow())
            yield
            following.cancel()
            await asyncio.wait([following])

    app = FastAPIOffline(
        title="Regimen",
        summary="Clinical decision support learned from a hospital's own records.",
        description=CREDIT,
        version=version("regimen-cds"),
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, as_problem),
        redoc_url=None,
        static_url=DOCS_ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's telemetry would hand validation errors, with the patient's values, to any exporter.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.settings = settings
    gate = Gate(advisor.live, RateLimit(settings.requests_per_minute))
    # A middleware runs before those that were added earlier.
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(Authentication, gate=gate)
    routes.add_question_routes(app.router, advisor)
    cds_hooks.mount(app, advisor, gate, database, settings)
    app.add_middleware(Watching)
    routes.add_model_routes(app.router, advisor)
    routes.add_audit_routes(app.router, advisor)
    routes.add_probe_routes(app.router, advisor)
    console.mount(app, advisor, gate, database)

    generate_schema = app.openapi

    def openapi() -> dict[str, object]:
        return complete_schema(generate_schema(), gate)

    app.openapi = openapi  # type: ignore[method-assign]
    return app


def create_worker_app() -> FastAPI:
    """For a process that does nothing but serve."""
    app = create_app()
    collect_rarely()
    return app
