import asyncio
import json
import logging

from fastapi import Response
from prometheus_client.parser import text_string_to_metric_families

from regimen.api import rate_limit
from regimen.api.authentication import Caller
from regimen.api.rate_limit import RateLimit
from regimen.api.watching import Watching
from regimen.cli.logs import JsonFormatter
from regimen.inpatient.patient_reading import PatientReader
from regimen.service.questions import EXAMPLES
from tests.installation import wait_until

ATOMIC_BYTES = 4096  # of a write to a pipe, on Linux


def log_lines(caplog):
    ours = (record for record in caplog.records if record.name == "regimen.api.watching")
    return [json.loads(line) for record in ours for line in JsonFormatter().format(record).splitlines()]


def requests_counted(client, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == "regimen_requests_total" and s.labels == labels)


def test_a_request_is_logged_and_counted_by_its_route_and_not_its_address(client, caplog):
    before = requests_counted(client, route="/models/{name}", status="404")
    with caplog.at_level(logging.INFO):
        response = client.get("/models/quux?patient=quux")
        wait_until(lambda: log_lines(caplog))
    (line,) = log_lines(caplog)
    assert line["request_id"] == response.headers["x-request-id"]
    assert (line["route"], line["status"], line["caller"]) == ("/models/{name}", 404, "ehr")
    assert requests_counted(client, route="/models/{name}", status="404") == before + 1
    assert "quux" not in json.dumps(line) + client.get("/metrics").text


def test_the_longest_lines_are_all_logged_in_writes_that_a_pipe_keeps_whole(client, caplog):
    route = max(client.app.routes, key=lambda route: len(getattr(route, "path", "")))
    scope = {"type": "http", "route": route, "auth": Caller("ehr:" + "x" * 64, "predict")}
    watching = Watching(Response())

    async def send(_):
        pass

    async def end_together():
        await asyncio.gather(*(watching(scope, None, send) for _ in range(40)))

    with caplog.at_level(logging.INFO):
        asyncio.run(end_together())
    assert len(log_lines(caplog)) == 40
    assert max(len(JsonFormatter().format(record)) for record in caplog.records) < ATOMIC_BYTES


def test_a_fault_is_a_500_whose_log_shows_the_place_and_not_the_patient(client, caplog, monkeypatch):
    def fail(_, patient):
        raise ValueError(patient.allergies)

    monkeypatch.setattr(PatientReader, "read", fail)
    response = client.post("/recommend", json=EXAMPLES["inpatient"])
    assert (response.status_code, response.headers["content-type"]) == (500, "application/problem+json")
    assert log_lines(caplog)[0]["trace"].endswith("ValueError")
    assert "penicillin" not in json.dumps(log_lines(caplog)) + response.text


def test_one_key_past_its_rate_does_not_hold_up_another(installation):
    with installation.client(requests_per_minute=2) as client:
        replies = [client.get("/models") for _ in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        assert 1 <= int(replies[-1].headers["retry-after"]) <= 30
        assert client.get("/models", headers=installation.admin_headers()).status_code == 200


def test_tokens_come_back_evenly_and_do_not_pile_up(monkeypatch):
    limit = RateLimit(per_minute=3)

    def wait_at(second):
        with monkeypatch.context() as clock:
            clock.setattr(rate_limit.time, "monotonic", lambda: second)
            return limit.wait_for("ehr")

    assert [wait_at(second) for second in (0, 0, 0, 5, 20, 20)] == [0, 0, 0, 15, 0, 20]
    assert [wait_at(900) for _ in range(4)] == [0, 0, 0, 20]
