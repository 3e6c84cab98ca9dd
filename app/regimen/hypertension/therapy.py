"""Whole treatments: drugs, doses, and what to expect of them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from regimen.hypertension import doses, guidance, shelf
from regimen.hypertension.answer import Flag, LeftOut, OptionDrug, TherapyOption
from regimen.hypertension.choosing import MOST_OPTIONS, Candidate, Chooser, best_additions, slot_of
from regimen.hypertension.habits import Habits
from regimen.hypertension.intake import Intake
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import FIELD, Array, Profile
from regimen.hypertension.recipe import HypertensionRecipe
from regimen.hypertension.response import LEAST_CHANCE, Response, Treatments
from regimen.knowledge.formulary import Dosing

TIE = 0.75
REBOUND_CLASSES = frozenset({"beta blocker", "central alpha agonist"})
HARMS_A_FETUS = frozenset({"renin-angiotensin inhibitor", "mineralocorticoid antagonist"})
GENTLE_CONDITIONS = frozenset({"older age", "heart failure", "reduced kidney function", "cirrhosis"})
DOSED_FOR_FLUID = frozenset({shelf.LOOP.name, shelf.MRA.name})
"""Oedema, ascites and aldosteronism take far more of these than hypertension does."""
NEED_HIGHER_DOSES = frozenset({"heart failure", "ischaemic heart disease", "arrhythmia", "cirrhosis"})


class Advice(NamedTuple):
    options: list[TherapyOption]
    stop: list[LeftOut]
    withheld: list[LeftOut]
    flags: list[Flag]


class _Line(NamedTuple):
    """One drug of an option, before its cautions are known."""

    drug: str
    milligrams: float | None
    action: Literal["start", "keep", "increase", "reduce"]
    why: str
    position: int | None = None  # in SLOTS, for a new drug
    merit: float = 0.0


class Prescriber:
    def __init__(
        self, recipe: HypertensionRecipe, medicines: Medicines, response: Response, habits: Habits
    ) -> None:
        self._recipe = recipe
        self._medicines, self._response, self._habits = medicines, response, habits
        self._chooser = Chooser(medicines, habits)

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

    def _draft(
        self, intake: Intake, next_count: int, points: list[float]
    ) -> tuple[list[list[_Line]], Advice]:
        """The regimens to offer, and the advice with no options in it yet."""
        patient, medication, review, stopped = intake.profile, intake.medication, intake.review, intake.unsafe
        if next_count == 0:
            stopped = dict.fromkeys(medication.taken, "The systolic pressure is under 90.") | stopped
        kept = [
            self._kept(drug, dose, intake) for drug, dose in medication.taken.items() if drug not in stopped
        ]
        # With a low pressure, a drug that must stop is not replaced.
        count = len(kept) if guidance.is_low(patient, self._recipe) else next_count
        names = [line.drug for line in kept]
        candidates, withheld = self._chooser.candidates(
            patient, review, names, medication.others, points, count
        )
        additions = best_additions(candidates, count - len(kept), review)
        regimens = [[*kept, *(self._started(new, intake) for new in added)] for added in additions]
        if guidance.is_above_target(patient, self._recipe):
            regimens = self._with_higher_doses(regimens, intake)
        stop = [self._stopped(drug, reason, intake) for drug, reason in stopped.items()]
        flags = _flags(candidates, additions[0], next_count - len(regimens[0]))
        return regimens if regimens[0] else [], Advice([], stop, withheld if count > len(kept) else [], flags)

    def _dosing(self, drug: str) -> Dosing:
        dosing = self._medicines.dosing(drug)
        assert dosing is not None
        return dosing

    def _kept(self, drug: str, dose: float | None, intake: Intake) -> _Line:
        dosing = self._dosing(drug)
        pill = intake.medication.combinations.get(drug)
        taken = f"Already taken as part of {pill}" if pill else "Already taken"
        if dose is None:
            return _Line(drug, None, "keep", f"{taken}. Its daily dose is not known, so it is left as it is.")
        if dose > dosing.highest_mg:
            if dosing.drug_class in DOSED_FOR_FLUID or NEED_HIGHER_DOSES & intake.review.conditions:
                why = f"{taken}. Check that another need calls for more than {dosing.highest_mg:g} mg."
                return _Line(drug, dose, "keep", why)
            why = f"{dose:g} mg is above the highest daily dose for hypertension."
            return _Line(drug, doses.at_most(dosing, dose), "reduce", why)
        higher = doses.step_up(dosing, dose)
        room = f", with room to go up to {higher:g} mg later" if higher and not pill else ""
        return _Line(drug, dose, "keep", f"{taken}{room}.")

    def _started(self, new: Candidate, intake: Intake) -> _Line:
        dosing, slot, review = self._dosing(new.drug), slot_of(new), intake.review
        local = self._habits.starting_mg.get(new.drug)
        if slot.starts_low:
            limit, source = dosing.lowest_mg, "The lowest dose in whole tablets, to be raised slowly"
        elif _is_fragile(intake) or (slot is not shelf.LOOP and GENTLE_CONDITIONS & review.conditions):
            limit, source = dosing.usual_mg / 2, "A low starting dose for this patient's age or conditions"
        elif local and local <= dosing.usual_mg:
            limit, source = local, "The usual starting dose of this clinic's patients who reached the target"
        else:
            limit, source = dosing.usual_mg, "The formulary's starting dose"
            source += "" if local else ", as the training data has too few doses of this drug"
        grounds = [reason.why for reason in new.reasons if reason.why] or [
            "a first-line class"
            if slot.merit >= shelf.FIRST_LINE
            else "an alternative to the first-line classes"
        ]
        if new.drug in self._habits.drugs[new.position]:
            grounds.append("taken by patients here who reached the target")
        why = f"{'; '.join(grounds).capitalize()}. {source}."
        return _Line(new.drug, doses.at_most(dosing, limit), "start", why, new.position, new.merit)

    def _with_higher_doses(self, regimens: list[list[_Line]], intake: Intake) -> list[list[_Line]]:
        """With nothing to add, each dose that has room is an option. Beside a new drug, one is the last."""
        best = regimens[0]
        raised = [
            [*best[:position], higher, *best[position + 1 :]]
            for position, line in sorted(enumerate(best), key=lambda item: self._share_of_highest(item[1]))
            if (higher := self._raised(line, best, intake))
        ]
        if not any(line.action == "start" for line in best):
            return raised[:MOST_OPTIONS] or regimens
        return regimens if _is_fragile(intake) or not raised else [*regimens[: MOST_OPTIONS - 1], raised[0]]

    def _share_of_highest(self, line: _Line) -> float:
        return (line.milligrams or 0) / self._dosing(line.drug).highest_mg

    def _raised(self, line: _Line, lines: list[_Line], intake: Intake) -> _Line | None:
        """Only a drug that we might have started, and that has no caution."""
        drug, dosing = line.drug, self._dosing(line.drug)
        if line.action != "keep" or line.milligrams is None or self._concerns(drug, lines, intake):
            return None
        # A loop diuretic, and valsartan with sacubitril, are dosed for the heart and not for the pressure.
        for_the_heart = drug == "valsartan" and "sacubitril" in intake.medication.others
        slots = {each.drug: shelf.slot_of(each.drug, self._medicines) for each in lines}
        if (
            for_the_heart
            or drug in shelf.NEVER_STARTED
            or slots[drug] in (None, shelf.LOOP)
            or (slots[drug] is shelf.THIAZIDE and shelf.LOOP in slots.values())
        ):
            return None
        higher = doses.step_up(dosing, line.milligrams)
        why = f"Up from {line.milligrams:g} mg, as the pressure is above the target."
        return _Line(line.drug, higher, "increase", why) if higher else None

    def _expected(
        self, weighed: list[tuple[int, list[_Line]]], patients: Array, traits: Array, further_falls: Array
    ) -> Iterator[list[float]]:
        """For each patient's place and regimen, the chance of control and the two pressures."""
        places = np.array([place for place, _ in weighed], np.intp)
        count = np.array([[len(lines) for _, lines in weighed]], np.float64)
        strength = [self._medicines.strength({line.drug: line.milligrams for line in x}) for _, x in weighed]
        added = np.array([strength]) - patients[FIELD["strength"], places]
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
        self, lines: list[_Line], intake: Intake, chance: float, sbp: float, dbp: float
    ) -> TherapyOption:
        return {
            "drugs": [self._written(line, lines, intake) for line in lines],
            "probability": round(chance, 4),
            "expected_pressure": {"sbp": round(sbp), "dbp": round(dbp)},
            "why": _summary(lines),
        }

    def _written(self, line: _Line, lines: list[_Line], intake: Intake) -> OptionDrug:
        drug, classes = line.drug, self._medicines.classes(line.drug)
        cautions = self._concerns(drug, lines, intake)
        if line.action in ("start", "increase"):
            cautions += _before_starting(classes, intake.profile)
        if pill := intake.medication.combinations.get(drug):
            left = {each.drug for each in lines}
            if any(part in intake.medication.taken and part not in left for part in pill.split("/")):
                cautions.append("Its combination pill must stop, so prescribe it on its own.")
            elif line.action != "keep":
                cautions.append("Part of a combination pill: this dose needs another product.")
        return {
            "drug": drug,
            "class": self._dosing(drug).drug_class,
            "daily_dose_mg": line.milligrams,
            "action": line.action,
            "why": line.why,
            "cautions": cautions,
        }

    def _concerns(self, drug: str, lines: list[_Line], intake: Intake) -> list[str]:
        cautions = intake.review.cautions(drug)
        for other in lines:
            if other.drug != drug and (caution := intake.review.cautions_between(drug, other.drug)):
                cautions.append(caution)
        if shelf.could_become_pregnant(intake.profile) and HARMS_A_FETUS & self._medicines.classes(drug):
            cautions.append("Can harm a fetus: rule out pregnancy, and make sure of contraception.")
        return cautions

    def _stopped(self, drug: str, reason: str, intake: Intake) -> LeftOut:
        if REBOUND_CLASSES & self._medicines.classes(drug):
            reason += " Stopping it at once can cause a rebound: taper it if that is safe."
        if drug in intake.medication.combinations:
            reason += " It is part of a combination pill, which must stop with it."
        return LeftOut(drug=drug, reason=reason)


def _leading_ties(regimens: list[list[_Line]]) -> int:
    """How many of the first the guidelines do not tell apart. Among those, the likeliest leads."""
    merits = [sum(line.merit for line in lines) for lines in regimens]
    raises = [any(line.action == "increase" for line in lines) for lines in regimens]
    alike = [
        abs(merit - merits[0]) <= TIE and up == raises[0] for merit, up in zip(merits, raises, strict=True)
    ]
    return [*alike, False].index(False)


def _is_fragile(intake: Intake) -> bool:
    return bool(guidance.needs_gentle_start(intake.profile))


def _before_starting(classes: frozenset[str], patient: Profile) -> list[str]:
    if "renin-angiotensin inhibitor" in classes or "diuretic" in classes:
        return ["Check potassium, sodium and creatinine first, and again within two to four weeks."]
    if "beta blocker" in classes and patient.chf == 1:
        return [
            "In heart failure, only when stable; with a reduced ejection fraction, begin at half this dose."
        ]
    return []


def _summary(lines: list[_Line]) -> str:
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
