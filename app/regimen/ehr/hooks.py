"""One hook call: gather the chart, ask through the advisor, and decide what the clinician sees."""

import asyncio
import hashlib
from contextlib import aclosing
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from regimen.ehr import hypertension_therapy, treatment_regimen
from regimen.ehr.cards import review_note, write_card
from regimen.ehr.chart import Chart
from regimen.ehr.messages import Card, HookRequest
from regimen.ehr.prefetch import Gathering
from regimen.ehr.service import Consultation, NoCard, Service
from regimen.errors import InvalidInputError
from regimen.service.advisor import Advisor
from regimen.service.asking import Answer
from regimen.service.questions import QUESTIONS, validated
from regimen.settings import Settings
from regimen.store.database import Database
from regimen.store.feedback import Feedback
from regimen.store.reviews import RuleReviews
from regimen.store.trust import FhirServers

SERVICES = {service.id: service for service in (hypertension_therapy.SERVICE, treatment_regimen.SERVICE)}

NOT_APPROVED = "the model's version is not approved"


class Hooks:
    def __init__(self, advisor: Advisor, database: Database, settings: Settings) -> None:
        self._advisor, self._settings = advisor, settings
        self._servers, self._reviews, self._feedback = (
            FhirServers(database),
            RuleReviews(database),
            Feedback(database),
        )

    async def call(self, service: Service, request: HookRequest, caller: str, now: datetime) -> Card:
        """Raises NoCard. Versions that await approval answer silently, down to the first approved one."""
        if request.hook not in service.hooks:
            raise InvalidInputError("hook", f"must be {' or '.join(service.hooks)}")
        if request.hook == "order-select" and request.context.draft_orders is None:
            raise InvalidInputError("context.draftOrders", "is required by order-select")
        chart = await self._chart(service, request, now)
        live, kind = self._advisor.live, QUESTIONS[service.question].kind
        models = [model for model in live.models.values() if model.version.kind == kind]
        if not models:
            raise NoCard("no model is live")
        # Real before synthetic; then, so that a waiting version is heard beside the one in use, silent first.
        models.sort(key=lambda model: (model.version.synthetic, model.version.approved, model.version.name))
        formulary = live.today.knowledge.formulary
        for consultation in await asyncio.to_thread(service.consult, chart, models, formulary):
            delivery = await self._ask(service, request, chart, consultation, caller)
            if consultation.model.version.approved:
                break
        if "card" not in delivery:
            raise NoCard(delivery["no_card"])
        card: Card = delivery["card"]
        return card

    async def _chart(self, service: Service, request: HookRequest, now: datetime) -> Chart:
        async with aclosing(Gathering(request, now, self._servers, self._settings)) as gathering:
            await gathering.begin(service.prefetch)
            chart = gathering.chart
            if chart.patient is None:
                raise NoCard("the EHR has no such patient")
            if chart.patient.has_died:
                raise NoCard("the patient has died")
            if service.for_inpatients != (chart.stay is not None):
                raise NoCard(
                    "no open inpatient encounter" if service.for_inpatients else "the patient is an inpatient"
                )
            await gathering.finish(service.ages.slowly)
        return chart

    async def _ask(
        self, service: Service, request: HookRequest, chart: Chart, consultation: Consultation, caller: str
    ) -> dict[str, Any]:
        """What became of the answer, as its audit record has it."""
        version, knowledge = consultation.model.version, self._advisor.live.today.knowledge.digest
        stay = chart.stay
        references = {
            "patient": chart.patient_id,
            "encounter": request.context.encounter_id or (stay.id if stay else None),
            "clinician": request.context.user_id,
        }
        question = QUESTIONS[service.question]
        asked = validated(
            question.request, consultation.question | {"model": version.name, "references": references}
        )
        inputs = _digest([service.id, chart.patient_id, version.checksum, knowledge, consultation.inputs])
        overridden, reviews = await asyncio.to_thread(
            lambda: (self._feedback.is_overridden(inputs), self._reviews.all())
        )
        delivery: dict[str, Any] = {
            "service": service.id,
            "hook": request.hook,
            "hook_instance": request.hook_instance,
        }

        def deliver(answer: Answer) -> dict[str, Any]:
            try:
                advice = consultation.advise(answer)
                # Another version may have gone live since the model was chosen.
                if not version.approved or answer["model"]["version"] != version.version:
                    raise NoCard(NOT_APPROVED)
                if overridden:
                    raise NoCard("overridden, and its inputs have not changed")
                delivery["fingerprint"] = inputs
                delivery["card"] = write_card(advice, answer["id"], version, review_note(reviews, knowledge))
            except NoCard as reason:
                delivery["no_card"] = str(reason)
            return delivery

        await self._advisor.answer(question, asked, caller, deliver)
        return delivery


def _digest(value: object) -> str:
    return hashlib.sha256(to_json(value)).hexdigest()
