"""What an administrator waits for: the console's pages, and searches of the audit log."""

import random
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from regimen.store.audit import AuditLog, AuditRecord, new_stamps
from scripts.benchmarks.bench import Bench
from scripts.benchmarks.measuring import latency, show
from tests.installation import Installation

CALLS = 5
PATIENTS = 100_000
TEMPLATES = 1_000
PATIENCE = 300  # seconds
UNUSED_DRUG = "a drug that none names"  # which reads the whole log, so once is enough
FORMS = {
    "inpatient": {"patient.features.age": "67", "patient.features.sex": "male", "patient.allergies": "sulfa"},
    "hypertension": {
        "patient.age": "62",
        "patient.sex": "female",
        "patient.sbp": "162",
        "patient.dbp": "96",
        "none:patient.current_drugs": "on",
    },
}


def console(bench: Bench) -> None:
    """The console's pages, as served, for the demo's models and for larger ones."""
    _time_pages(bench, "demo", bench.demo)
    for stays in bench.sizes(1_000, 10_000):
        _time_pages(bench, f"{stays:,} stays", bench.hospital(stays).installation)


def _time_pages(bench: Bench, title: str, original: Installation) -> None:
    installation = bench.copy_of(original, f"console-{title}")
    with installation.server(log=bench.log) as (_, client):
        client.headers.update(installation.admin_headers())
        for version in installation.registry.versions():
            model = f"/console/models/{version.name}"
            for page, call in {
                "home": partial(client.get, "/"),
                "model": partial(client.get, model),
                "report": partial(client.get, f"{model}/report.html"),
                "form": partial(client.get, f"{model}/try"),
                "answer": partial(client.post, f"{model}/try", data=FORMS[version.kind]),
                "governance": partial(client.get, f"{model}/govern"),
            }.items():
                show(f"{title}, {version.kind}: {page}", latency([call] * CALLS))


def audit(bench: Bench) -> None:
    """Searches of up to a million audit records in SQLite, and the page that monitors them."""
    installation = bench.copy_of(bench.demo, "audit")
    log, rng = AuditLog(installation.database), random.Random(0)
    with installation.server(log=bench.log) as (_, client):
        client.headers.update(installation.admin_headers())
        client.timeout = PATIENCE
        for inpatient, outpatient in islice(
            zip(bench.inpatients, bench.outpatients, strict=True), TEMPLATES // 2
        ):
            client.post("/recommend", json=inpatient).raise_for_status()
            client.post("/drug-count", json=outpatient).raise_for_status()
        templates, written, early = installation.audit(), TEMPLATES, datetime.now(UTC).isoformat()
        for size in bench.sizes(100_000, 1_000_000):
            for _ in range(written, size, TEMPLATES):
                log.write([_copy(record, rng) for record in templates])
            written = size
            searches = {
                "the newest": {},
                "a patient": {"patient": "P000007"},
                "a time": {"until": early},
                "a common drug": {"drug": "aspirin"},
                UNUSED_DRUG: {"drug": "vancomycin"},
                "a version that never answered": {"model": "hypertension", "version": 2},
            }
            calls = {name: partial(client.get, "/audit", params=fields) for name, fields in searches.items()}
            calls["the governance page"] = partial(
                client.get, "/console/models/coronary-artery-disease/govern"
            )
            for name, call in calls.items():
                show(f"{size:,} records: {name}", latency([call] * (1 if name == UNUSED_DRUG else CALLS)))


def _copy(record: AuditRecord, rng: random.Random) -> AuditRecord:
    ((record_id, at),) = new_stamps(1)
    return {**record, "id": record_id, "at": at, "patient": f"P{rng.randrange(PATIENTS):06}"}
