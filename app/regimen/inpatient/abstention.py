"""When a model should give no advice."""

import numpy as np

from regimen.inpatient.counting import Matrix
from regimen.inpatient.encoding import OUTLYING, Encoder
from regimen.inpatient.patient_reading import Reading
from regimen.knowledge.measurements import ADULT_AGE

CHILD_MARGIN, ADULT_MARGIN = 1, 25
"""Years beyond the ages trained on."""

FEWEST_OUTLIERS = 3


def reason_to_abstain(
    reading: Reading, encoder: Encoder, ages: list[float] | None, has_drugs: bool, outlying: bool
) -> str | None:
    """`has_drugs` says whether the request lists a drug of this stay that the model knows."""
    age = reading.measurements.get("age")
    if age is not None and ages is None and age < ADULT_AGE:
        return "The patient is a child, and the model's records do not show that they include children."
    if age is not None and ages is not None:
        youngest, oldest = ages
        margin = CHILD_MARGIN if min(age, oldest) < ADULT_AGE else ADULT_MARGIN
        if not youngest - margin <= age <= oldest + margin or age < ADULT_AGE <= youngest:
            return f"The patient is outside the ages that the model learned from, {youngest:g} to {oldest:g}."

    # A model whose records held nothing more than sex has nothing more to ask for.
    if not has_drugs and reading.used <= {"sex"} and any(name != "sex" for _, name in encoder.blocks):
        return "The request holds too little that the model knows: see the inputs in its card."
    if outlying:
        return (
            "Most of the patient's numbers are far from all that the model learned from: check their units."
        )
    return None


def mostly_outlying(visible: Matrix, encoder: Encoder) -> list[bool]:
    numbers = visible[:, : encoder.n_numbers]
    n_outlying, n_known = (np.abs(numbers) >= OUTLYING).sum(axis=1), (~np.isnan(numbers)).sum(axis=1)
    outlying: list[bool] = ((n_outlying >= FEWEST_OUTLIERS) & (2 * n_outlying > n_known)).tolist()
    return outlying
