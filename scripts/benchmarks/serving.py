"""Requests a second over HTTP."""

import csv
from contextlib import ExitStack
from functools import partial

from regimen.synthetic.clinics import TARGET, write_visits
from regimen.synthetic.demo import VISITS
from scripts.benchmarks import questions
from scripts.benchmarks.bench import Bench
from scripts.benchmarks.load import Route, race
from scripts.benchmarks.measuring import at_least, latency, show
from scripts.benchmarks.peer.forest import Patient
from scripts.benchmarks.peers import PACKAGE
from tests.postgres import find_programs, running_postgres

FASTAPI, BENTOML = "FastAPI with the forest", "BentoML with the forest, batching"
WIDE = "/recommend, model of 1,000 MIMIC-like stays"


def serving(bench: Bench) -> None:
    """Each question with one worker, beside the paper's forest on FastAPI, BentoML and MLflow."""
    with ExitStack() as servers:
        demo = servers.enter_context(bench.serving(bench.demo))
        routes = {path: demo(path, bench.outpatients) for path in ("/drug-count", "/therapy", "/progression")}
        routes["/recommend"] = demo("/recommend", bench.inpatients)
        if not bench.quick:
            hospital = servers.enter_context(bench.serving(bench.hospital(1_000).installation))
            routes[WIDE] = hospital("/recommend", questions.for_mimic_model())
        rates = race(routes | _peer_routes(bench, servers), bench.rounds, bench.seconds)
    at_least("/drug-count over FastAPI", rates["/drug-count"] / rates[FASTAPI], 20)
    at_least("/drug-count over BentoML", rates["/drug-count"] / rates[BENTOML], 5)
    for name in ("/therapy", "/recommend", WIDE):
        if name in rates:
            at_least(f"{name} over FastAPI", rates[name] / rates[FASTAPI], 10)


def alone(bench: Bench) -> None:
    """Each question, for one caller who has the server to itself."""
    with bench.demo.server(log=bench.log) as (_, client):
        for path in ("/drug-count", "/therapy", "/progression", "/recommend"):
            bodies = bench.inpatients if path == "/recommend" else bench.outpatients
            show(path, latency(partial(client.post, path, json=body) for body in bodies))


def workers(bench: Bench) -> None:
    """One and two workers on PostgreSQL, which shares the cores with them and with wrk."""
    if not (programs := find_programs()):
        show("skipped", "PostgreSQL is not installed")
        return
    with running_postgres(programs) as postgres, ExitStack() as servers:
        installation = bench.copy_of(bench.demo, "postgres", postgres.new_database())
        routes = {}
        for count in (1, 2):
            route = servers.enter_context(bench.serving(installation, count))
            for path, bodies in (("/drug-count", bench.outpatients), ("/recommend", bench.inpatients)):
                routes[f"{path}, --workers {count}"] = route(path, bodies)
        race(routes, bench.rounds, bench.seconds)


def _peer_routes(bench: Bench, servers: ExitStack) -> dict[str, Route]:
    """The same patients, each in the form that is quickest for that peer. MLflow gets them encoded."""
    _fit_forest(bench)
    fastapi, bentoml, mlflow = (
        servers.enter_context(bench.peers.server(*command.split()))
        for command in (
            f"uvicorn {PACKAGE}.fastapi_app:app",
            f"bentoml serve {PACKAGE}.bentoml_service:DrugCount",
            "mlflow models serve --model-uri mlflow-model --env-manager local --workers 1",
        )
    )
    patients = [Patient(**request["patient"]) for request in bench.outpatients]
    plain = [{"patient": patient.model_dump()} for patient in patients]
    return {
        FASTAPI: Route(fastapi, "/drug-count", plain),
        BENTOML: Route(bentoml, "/drug-count", [{"patients": [each["patient"]]} for each in plain]),
        "MLflow with the forest": Route(
            mlflow, "/invocations", [{"inputs": each.rows()} for each in patients]
        ),
        "FastAPI with a constant reply": Route(fastapi, "/constant", plain),
    }


def _fit_forest(bench: Bench) -> None:
    path = bench.generated(write_visits, VISITS) / "visits.csv"
    with path.open(encoding="utf-8") as file:
        visits = list(csv.DictReader(file))
    bench.peers.call(
        "forest:fit",
        [request["patient"] for request in questions.from_file(path, "hypertension")],
        [len(visit["drugs"].split("|")) for visit in visits],
        [all([float(visit["sbp_after"]), float(visit["dbp_after"])] < TARGET) for visit in visits],
    )
