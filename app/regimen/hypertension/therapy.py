"""Whole treatments: drugs, doses, and what to expect of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regimen.hypertension import cautions, guidance, shelf
from regimen.hypertension.answer import Flag, LeftOut, OptionDrug, TherapyOption
from regimen.hypertension.choosing import Candidate, Chooser, best_additions, slot_of
from regimen.hypertension.habits import Habits
from regimen.hypertension.intake import Intake
from regimen.hypertension.lines import Doser, Line
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import FIELD, Array
from regimen.hypertension.recipe import HypertensionRecipe
from regimen.hypertension.response import LEAST_CHANCE, Response, Treatments

TIE = 0.75


class Advice(NamedTuple):
    options: list[TherapyOption]
    stop: list[LeftOut]
    withheld: list[LeftOut]
    flags: list[Flag]


class Prescriber:
    def __init__(
        self, recipe: HypertensionRecipe, medicines: Medicines, response: Response, habits: Habits
    ) -> None:
        self._recipe = recipe
        self._medicines, self._response, self._habits = medicines, response, habits
        self._chooser, self._doser = Chooser(medicines, habits), Doser(medicines, habits)

    def advise(
        self, next_counts: dict[int, int], intakes: list[Intake], patients: Array, traits: Array
    ) -> dict[int, Advice]:
        """For the patients at the places that `next_counts` names."""
        points, further_falls = self._habits.of(traits)
        drafts = {
            place: self._draft(intakes[place], next_count, points[place])
            for place, next_count in next_counts.items()
        }
        weighed = [(place, lines) for place, (regimens, _) in drafts.items() for lines in regimens]
        expected = self._expected(weighed, patients, traits, further_falls)
        for place, (regimens, advice) in drafts.items():
            options = [self._option(lines, intakes[place], *next(expected)) for lines in regimens]
            tied = _leading_ties(regimens)
            advice.options.extend(sorted(options[:tied], key=lambda option: -option["probability"]))
            advice.options.extend(options[tied:])
        return {place: advice for place, (_, advice) in drafts.items()}

    def _draft(self, intake: Intake, next_count: int, points: list[float]) -> tuple[list[list[Line]], Advice]:
        """The regimens to offer, and the advice with no options in it yet."""
        patient, medication, review, stopped = intake.profile, intake.medication, intake.review, intake.unsafe
        if next_count == 0:
            stopped = dict.fromkeys(medication.taken, "The systolic pressure is under 90.") | stopped
        kept = [
            self._doser.kept(drug, dose, intake)
            for drug, dose in medication.taken.items()
            if drug not in stopped
        ]
        # With a low pressure, a drug that must stop is not replaced.
        count = len(kept) if guidance.is_low(patient, self._recipe) else next_count
        names = [line.drug for line in kept]
        candidates, withheld = self._chooser.candidates(
            patient, review, names, medication.others, points, count
        )
        additions = best_additions(candidates, count - len(kept), review)
        regimens = [[*kept, *(self._doser.started(new, intake) for new in added)] for added in additions]
        if guidance.is_above_target(patient, self._recipe):
            regimens = self._doser.with_higher_doses(regimens, intake)
        stop = [
            LeftOut(drug=drug, reason=cautions.on_stopping(drug, reason, intake, self._medicines))
            for drug, reason in stopped.items()
        ]
        flags = _flags(candidates, additions[0], next_count - len(regimens[0]))
        return regimens if regimens[0] else [], Advice([], stop, withheld if count > len(kept) else [], flags)

    def _expected(
        self, weighed: list[tuple[int, list[Line]]], patients: Array, traits: Array, further_falls: Array
    ) -> Iterator[list[float]]:
        """For each patient's place and regimen, the chance of control and the two pressures."""
        places = np.array([place for place, _ in weighed], np.intp)
        count = np.array([[len(lines) for _, lines in weighed]], np.float64)
        doses = ({line.drug: line.milligrams for line in lines} for _, lines in weighed)
        added = np.array([[*map(self._medicines.strength, doses)]]) - patients[FIELD["strength"], places]
        outlook = self._response.outlook(patients[:, places], traits[:, places], Treatments(count, added))
        started = np.zeros((len(shelf.SLOTS), len(weighed)))
        for column, (_, lines) in enumerate(weighed):
            for line in lines:
                if line.position is not None:
                    started[line.position, column] = 1
        outlook.pressure[:, 0] -= (further_falls[..., places] * started).sum(axis=1)
        chances = self._response.chance(outlook).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        yield from np.vstack([chances, outlook.pressure[:, 0]]).T.tolist()

    def _option(
        self, lines: list[Line], intake: Intake, chance: float, sbp: float, dbp: float
    ) -> TherapyOption:
        regimen = [line.drug for line in lines]
        return {
            "drugs": [self._written(line, regimen, intake) for line in lines],
            "probability": round(chance, 4),
            "expected_pressure": {"sbp": round(sbp), "dbp": round(dbp)},
            "why": _summary(lines),
        }

    def _written(self, line: Line, regimen: list[str], intake: Intake) -> OptionDrug:
        return {
            "drug": line.drug,
            "class": self._doser.dosing(line.drug).drug_class,
            "daily_dose_mg": line.milligrams,
            "action": line.action,
            "why": line.why,
            "cautions": cautions.on_giving(line.drug, line.action, regimen, intake, self._medicines),
        }


def _leading_ties(regimens: list[list[Line]]) -> int:
    """How many of the first the guidelines do not tell apart. Among those, the likeliest leads."""
    merits = [sum(line.merit for line in lines) for lines in regimens]
    raises = [any(line.action == "increase" for line in lines) for lines in regimens]
    alike = [
        abs(merit - merits[0]) <= TIE and up == raises[0] for merit, up in zip(merits, raises, strict=True)
    ]
    return [*alike, False].index(False)


def _summary(lines: list[Line]) -> str:
    actions: dict[str, list[str]] = {}
    for line in lines:
        actions.setdefault(line.action, []).append(line.drug)
    return "; ".join(f"{action} {', '.join(drugs)}" for action, drugs in actions.items()).capitalize() + "."


def _flags(candidates: list[Candidate], added: tuple[Candidate, ...], shortfall: int) -> list[Flag]:
    flags = []
    if shortfall:
        message = "Fewer drugs than `next_count` can safely be given: review the patient, or seek advice."
        flags.append(Flag(code="fewer_drugs", urgency="warning", message=message))
    covered = frozenset[str]().union(*(slot_of(new).families for new in added))
    for candidate in candidates:
        why = next((reason.why for reason in candidate.reasons if reason.points >= shelf.COMPELLING), None)
        if why and covered.isdisjoint(slot_of(candidate).families):
            covered |= slot_of(candidate).families
            message = f"Whatever the pressure, consider {candidate.drug} in time: {why}."
            flags.append(Flag(code="indicated_class_missing", urgency="info", message=message))
    return flags
