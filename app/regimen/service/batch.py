"""Answers a whole file of patients, each screened and audited as a request over HTTP would be."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed

from regimen.errors import InvalidInputError
from regimen.knowledge.bundle import Knowledge
from regimen.records.patients import Patients, read_patients
from regimen.records.rules import ReadingRules
from regimen.records.table import has_column
from regimen.service import archive
from regimen.service.advisor import Advisor
from regimen.service.asking import Asked, answer_each, as_understood
from regimen.service.garbage import collect_rarely
from regimen.service.live import Live, LiveModel, Today
from regimen.service.questions import QUESTIONS, Question, validated
from regimen.service.stored import open_model
from regimen.store.audit import AuditRecord, stored_values
from regimen.store.registry import Version

PATIENTS_A_GROUP = 2000
PATIENTS_AT_ONCE = 128
"""Few enough that all they need stays in the processor's cache."""
BYTES_A_PROCESS = 2_000_000
"""For less of a file, starting a process takes longer than it saves."""
REFERENCE_OF = {"stay_id": "encounter", "patient_id": "patient"}


class Job(NamedTuple):
    """`options` are further fields of every request, such as `limit`.

    `write` makes a patient's line of output, from its id and its answer as JSON.
    """

    question: str
    options: Mapping[str, Any]
    caller: str
    write: Callable[[str, str], bytes]


class Refusal(NamedTuple):
    id: str
    error: str  # names what is wrong with the patient's row


@dataclass(frozen=True)
class _Setup:
    """All that another process needs in order to answer, since it has no database."""

    version: Version
    model: bytes
    knowledge: bytes


def choose(
    live: Live, path: Path, question_name: str | None, model_name: str | None
) -> tuple[Question, LiveModel]:
    """The kind of model follows from the question, the model's name, or else the file's id column."""
    kind = QUESTIONS[question_name].kind if question_name else None
    if not (kind or model_name) and path.is_file():
        kind = "inpatient" if has_column(path, "stay_id") else "hypertension"
    model = live.choose(kind, model_name)
    usual = next(name for name, question in QUESTIONS.items() if question.kind == model.version.kind)
    return QUESTIONS[question_name or usual], model


def score_file(
    advisor: Advisor, path: Path, rules: ReadingRules, model: LiveModel, job: Job
) -> Iterator[list[bytes | Refusal]]:
    """Each group's lines of output, in the file's order, once their audit records are durable."""
    knowledge = archive.pack({"knowledge": advisor.live.today.knowledge.to_document()})
    setup = _Setup(model.version, advisor.live.registry.content(model.version), knowledge)
    processes = min(cpu_count(), 1 + (path.stat().st_size // BYTES_A_PROCESS if path.is_file() else 0))
    with Parallel(processes, return_as="generator", batch_size=1, initializer=collect_rarely) as pool:
        # The other processes start while this one reads the file.
        starting = pool(delayed(_start)(setup) for _ in range(processes))
        try:
            patients, row = read_patients(path, QUESTIONS[job.question].kind, rules)
        finally:
            # Ctrl+C ends them too, which is no fault. Any other cause shows again when they answer.
            with suppress(BrokenExecutor):
                list(starting)
        starts = range(0, len(patients.ids), PATIENTS_A_GROUP)
        groups = (patients[start : start + PATIENTS_A_GROUP] for start in starts)
        answered = pool(delayed(_answer_group)(setup, job, group) for group in groups)
        for start, (outcomes, records) in zip(starts, answered, strict=True):
            advisor.audit.write_values(records)
            yield [
                each if isinstance(each, bytes) else Refusal(patients.ids[index], f"row {row(index)}: {each}")
                for index, each in enumerate(outcomes, start)
            ]


def _start(setup: _Setup) -> None:
    _opened(setup)


def _answer_group(
    setup: _Setup, job: Job, patients: Patients
) -> tuple[list[bytes | InvalidInputError], list[object]]:
    """Each patient's line or refusal, and the audit records as they are stored."""
    outcomes = [
        outcome
        for start in range(0, len(patients.ids), PATIENTS_AT_ONCE)
        for outcome in _answers(*_opened(setup), job, patients[start : start + PATIENTS_AT_ONCE])
    ]
    lines = [
        outcome if isinstance(outcome, InvalidInputError) else job.write(patient_id, outcome["output"])
        for patient_id, outcome in zip(patients.ids, outcomes, strict=True)
    ]
    return lines, stored_values([each for each in outcomes if not isinstance(each, InvalidInputError)])


def _answers(
    model: LiveModel, today: Today, job: Job, patients: Patients
) -> list[AuditRecord | InvalidInputError]:
    question, reference = QUESTIONS[job.question], REFERENCE_OF[patients.id_column]
    group: list[Asked] = []
    refused: dict[int, InvalidInputError] = {}
    for place, (patient_id, patient) in enumerate(zip(patients.ids, patients.as_requested(), strict=True)):
        fields = {"patient": patient, "references": {reference: patient_id}, **job.options}
        try:
            request = validated(question.request, fields)
        except InvalidInputError as error:
            refused[place] = error
        else:
            group.append(Asked(request, as_understood(request), job.caller))
    answers = iter(answer_each(question, model, today, group))
    return [refused.get(place) or next(answers) for place in range(len(patients.ids))]


@lru_cache(maxsize=1)
def _opened(setup: _Setup) -> tuple[LiveModel, Today]:
    knowledge = Knowledge.from_document(archive.unpack(setup.knowledge, "knowledge"))
    return LiveModel(setup.version, open_model(setup.model, [knowledge])), Today.of(knowledge)
