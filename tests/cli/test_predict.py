import csv
import json
import multiprocessing

import pytest

from regimen.cli.sheets import COLUMNS, as_text
from regimen.service import batch
from regimen.service.questions import QUESTIONS

VISITS = """\
patient_id,age,sex,sbp,dbp,diabetes,current_drugs,allergies
007,62,F,162,96,Y,none,ACE inhibitors
008,70,M,1620,96,N,none,none
=1+1,55,M,150,95,,amlodipine 5 mg daily,@unheard
"""
FIRST = {"age": 62, "sex": "F", "sbp": 162, "dbp": 96, "diabetes": True, "current_drugs": []}


@pytest.fixture
def visits(tmp_path):
    (tmp_path / "visits.csv").write_text(VISITS)
    return tmp_path / "visits.csv"


def test_a_file_gets_the_answers_of_http_and_a_bad_row_loses_nothing(regimen, installation, client, visits):
    done = regimen("predict", visits, "--question", "therapy")
    first, refused, third = map(json.loads, done.out.splitlines())
    assert (done.status, refused["patient_id"]) == (1, "008")
    assert refused["error"].startswith("row 3: patient.sbp")
    assert "1620" not in done.err
    assert [(r["id"], r["patient"]) for r in installation.audit()] == [
        (first["id"], "007"),
        (third["id"], "=1+1"),
    ]

    over_http = client.post("/therapy", json={"patient": FIRST | {"allergies": ["ACE inhibitors"]}}).json()
    assert first == over_http | {"patient_id": "007", "id": first["id"]}


def test_a_training_file_can_be_scored_as_it_is(regimen, installation, generated):
    stays = generated["coronary-artery-disease"] / "stays.csv"
    done = regimen("predict", stays, "--limit", 3)
    answers = [json.loads(line) for line in done.out.splitlines()]
    assert (done.status, len(answers), answers[0]["stay_id"]) == (0, 300, "S000001")
    assert {len(period["drugs"]) for answer in answers for period in answer.get("periods", [])} == {3}


def test_several_processes_give_the_same_answers_in_order(regimen, installation, generated, monkeypatch):
    def answers():
        done = regimen("predict", generated["hypertension"] / "visits.csv")
        return [json.loads(line) | {"id": None} for line in done.out.splitlines()]

    regimen("knowledge", "block", "amlodipine")
    alone = answers()
    monkeypatch.setattr(batch, "PATIENTS_A_GROUP", 200)
    monkeypatch.setattr(batch, "BYTES_A_PROCESS", 1000)
    assert answers() == alone
    assert len(installation.audit()) == 2 * len(alone) == 1600
    assert "Blocked" in json.dumps(alone)


def test_ctrl_c_while_the_file_is_read_is_no_fault(regimen, installation, visits, monkeypatch):
    def interrupted(*_):
        for process in multiprocessing.active_children():
            process.terminate()
        raise KeyboardInterrupt

    monkeypatch.setattr(batch, "BYTES_A_PROCESS", 100)
    monkeypatch.setattr(batch, "read_patients", interrupted)
    done = regimen("predict", visits, "--output", "answers.csv")
    assert (done.status, "error" in done.err) == (130, False)
    assert not visits.with_name("answers.csv").exists()


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_sheet_has_a_row_for_each_patient_and_no_formula(regimen, installation, visits, question):
    visits.write_text(VISITS.replace("patient_id", "stay_id") if question.kind == "inpatient" else VISITS)
    regimen("predict", visits, "--question", question.name, "--output", "answers.csv")
    with visits.with_name("answers.csv").open(encoding="utf-8-sig", newline="") as sheet:
        header, *rows = csv.reader(sheet)
    assert header[1:-2] == list(COLUMNS[question.name])
    assert [row[0] for row in rows] == ["007", "008", "'=1+1"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


@pytest.mark.parametrize(
    ("cell", "safe"), [("-2+3", "'-2+3"), (" =A1", "' =A1"), ("a;=A1", "a;'=A1"), ("a-b", "a-b"), (-2, -2)]
)
def test_text_that_would_start_a_formula_is_quoted(cell, safe):
    assert as_text(cell) == safe


def test_the_patients_file_is_never_overwritten(regimen, installation, visits):
    assert regimen("predict", visits, "--model", "hypertension", "--output", visits).status == 1
    assert visits.read_text() == VISITS
