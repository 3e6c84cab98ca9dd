"""Which of the antihypertensives being taken are unsafe."""

from regimen.hypertension import shelf
from regimen.hypertension.medication import Medication
from regimen.hypertension.medicines import Medicines
from regimen.knowledge.safety import Review


def unsafe_drugs(medication: Medication, review: Review, medicines: Medicines) -> dict[str, str]:
    """Each drug to stop, with why.

    Of two that clash, the one that is harder to do without is kept, or else the one listed first.
    """
    drugs = list(medication.taken)
    if len(drugs) > 1:
        drugs.sort(key=lambda drug: -_need(drug, review, medicines))
    kept: list[str] = []
    stopped = {}
    for drug in drugs:
        reason = review.withheld(drug) or _unsafe_partner(drug, medication, review)
        for other in kept:
            reason = reason or review.conflict(drug, other) or _duplicates(drug, other, medicines)
        if reason:
            stopped[drug] = reason
        else:
            kept.append(drug)
    return stopped


def _need(drug: str, review: Review, medicines: Medicines) -> int:
    """A beta blocker rebounds, and in an arrhythmia diltiazem or verapamil may be holding the rate."""
    classes = medicines.classes(drug)
    if shelf.BETA.name in classes:
        return 2
    return shelf.RATE_LIMITING.name in classes and "arrhythmia" in review.conditions


def _unsafe_partner(drug: str, medication: Medication, review: Review) -> str | None:
    """Sacubitril is no antihypertensive, but is never given without its valsartan."""
    if drug == "valsartan" and "sacubitril" in medication.others and (why := review.withheld("sacubitril")):
        return f"It is taken with sacubitril. {why}"
    return None


def _duplicates(drug: str, other: str, medicines: Medicines) -> str | None:
    first, second = medicines.dosing(drug), medicines.dosing(other)
    same = first and second and first.drug_class == second.drug_class
    return f"In the same class as {other}." if same else None
