"""The clinical rules around the drug count, after the ESC and AHA/ACC guidelines. Model-written."""

from regimen.hypertension.profile import MOST_DRUGS, Profile
from regimen.hypertension.recipe import HypertensionRecipe
from regimen.knowledge.measurements import ADULT_AGE

VERY_OLD_AGE = 80
LOW_DIASTOLIC = 60
HYPOTENSION = 90


def abstention(p: Profile) -> str | None:
    if p.age < ADULT_AGE:
        return "The model is for adults, and this patient is under 18."
    if p.pregnant == 1:
        return "Hypertension in pregnancy has its own targets and drugs: ask the obstetric team."
    return None


def is_above_target(p: Profile, recipe: HypertensionRecipe) -> bool:
    return bool(p.sbp >= recipe.target_sbp or p.dbp >= recipe.target_dbp)


def is_low(p: Profile, recipe: HypertensionRecipe) -> bool:
    return (p.sbp < 110 or (p.sbp < 120 and p.dbp < LOW_DIASTOLIC)) and not is_above_target(p, recipe)


def needs_gentle_start(p: Profile) -> bool:
    return bool(p.age >= VERY_OLD_AGE or p.frail == 1 or p.dbp < LOW_DIASTOLIC)


def plan(p: Profile, worthwhile: int, recipe: HypertensionRecipe) -> tuple[int, int | None, str]:
    """The count needed in the end, today's if the current drugs are known, and the reason for today's.

    `worthwhile` is the count past which another drug adds too little.
    """
    taken = int(p.taken)
    if p.sbp < HYPOTENSION:
        return 0, 0 if p.taken_known else None, "The pressure is too low: hold any antihypertensive."
    optimal = taken
    if is_above_target(p, recipe):
        # Whatever the local data say, grade 3 needs a combination, and more than is being taken.
        grade_three = (p.sbp >= 180 or p.dbp >= 110) and taken < MOST_DRUGS
        optimal = max(worthwhile, max(taken + 1, 2) if grade_three else taken)
    if not p.taken_known:
        return optimal, None, "The next step cannot be given without the current drugs."
    added, reason = _step(p, optimal, recipe) if taken else _start(p, optimal, recipe)
    return optimal, taken + added, reason


def _start(p: Profile, optimal: int, recipe: HypertensionRecipe) -> tuple[int, str]:
    if optimal == 0:
        return 0, "The pressure is at the target without treatment, so no drug is needed."
    if optimal == 1:
        return 1, "Start with one drug: a second would add too little to the chance of control."
    if needs_gentle_start(p):
        return 1, "Start with one drug, for great age, frailty, a risk of falls or a low diastolic pressure."
    if p.sbp < recipe.target_sbp + 10 and p.dbp < recipe.target_dbp + 5:
        return 1, "Start with one drug, since the pressure is barely raised."
    return 2, "Start with two drugs, and reassess in about a month."


def _step(p: Profile, optimal: int, recipe: HypertensionRecipe) -> tuple[int, str]:
    if not is_above_target(p, recipe):
        return 0, "The pressure is at the target, so no further drug is needed."
    if p.taken >= MOST_DRUGS:
        return 0, "Four or more drugs are already taken: review the doses, and leave more to a specialist."
    if optimal == p.taken:
        return 0, "Another drug would add too little to the chance of control: review the doses first."
    return 1, "Add one drug, and reassess in about a month."
