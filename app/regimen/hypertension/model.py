"""A trained hypertension model, and its three answers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, cycle
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from regimen.errors import InvalidInputError
from regimen.hypertension import guidance
from regimen.hypertension.answer import Basis, CountChance, DrugCount, Flag, Progression, Therapy
from regimen.hypertension.experience import Experience
from regimen.hypertension.flags import measurement_flags, pressure_flags
from regimen.hypertension.habits import Habits
from regimen.hypertension.intake import Intake, Reception
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import COUNTS, MOST_DRUGS, PAPER_FEATURES, Array
from regimen.hypertension.progression import Chain
from regimen.hypertension.question import HypertensionQuestion
from regimen.hypertension.recipe import HypertensionRecipe
from regimen.hypertension.response import Response
from regimen.hypertension.therapy import Prescriber
from regimen.hypertension.traits import TraitScale
from regimen.hypertension.worth import Worth
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.measurements import ADULT_AGE
from regimen.knowledge.safety import SafetyScreen
from regimen.learn.divisive import Answer
from regimen.learn.forest import FlatForest
from regimen.learn.joint import ErrorPair
from regimen.learn.state import State

BATCH = 128
"""Patients scored at once: their terms then fit in the processor's cache."""
UNKNOWN_DRUG = "A current drug is not in the formulary, so a duplicate or a clash cannot be ruled out."


class _Batch(NamedTuple):
    intakes: list[Intake]
    patients: Array  # (fields, patients)
    traits: Array  # (traits, patients)


