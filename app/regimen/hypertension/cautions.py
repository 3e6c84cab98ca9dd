"""What to say beside a drug that is given or stopped. Model-written."""

from regimen.hypertension import shelf
from regimen.hypertension.intake import Intake
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import Profile

REBOUND_CLASSES = frozenset({"beta blocker", "central alpha agonist"})
HARMS_A_FETUS = frozenset({"renin-angiotensin inhibitor", "mineralocorticoid antagonist"})


def concerns(drug: str, regimen: list[str], intake: Intake, medicines: Medicines) -> list[str]:
    """What speaks against the drug for this patient, beside the rest of `regimen`."""
    cautions = intake.review.cautions(drug)
    for other in regimen:
        if other != drug and (caution := intake.review.cautions_between(drug, other)):
            cautions.append(caution)
    if shelf.could_become_pregnant(intake.profile) and HARMS_A_FETUS & medicines.classes(drug):
        cautions.append("Can harm a fetus: rule out pregnancy, and make sure of contraception.")
    return cautions


def on_giving(drug: str, action: str, regimen: list[str], intake: Intake, medicines: Medicines) -> list[str]:
    cautions = concerns(drug, regimen, intake, medicines)
    if action in ("start", "increase"):
        cautions += _before_starting(medicines.classes(drug), intake.profile)
    if pill := intake.medication.combinations.get(drug):
        if any(part in intake.medication.taken and part not in regimen for part in pill.split("/")):
            cautions.append("Its combination pill must stop, so prescribe it on its own.")
        elif action != "keep":
            cautions.append("Part of a combination pill: this dose needs another product.")
    return cautions


def on_stopping(drug: str, reason: str, intake: Intake, medicines: Medicines) -> str:
    if REBOUND_CLASSES & medicines.classes(drug):
        reason += " Stopping it at once can cause a rebound: taper it if that is safe."
    if drug in intake.medication.combinations:
        reason += " It is part of a combination pill, which must stop with it."
    return reason


def _before_starting(classes: frozenset[str], patient: Profile) -> list[str]:
    if "renin-angiotensin inhibitor" in classes or "diuretic" in classes:
        return ["Check potassium, sodium and creatinine first, and again within two to four weeks."]
    if "beta blocker" in classes and patient.chf == 1:
        return [
            "In heart failure, only when stable; with a reduced ejection fraction, begin at half this dose."
        ]
    return []
