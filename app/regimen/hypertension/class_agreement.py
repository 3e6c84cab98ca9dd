"""How often the classes that a patient really took are among our options."""

from collections import Counter
from typing import Any

import numpy as np

from regimen.hypertension.choosing import MOST_OPTIONS, Chooser, best_additions
from regimen.hypertension.cohort import Cohort
from regimen.hypertension.habits_fitting import fit_habits, slots_taken
from regimen.hypertension.intake import CONDITIONS
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import MOST_DRUGS, Profile
from regimen.hypertension.response import Response
from regimen.hypertension.scores import cell
from regimen.knowledge.safety import PatientFacts, SafetyScreen
from regimen.learn.state import ResultTable

MOST_VISITS = 2_500

Classes = frozenset[int]


def class_agreement(
    train: Cohort, test: Cohort, response: Response, medicines: Medicines, screen: SafetyScreen, min_cell: int
) -> tuple[dict[str, Any], list[ResultTable]]:
    """Both methods are told the real count, and choose the whole treatment afresh."""
    test = test.rows(np.flatnonzero((test.count >= 1) & (test.count <= MOST_DRUGS))[:MOST_VISITS])
    if test.patients() < min_cell:
        return {}, []
    habits = fit_habits(train, response, medicines, min_cell)
    chooser, patients = Chooser(medicines, habits), test.profile.matrix()
    points, _ = habits.of(response.scale(patients))
    seen = Counter(_classes(train, medicines))
    popular = [
        [s for s, _ in seen.most_common() if len(s) == k][:MOST_OPTIONS] for k in range(MOST_DRUGS + 1)
    ]
    found: dict[str, list[tuple[bool, bool, float, bool]]] = {"Regimen": [], "Most common": []}
    for visit, real in enumerate(_classes(test, medicines)):
        patient, count = Profile._make(patients[:, visit].tolist()), int(test.count[visit])
        review = screen.review(_facts(patient))
        candidates, _ = chooser.candidates(patient, review, [], [], points[visit], count)
        ours = [
            frozenset(new.position for new in added) for added in best_additions(candidates, count, review)
        ]
        safe = {candidate.position for candidate in candidates}
        for method, options in zip(found, (ours, popular[count] or [frozenset()]), strict=True):
            among = len(real & Classes().union(*options)) / count
            whole = len(real) == count
            unsafe = any(not option <= safe for option in options)
            found[method].append((whole and real == options[0], whole and real in options, among, unsafe))
    names = ("first_option", "any_option", "classes_offered", "withheld_offered")
    figures = {
        method: dict(zip(names, np.mean(rows, axis=0).round(4).tolist(), strict=True))
        for method, rows in found.items()
    }
    table = ResultTable(
        title="Agreement with the classes that were taken",
        method=f"{len(test.count):,} held-out visits. Each method is told the real count and offers "
        "up to three sets of classes. Agreement is not benefit: our options follow the guidelines first.",
        columns=["Method", "First option", "Any option", "Classes in some option", "Offers a withheld class"],
        rows=[[method, *map(cell, shares.values())] for method, shares in figures.items()],
    )
    return figures, [table]


def _classes(cohort: Cohort, medicines: Medicines) -> list[Classes]:
    return [frozenset(np.flatnonzero(row).tolist()) for row in slots_taken(cohort.after, medicines)]


def _facts(patient: Profile) -> PatientFacts:
    known = {name: value for name, value in patient._asdict().items() if not np.isnan(value)}
    return PatientFacts(
        other_conditions=[condition for name, condition in CONDITIONS.items() if known.get(name)],
        measurements={name: known[name] for name in ("age", "sbp", "dbp", "ckd_stage") if name in known},
    )
