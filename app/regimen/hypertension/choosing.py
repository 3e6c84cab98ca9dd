"""Which new drugs to start."""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from regimen.hypertension import shelf
from regimen.hypertension.answer import LeftOut
from regimen.hypertension.habits import Habits
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import Profile
from regimen.hypertension.shelf import SLOTS, Slot
from regimen.knowledge.safety import Review

MOST_OPTIONS = 3
MOST_CANDIDATES = 4
CAUTION_POINTS = 5.0
"""Enough that a class with a caution is offered only for a compelling reason, or for want of another."""
WORST_SHORTFALL = 4.0
"""An option this many points behind the best is not offered, even as the third."""


class Candidate(NamedTuple):
    """The drug that would be started from one class."""

    points: float
    merit: float  # the points before the clinic's data have their say
    position: int  # in SLOTS
    drug: str
    reasons: list[shelf.Reason]
    has_caution: bool


class Chooser:
    def __init__(self, medicines: Medicines, habits: Habits) -> None:
        self.families = lru_cache(4096)(lambda drug: shelf.families_of(drug, medicines))
        self._drugs = [
            [
                drug
                for drug in dict.fromkeys([*local[:MOST_CANDIDATES], *slot.drugs])
                if drug not in shelf.NEVER_STARTED and medicines.dosing(drug)
            ]
            for slot, local in zip(SLOTS, habits.drugs, strict=True)
        ]

    def candidates(
        self,
        patient: Profile,
        review: Review,
        kept: list[str],
        others: list[str],
        points: list[float],
        count: int,
    ) -> tuple[list[Candidate], list[LeftOut]]:
        """A drug from each class that could join `kept`, best first; and the good ones that are withheld."""
        occupied = frozenset[str]().union(*map(self.families, [*kept, *others]))
        reasons: dict[str, list[shelf.Reason]] = {slot.name: [] for slot in SLOTS}
        for reason in shelf.reasons(patient, review.conditions, count):
            for slot in reason.slots:
                reasons[slot.name].append(reason)
        candidates, withheld = [], []
        for position, slot in enumerate(SLOTS):
            drugs = self._suitable(position, patient) if occupied.isdisjoint(slot.families) else []
            merit = slot.merit + sum([reason.points for reason in reasons[slot.name]])
            if drug := _safest(drugs, kept, review):
                has_caution = bool(review.cautions(drug))
                merit -= CAUTION_POINTS * has_caution
                candidates.append(
                    Candidate(
                        merit + points[position], merit, position, drug, reasons[slot.name], has_caution
                    )
                )
            elif drugs and merit > shelf.LAST_LINE:
                withheld.append(LeftOut(drug=drugs[0], reason=_objection(drugs[0], kept, review)))
        return sorted(candidates, key=lambda candidate: -candidate.points), withheld

    def _suitable(self, position: int, patient: Profile) -> list[str]:
        drugs, slot = self._drugs[position], SLOTS[position]
        if patient.chf == 1 and slot in shelf.FOR_HEART_FAILURE:
            return [drug for drug in drugs if drug in shelf.FOR_HEART_FAILURE[slot]]
        if slot is shelf.BETA and (patient.ckd_stage >= 3 or shelf.could_become_pregnant(patient)):
            return [drug for drug in drugs if drug not in ("atenolol", "nadolol")]
        return drugs


def best_additions(candidates: list[Candidate], needed: int, review: Review) -> list[tuple[Candidate, ...]]:
    """Up to three sets of `needed` drugs that go together, best first; or of fewer if none does."""
    ranked = sorted(combinations(candidates, needed), key=_points, reverse=True)
    chosen: list[tuple[Candidate, ...]] = []
    for added in ranked:
        if len(chosen) == MOST_OPTIONS or (chosen and _points(added) < _points(chosen[0]) - WORST_SHORTFALL):
            break
        if chosen and _cautions(added) > _cautions(chosen[0]):
            continue
        if not any(_clash(a, b, review) for a, b in combinations(added, 2)):
            chosen.append(added)
    return chosen or best_additions(candidates, needed - 1, review)


def slot_of(candidate: Candidate) -> Slot:
    return SLOTS[candidate.position]


def _points(added: tuple[Candidate, ...]) -> float:
    return sum([candidate.points for candidate in added])


def _cautions(added: tuple[Candidate, ...]) -> int:
    return sum([candidate.has_caution for candidate in added])


def _clash(a: Candidate, b: Candidate, review: Review) -> bool:
    return not slot_of(a).families.isdisjoint(slot_of(b).families) or bool(review.conflict(a.drug, b.drug))


def _objection(drug: str, kept: list[str], review: Review) -> str:
    reason = review.withheld(drug)
    for other in kept:
        reason = reason or review.conflict(drug, other)
    return reason or ""


def _safest(drugs: list[str], kept: list[str], review: Review) -> str | None:
    """The first with no caution, or else the first that is allowed."""
    allowed = None
    for drug in drugs:
        if not _objection(drug, kept, review):
            if not review.cautions(drug):
                return drug
            allowed = allowed or drug
    return allowed
