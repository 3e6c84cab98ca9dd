"""The one way to an answer, from any interface: choose the model, screen, and audit before replying."""

import asyncio
from collections.abc import Sequence
from functools import partial

from regimen.errors import NotFoundError
from regimen.service.asking import Asked, Deliver, answer_each, as_understood, record_without_model
from regimen.service.extractions import Extraction
from regimen.service.groups import Groups
from regimen.service.live import Live, LiveModel, Today
from regimen.service.questions import AuditedRequest, ModelRequest, Question
from regimen.store.audit import AuditLog, AuditRecord
from regimen.store.database import Database

LONG_REQUEST = 10_000
"""Characters. A longer request can take many milliseconds, so it is answered in a thread."""

_Answerer = tuple[Question, LiveModel, Today]
_Outcome = AuditRecord | Exception


class Advisor:
    """Requests that arrive together are answered together, and share one commit of the audit log."""

    def __init__(self, database: Database) -> None:
        self.live = Live(database)
        self.audit = AuditLog(database)
        self._groups: Groups[tuple[_Answerer, Asked] | AuditRecord, AuditRecord] = Groups(self._see_through)

    async def answer(
        self, question: Question, request: ModelRequest, caller: str, deliver: Deliver | None = None
    ) -> str:
        """The answer as JSON, once its audit record is durable."""
        try:
            model = self.live.choose(question.kind, request.model)
        except NotFoundError:
            # It may have been trained since the last refresh.
            await asyncio.to_thread(self.live.refresh)
            model = self.live.choose(question.kind, request.model)
        answerer = question, model, self.live.today
        asked = Asked(request, as_understood(request), caller, deliver)
        if len(asked.understood) <= LONG_REQUEST:
            return (await self._groups.join((answerer, asked)))["output"]
        (outcome,) = await asyncio.to_thread(answer_each, *answerer, [asked])
        if isinstance(outcome, Exception):
            raise outcome
        return (await self._groups.join(outcome))["output"]

    async def extract(self, extraction: Extraction, request: AuditedRequest, caller: str) -> str:
        today, understood = self.live.today, as_understood(request)
        work = partial(extraction.extract, request, today)
        found = await asyncio.to_thread(work) if len(understood) > LONG_REQUEST else work()
        record = record_without_model(
            extraction.name, understood, found, caller, request.references, today.knowledge.digest
        )
        return (await self._groups.join(record))["output"]

    async def _see_through(self, group: list[tuple[_Answerer, Asked] | AuditRecord]) -> list[_Outcome]:
        """Answers those of the group that have no record yet, and then stores every record."""
        outcomes: dict[int, _Outcome] = {}
        unanswered: dict[_Answerer, dict[int, Asked]] = {}
        for place, member in enumerate(group):
            if isinstance(member, tuple):
                unanswered.setdefault(member[0], {})[place] = member[1]
            else:
                outcomes[place] = member
        for answerer, asked in unanswered.items():
            outcomes.update(zip(asked, _answer_apart_on_a_fault(answerer, [*asked.values()]), strict=True))
        if records := [outcome for outcome in outcomes.values() if not isinstance(outcome, Exception)]:
            await asyncio.get_running_loop().run_in_executor(None, self.audit.write, records)
        return [outcomes[place] for place in range(len(group))]


def _answer_apart_on_a_fault(answerer: _Answerer, group: list[Asked]) -> Sequence[_Outcome]:
    """So that only the request that met the fault fails."""
    try:
        return answer_each(*answerer, group)
    except Exception as fault:
        if len(group) == 1:
            return [fault]
    return [outcome for asked in group for outcome in _answer_apart_on_a_fault(answerer, [asked])]