class HypertensionModel:
    """`overview` holds `importances`, `calibration` and `inputs`, for pages and for drift checks."""

    def __init__(
        self,
        *,
        recipe: HypertensionRecipe,
        medicines: Medicines,
        response: Response,
        worth: Worth,
        basis: Basis,
        experience: Experience,
        forest: FlatForest,
        habits: Habits,
        chain: Chain,
        overview: dict[str, Any],
    ) -> None:
        self.recipe, self.medicines, self.response, self.worth = recipe, medicines, response, worth
        self.basis, self.experience, self.forest = basis, experience, forest
        self.habits, self.chain, self.overview = habits, chain, overview
        self._reception = Reception(medicines)
        self._prescriber = Prescriber(recipe, medicines, response, habits)

    def to_state(self) -> State:
        parts = {
            name: asdict(getattr(self, name))
            for name in ("response", "worth", "experience", "forest", "habits", "chain")
        }
        return parts | {
            "recipe": self.recipe.model_dump(mode="json"),
            "typical_mg": dict(self.medicines.typical_mg),
            "basis": self.basis,
            "overview": self.overview,
        }

    @classmethod
    def from_state(cls, state: State, knowledge: Knowledge) -> Self:
        response, chain = state["response"], state["chain"]
        inner = {"scale": TraitScale(**response["scale"]), "errors": ErrorPair(**response["errors"])}
        clusters = [tuple(Answer(*answer) for answer in cluster) for cluster in chain["clusters"]]
        return cls(
            recipe=HypertensionRecipe(**state["recipe"]),
            medicines=Medicines(knowledge.formulary, state["typical_mg"]),
            response=Response(**response | inner),
            worth=Worth(**state["worth"]),
            basis=state["basis"],
            experience=Experience(**state["experience"]),
            forest=FlatForest(**state["forest"]),
            habits=Habits(**state["habits"]),
            chain=Chain(**chain | {"clusters": clusters}),
            overview=state["overview"],
        )

    def drug_counts(self, questions: Sequence[HypertensionQuestion], screen: SafetyScreen) -> list[DrugCount]:
        return [count for batch in self._batches(questions, screen) for count in self._counts(batch)]

    def therapies(
        self, questions: Sequence[HypertensionQuestion], screen: SafetyScreen
    ) -> list[Therapy | InvalidInputError]:
        return [therapy for batch in self._batches(questions, screen) for therapy in self._therapies(batch)]

    def progressions(
        self, questions: Sequence[HypertensionQuestion], screen: SafetyScreen
    ) -> list[Progression]:
        return [self._progression(self._reception.read(question.patient, screen)) for question in questions]

    def _progression(self, intake: Intake) -> Progression:
        answer = Progression(flags=self._flags(intake), inputs=intake.inputs)
        if reason := guidance.abstention(intake.profile):
            return {"abstained": {"reason": reason}, **answer}
        cluster, forecast = self.chain.place(intake.profile)
        left_out = not forecast and self.chain.followed.any()
        basis = "No forecast: too few patients of this cluster came back." if left_out else self.chain.basis
        return {"cluster": cluster, "forecast": forecast, "basis": basis, **answer}

    def _batches(self, questions: Sequence[HypertensionQuestion], screen: SafetyScreen) -> Iterator[_Batch]:
        """Each patient is read alone, and the arithmetic is done for many at once."""
        read = self._reception.read
        for start in range(0, len(questions), BATCH):
            intakes = [read(question.patient, screen) for question in questions[start : start + BATCH]]
            numbers = np.fromiter(chain.from_iterable([intake.profile for intake in intakes]), np.float64)
            patients = numbers.reshape(len(intakes), -1).T.copy()
            yield _Batch(intakes, patients, self.response.scale(patients))

    def _counts(self, batch: _Batch) -> Iterator[DrugCount]:
        intakes, patients, traits = batch
        chances = self.response.count_chances(patients, traits)
        worthwhile = self.worth.count(patients, traits, chances[0])
        votes = self.forest.probability(forest_inputs(patients, COUNTS)).reshape(MOST_DRUGS, -1)
        forest_counts = votes.argmax(axis=0) + 1
        return map(self._count, intakes, self._outlooks(chances), worthwhile.tolist(), forest_counts.tolist())

    def _outlooks(self, chances: Array) -> list[list[CountChance]]:
        """For each patient, from (3, counts, patients)."""
        rounded = np.rint(chances.T * 1e4) / 1e4
        seen = zip(range(1, MOST_DRUGS + 1), self.experience.patients, self.experience.observed, strict=True)
        outlooks: list[CountChance] = [
            {"count": count, "probability": chance, "interval": ends, "patients": given, "observed": share}
            for (count, given, share), chance, ends in zip(
                cycle(seen), rounded[..., 0].ravel().tolist(), rounded[..., 1:].reshape(-1, 2).tolist()
            )
        ]
        return [outlooks[start : start + MOST_DRUGS] for start in range(0, len(outlooks), MOST_DRUGS)]

    def _count(
        self, intake: Intake, counts: list[CountChance], worthwhile: int, forest_count: int
    ) -> DrugCount:
        patient, flags = intake.profile, self._flags(intake)
        if reason := guidance.abstention(patient):
            return {"abstained": {"reason": reason}, "flags": flags, "inputs": intake.inputs}
        optimal_count, next_count, why = guidance.plan(patient, worthwhile, self.recipe)
        if self.experience.disagreement:
            flags.append(Flag(code="poor_fit", urgency="warning", message=self.experience.disagreement))
        return {
            "optimal_count": optimal_count,
            "next_count": next_count,
            "forest_count": forest_count,
            "current_count": patient.taken if patient.taken_known else None,
            "reason": why,
            "basis": self.basis,
            "target": {"sbp": self.recipe.target_sbp, "dbp": self.recipe.target_dbp},
            "counts": counts,
            "flags": flags,
            "inputs": intake.inputs,
        }

    def _therapies(self, batch: _Batch) -> Iterator[Therapy | InvalidInputError]:
        counts = list(self._counts(batch))
        to_prescribe = {
            place: next_count
            for place, (intake, count) in enumerate(zip(batch.intakes, counts, strict=True))
            if (next_count := count.get("next_count")) is not None and not intake.medication.strangers
        }
        advice = self._prescriber.advise(to_prescribe, *batch)
        for place, (intake, count) in enumerate(zip(batch.intakes, counts, strict=True)):
            if place in advice:
                options, stop, withheld, flags = advice[place]
                count["flags"] += flags
                yield {**count, "options": options, "stop": stop, "withheld": withheld}
            elif not intake.profile.taken_known:
                yield InvalidInputError(
                    "patient.current_drugs", "is required for a therapy; send [] for none"
                )
            else:
                reason = guidance.abstention(intake.profile) or UNKNOWN_DRUG
                yield {"abstained": {"reason": reason}, "flags": self._flags(intake), "inputs": intake.inputs}

    def _flags(self, intake: Intake) -> list[Flag]:
        patient, medication = intake.profile, intake.medication
        flags = [*pressure_flags(patient, self.recipe)]
        if patient.age >= ADULT_AGE:
            flags += measurement_flags(intake.measurements, "male" if patient.sex else "female")
        for drug, reason in intake.unsafe.items():
            message = f"Review {drug}. {reason}"
            flags.append(Flag(code="unsafe_current_drug", urgency="critical", message=message))
        if patient.pressor_drug == 1 and guidance.is_above_target(patient, self.recipe):
            message = f"Can raise the pressure: {', '.join(self.medicines.pressors(medication.others))}."
            flags.append(Flag(code="pressor_drug", urgency="info", message=message))
        return flags + medication.flags


def forest_inputs(patients: Array, counts: Array) -> NDArray[np.float32]:
    """The paper's 16 features and a count, (17, options * patients), for `counts` (options, ...)."""
    inputs = np.empty((len(PAPER_FEATURES) + 1, len(counts), patients.shape[1]), np.float32)
    inputs[:-1] = patients[: len(PAPER_FEATURES), None]
    inputs[-1] = counts
    return inputs.reshape(len(inputs), -1)
