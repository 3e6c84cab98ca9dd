"""Reading the audit log: searching it, and asking a recorded question again."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from regimen.errors import ConflictError, InvalidInputError
from regimen.knowledge.formulary import Formulary
from regimen.service.asking import Asked, answer_each, record_without_model
from regimen.service.extractions import EXTRACTIONS
from regimen.service.live import LiveModel, Today
from regimen.service.questions import QUESTIONS, Identifier, validated
from regimen.service.stored import open_version
from regimen.store.audit import AuditFilter, AuditHeading, AuditLog, AuditRecord
from regimen.store.feedback import CardFeedback, Feedback
from regimen.store.registry import Registry


class AuditSearch(BaseModel):
    """A record must fit every field that is given. A time without a zone is UTC."""

    model_config = ConfigDict(extra="forbid")

    patient: Identifier | None = Field(None, description="As sent in `references.patient`.")
    drug: Identifier | None = Field(None, description="An ingredient or brand that the answer names.")
    model: Identifier | None = None
    version: int | None = Field(None, ge=1, lt=2**31)
    since: datetime | None = None
    until: datetime | None = None

    def as_filter(self, formulary: Formulary) -> AuditFilter:
        drugs = formulary.resolve(self.drug).drugs if self.drug else ()
        if self.drug and not drugs:
            raise InvalidInputError("drug", "is not a drug")
        return AuditFilter(
            patient=self.patient,
            model=self.model,
            version=self.version,
            drugs=drugs,
            since=_zoned(self.since),
            until=_zoned(self.until),
        )


class AuditEntry(AuditHeading):
    """An audit record. It holds patient data."""

    input: dict[str, Any]
    output: dict[str, Any]
    card_shown: bool | None
    """Null unless the question came by CDS Hooks."""
    delivery: dict[str, Any] | None
    """The hook call, and its card or why it had none."""
    feedback: list[CardFeedback]
    """What was done with a card that was shown, oldest first."""


class Replay(TypedDict):
    same_answer: bool
    same_knowledge: bool
    """False if an import, a block or an upgrade has changed the safety screen since."""
    recorded: dict[str, Any]
    replayed: dict[str, Any]


def entry(log: AuditLog, record: AuditRecord) -> AuditEntry:
    return {
        **record,
        "input": json.loads(record["input"]),
        "output": json.loads(record["output"]),
        "delivery": json.loads(record["delivery"] or "null"),
        "feedback": Feedback(log.database).on(record["id"]) if record["card_shown"] else [],
    }


def search(
    log: AuditLog, wanted: AuditSearch, formulary: Formulary, *, newest_first: bool
) -> Iterator[AuditEntry]:
    records = log.records(wanted.as_filter(formulary), newest_first=newest_first)
    return (entry(log, record) for record in records)


def find(log: AuditLog, record_id: str) -> AuditEntry:
    return entry(log, log.find(record_id))


def replay(record: AuditRecord, registry: Registry, today: Today) -> Replay:
    """Asks the version that answered then, live or not, with today's knowledge. It is not audited."""
    asked, recorded = json.loads(record["input"]), json.loads(record["output"])
    if extraction := EXTRACTIONS.get(record["question"]):
        answer = extraction.extract(validated(extraction.request, asked), today)
    elif (question := QUESTIONS.get(record["question"])) and record["model"]:
        version = registry.find(record["model"], record["version"])
        model = LiveModel(version, open_version(registry, version, [today.knowledge]))
        again = Asked(validated(question.request, asked), record["input"], record["caller"])
        (outcome,) = answer_each(question, model, today, [again])
        if isinstance(outcome, InvalidInputError):
            raise outcome
        answer = json.loads(outcome["output"])
    else:
        raise ConflictError(f"a record of {record['question']} holds no question to ask again")
    replayed = to_jsonable_python({"id": None, **answer} | {"id": record["id"]})
    return Replay(
        same_answer=replayed == recorded,
        same_knowledge=today.knowledge.digest == record["knowledge"],
        recorded=recorded,
        replayed=replayed,
    )


def prune(log: AuditLog, before: datetime, actor: str) -> int:
    """The order is recorded first, so that a pruning that is cut short still has its record."""
    order = json.dumps({"before": before.isoformat()})
    log.write([record_without_model("audit/prune", order, {}, actor, None, "")])
    return log.prune(before)


def _zoned(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=UTC) if moment and moment.tzinfo is None else moment
