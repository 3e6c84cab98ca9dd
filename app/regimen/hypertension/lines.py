"""Each drug of a treatment with its dose: kept, started or raised."""

from typing import Literal, NamedTuple

from regimen.hypertension import doses, guidance, shelf
from regimen.hypertension.cautions import concerns
from regimen.hypertension.choosing import MOST_OPTIONS, Candidate, slot_of
from regimen.hypertension.habits import Habits
from regimen.hypertension.intake import Intake
from regimen.hypertension.medicines import Medicines
from regimen.knowledge.formulary import Dosing

GENTLE_CONDITIONS = frozenset({"older age", "heart failure", "reduced kidney function", "cirrhosis"})
DOSED_FOR_FLUID = frozenset({shelf.LOOP.name, shelf.MRA.name})
"""Oedema, ascites and aldosteronism take far more of these than hypertension does."""
NEED_HIGHER_DOSES = frozenset({"heart failure", "ischaemic heart disease", "arrhythmia", "cirrhosis"})


class Line(NamedTuple):
    """One drug of an option, before its cautions are known."""

    drug: str
    milligrams: float | None
    action: Literal["start", "keep", "increase", "reduce"]
    why: str
    position: int | None = None  # in SLOTS, for a new drug
    merit: float = 0.0


class Doser:
    def __init__(self, medicines: Medicines, habits: Habits) -> None:
        self._medicines, self._habits = medicines, habits

    def dosing(self, drug: str) -> Dosing:
        dosing = self._medicines.dosing(drug)
        assert dosing is not None
        return dosing

    def kept(self, drug: str, dose: float | None, intake: Intake) -> Line:
        dosing = self.dosing(drug)
        pill = intake.medication.combinations.get(drug)
        taken = f"Already taken as part of {pill}" if pill else "Already taken"
        if dose is None:
            return Line(drug, None, "keep", f"{taken}. Its daily dose is not known, so it is left as it is.")
        if dose > dosing.highest_mg:
            if dosing.drug_class in DOSED_FOR_FLUID or NEED_HIGHER_DOSES & intake.review.conditions:
                why = f"{taken}. Check that another need calls for more than {dosing.highest_mg:g} mg."
                return Line(drug, dose, "keep", why)
            why = f"{dose:g} mg is above the highest daily dose for hypertension."
            return Line(drug, doses.at_most(dosing, dose), "reduce", why)
        higher = doses.step_up(dosing, dose)
        room = f", with room to go up to {higher:g} mg later" if higher and not pill else ""
        return Line(drug, dose, "keep", f"{taken}{room}.")

    def started(self, new: Candidate, intake: Intake) -> Line:
        dosing, slot, review = self.dosing(new.drug), slot_of(new), intake.review
        local = self._habits.starting_mg.get(new.drug)
        if slot.starts_low:
            limit, source = dosing.lowest_mg, "The lowest dose in whole tablets, to be raised slowly"
        elif guidance.needs_gentle_start(intake.profile) or (
            slot is not shelf.LOOP and GENTLE_CONDITIONS & review.conditions
        ):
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
        return Line(new.drug, doses.at_most(dosing, limit), "start", why, new.position, new.merit)

    def with_higher_doses(self, regimens: list[list[Line]], intake: Intake) -> list[list[Line]]:
        """With nothing to add, each dose that has room is an option. Beside a new drug, one is the last."""
        best = regimens[0]
        raised = [
            [*best[:position], higher, *best[position + 1 :]]
            for position, line in sorted(enumerate(best), key=lambda item: self._share_of_highest(item[1]))
            if (higher := self._raised(line, best, intake))
        ]
        if not any(line.action == "start" for line in best):
            return raised[:MOST_OPTIONS] or regimens
        return (
            regimens
            if guidance.needs_gentle_start(intake.profile) or not raised
            else [*regimens[: MOST_OPTIONS - 1], raised[0]]
        )

    def _share_of_highest(self, line: Line) -> float:
        return (line.milligrams or 0) / self.dosing(line.drug).highest_mg

    def _raised(self, line: Line, lines: list[Line], intake: Intake) -> Line | None:
        """Only a drug that we might have started, and that has no caution."""
        drug, dosing = line.drug, self.dosing(line.drug)
        if line.action != "keep" or line.milligrams is None:
            return None
        if concerns(drug, [each.drug for each in lines], intake, self._medicines):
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
        return Line(line.drug, higher, "increase", why) if higher else None
