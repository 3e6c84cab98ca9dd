"""What the clinic's visits say of each class, drug and dose."""

from dataclasses import dataclass

import numpy as np

from regimen.hypertension.profile import Array

MOST_POINTS = 1.25
"""The data reorder the classes within a line of the guidelines, and never across two lines."""
POINTS_PER_LOG_ODDS = 0.6
POINTS_PER_MMHG = 0.3


@dataclass(frozen=True)
class Habits:
    """Rows follow `shelf.SLOTS`."""

    # (3, slots, 1 + traits): the log odds that a similar patient who reached the target took the class,
    # against the average first-line class; and its systolic and diastolic fall beyond the average drug's.
    weights: Array
    drugs: list[list[str]]  # those that enough such patients took, commonest first
    starting_mg: dict[str, float]  # the median dose at which they were started

    def of(self, traits: Array) -> tuple[list[list[float]], Array]:
        """Each patient's points for each class, and each class's further fall (2, slots, patients)."""
        sums = self.weights[..., :1] + self.weights[..., 1:] @ traits
        liking = POINTS_PER_LOG_ODDS * sums[0] + POINTS_PER_MMHG * sums[1]
        return (MOST_POINTS * np.tanh(liking / MOST_POINTS)).T.tolist(), sums[1:]
