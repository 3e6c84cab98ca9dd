"""From requests to the audit records that hold their answers. The caller stores them before it replies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from regimen.errors import InvalidInputError
from regimen.service.live import LiveModel, Today
from regimen.service.questions import AuditedRequest, ModelRequest, ModelVersion, Question, References
from regimen.store.audit import AuditRecord, Stamp, new_stamps

NO_REFERENCES = References()

Answer = Mapping[str, Any]
Deliver = Callable[[Answer], Mapping[str, Any]]
"""Says what becomes of an answer, for its audit record. What is shown goes under `card`."""


class Asked(NamedTuple):
    request: ModelRequest
    understood: str  # the request as JSON
    caller: str
    deliver: Deliver | None = None


def as_understood(request: AuditedRequest) -> str:
    return request.model_dump_json(exclude_unset=True)


def answer_each(
    question: Question, model: LiveModel, today: Today, group: Sequence[Asked]
) -> list[AuditRecord | InvalidInputError]:
    version, knowledge = model.version, today.knowledge.digest
    used = ModelVersion(name=version.name, version=version.version, synthetic=version.synthetic)
    advised = question.ask(model.opened.model, [asked.request for asked in group], today.screen)
    outcomes: list[AuditRecord | InvalidInputError] = []
    for asked, advice, stamp in zip(group, advised, new_stamps(len(group)), strict=True):
        if isinstance(advice, InvalidInputError):
            outcomes.append(advice)
            continue
        request, understood, caller, deliver = asked
        answer = {"id": stamp[0], "model": used, **advice}
        record = _record(stamp, question.name, understood, answer, caller, request.references, knowledge)
        record["model"], record["version"] = version.name, version.version
        if deliver:
            delivery = deliver(answer)
            record["card_shown"], record["delivery"] = "card" in delivery, orjson.dumps(delivery).decode()
        outcomes.append(record)
    return outcomes


def record_without_model(
    question: str, understood: str, found: Answer, caller: str, references: References | None, knowledge: str
) -> AuditRecord:
    (stamp,) = new_stamps(1)
    return _record(stamp, question, understood, {"id": stamp[0], **found}, caller, references, knowledge)


def _record(
    stamp: Stamp,
    question: str,
    understood: str,
    answer: Answer,
    caller: str,
    references: References | None,
    knowledge: str,
) -> AuditRecord:
    references = references or NO_REFERENCES
    return {
        "id": stamp[0],
        "at": stamp[1],
        "caller": caller,
        "question": question,
        "patient": references.patient,
        "encounter": references.encounter,
        "clinician": references.clinician,
        "model": None,
        "version": None,
        "knowledge": knowledge,
        "input": understood,
        "output": orjson.dumps(answer).decode(),
        "card_shown": None,
        "delivery": None,
    }
