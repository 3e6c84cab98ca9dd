"""A fitted inpatient model, and its answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Self

import numpy as np

from regimen.errors import InvalidInputError
from regimen.inpatient.abstention import mostly_outlying, reason_to_abstain
from regimen.inpatient.answer import Period, Recommendation, RecommendedDrug
from regimen.inpatient.cases import Case, situations_of
from regimen.inpatient.counting import Matrix
from regimen.inpatient.course import Course, read_course
from regimen.inpatient.encoding import Column, Encoder
from regimen.inpatient.listing import Lister
from regimen.inpatient.overview import Overview
from regimen.inpatient.patient_reading import PatientReader, Reading
from regimen.inpatient.practice import Practice
from regimen.inpatient.question import Inpatient, InpatientQuestion
from regimen.inpatient.ranker import Ranker
from regimen.inpatient.regimens import Regimens
from regimen.inpatient.screening import Sieve, review_patient
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.safety import SafetyScreen
from regimen.learn.state import State
from regimen.records.exchange import InputReport
from regimen.records.tables import UNKNOWN
from regimen.records.values import site_key

BASIS = "These drugs were given to similar patients. That is past practice, not proof of benefit."
DRUGS_AT_ONCE = 4000
"""Patients times drugs. Their features then stay in the processor's cache."""


class InpatientModel:
    """The ranker recommends; the first paper's clusters and trees, and the cohort's practice, explain."""

    def __init__(
        self,
        encoder: Encoder,
        regimens: Regimens,
        ranker: Ranker,
        practice: Practice,
        overview: Overview,
        knowledge: Knowledge,
    ) -> None:
        self.encoder, self.regimens, self.ranker = encoder, regimens, ranker
        self.practice, self.overview = practice, overview
        self.n_periods = len(practice.in_cohort)
        self._formulary = knowledge.formulary
        self._reader = PatientReader(encoder, frozenset(practice.drugs), knowledge)
        self._lister = Lister(ranker, practice, regimens.sizes)
        self._drug_index = self._lister.drug_index
        self._site_index = {site_key(site): index for index, site in enumerate(ranker.sites)}
        self._continued = [frozenset(drugs) for drugs in practice.continued]

    def to_state(self) -> State:
        return {
            "columns": [asdict(column) for column in self.encoder.columns],
            "regimens": asdict(self.regimens),
            "ranker": self.ranker.to_state(),
            "practice": asdict(self.practice),
            "overview": self.overview,
        }

    @classmethod
    def from_state(cls, state: State, knowledge: Knowledge) -> Self:
        encoder = Encoder(Column(**column) for column in state["columns"])
        regimens, practice = Regimens(**state["regimens"]), Practice(**state["practice"])
        ranker = Ranker.from_state(state["ranker"], encoder)
        return cls(encoder, regimens, ranker, practice, state["overview"], knowledge)

    def recommendations(
        self, questions: Sequence[InpatientQuestion], screen: SafetyScreen
    ) -> list[Recommendation | InvalidInputError]:
        """Each is read alone. Those in the same period then share the arithmetic."""
        answers: dict[int, Recommendation | InvalidInputError] = {}
        by_period: dict[int, list[tuple[int, Case]]] = {}
        for place, question in enumerate(questions):
            try:
                case = self.read(question, screen)
            except InvalidInputError as error:
                answers[place] = error
            else:
                by_period.setdefault(case.course.period, []).append((place, case))
        at_once = 1 + DRUGS_AT_ONCE // len(self._drug_index)
        for alike in by_period.values():
            for start in range(0, len(alike), at_once):
                places, cases = zip(*alike[start : start + at_once], strict=True)
                answers.update(zip(places, self._answers(cases), strict=True))
        return [answers[place] for place in range(len(questions))]

    def read(self, question: InpatientQuestion, screen: SafetyScreen) -> Case:
        patient = question.patient
        reading = self._reader.read(patient)
        course = read_course(question, self.n_periods, self.practice.period_of_date, self._formulary)
        review = review_patient(screen, patient, reading, course)
        site = self._site_index.get(site_key(patient.site), UNKNOWN) if patient.site else UNKNOWN
        ignored = [
            *reading.ignored,
            *(["site"] if patient.site and site == UNKNOWN else []),
            *[order.text for order in course.started if order.drug not in self._drug_index],
            *[order.text for order in course.not_yet_started],
        ]
        inputs: InputReport = {"ignored": list(dict.fromkeys(ignored)), "unchecked": review.unchecked}
        return Case(reading, course, review, site, inputs, question.limit)

    def encoded(self, readings: Iterable[Reading]) -> Matrix:
        return self.encoder.standardise(np.array([reading.values for reading in readings]))

    def path_ends(self, patient: Inpatient) -> list[int]:
        """For each period, the node of the cluster's tree at which the path ends, before any screening."""
        neighbour = self.regimens.neighbours(self.encoded([self._reader.read(patient)]))[0]
        ends: list[int] = self.regimens.path_ends[neighbour].tolist()
        return ends

    def _answers(self, cases: Sequence[Case]) -> Iterator[Recommendation]:
        visible, ages = self.encoded(case.reading for case in cases), self.overview["ages"]
        abstentions = [
            reason_to_abstain(case.reading, self.encoder, ages, self._has_drugs(case.course), outlying)
            for case, outlying in zip(cases, mostly_outlying(visible, self.encoder), strict=True)
        ]
        kept = [place for place, reason in enumerate(abstentions) if not reason]
        advice = self._advice([cases[place] for place in kept], visible[kept])
        for case, reason in zip(cases, abstentions, strict=True):
            yield {"abstained": {"reason": reason}, "inputs": case.inputs} if reason else next(advice)

    def _has_drugs(self, course: Course) -> bool:
        return any(order.drug in self._drug_index for order in course.started)

    def _advice(self, cases: Sequence[Case], visible: Matrix) -> Iterator[Recommendation]:
        neighbours = self.regimens.neighbours(visible, patients_apart=len(cases))
        clusters = self.regimens.cluster[neighbours].tolist()
        situations = situations_of(cases, visible, self.n_periods, self._drug_index)
        lists = self._lister.lists(cases, clusters, situations)
        for case, neighbour, cluster in zip(cases, neighbours.tolist(), clusters, strict=True):
            size, profile = self.regimens.sizes[cluster], self.overview["profiles"][cluster]
            own_lists = islice(lists, self.n_periods - case.course.period)
            yield {
                "cluster": {"id": cluster + 1, "size": size, "description": profile["description"]},
                "periods": self._periods(case.course, neighbour, own_lists),
                "basis": BASIS,
                "inputs": case.inputs,
            }

    def _periods(
        self, course: Course, neighbour: int, lists: Iterable[tuple[list[RecommendedDrug], Sieve]]
    ) -> list[Period]:
        earlier = dict.fromkeys([order.drug for order in course.started])
        periods: list[Period] = []
        for period, (drugs, sieve) in enumerate(lists, course.period):
            periods.append(
                {
                    "period": period + 1,
                    "horizon": "next 24 hours" if course.live and not periods else "period",
                    "path": sieve.regimen(self.regimens.path(neighbour, period)),
                    "drugs": drugs,
                    "continued": sieve.regimen(filter(self._continued[period].__contains__, earlier)),
                    "withheld": sieve.withheld,
                }
            )
            for drug in drugs:
                earlier[drug["drug"]] = None
        return periods
