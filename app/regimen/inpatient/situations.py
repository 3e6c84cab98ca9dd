"""What is known at the moment of asking. Requests and training stays both take this form."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from regimen.inpatient.counting import Indices, Integers, Mask, Matrix
from regimen.inpatient.encoding import DIAGNOSIS, Encoder
from regimen.records.tables import UNKNOWN

SPARSE_FEATURES = ("age", "sex", DIAGNOSIS)
HOURS_A_DAY = 24
STEPS_KEPT = 8
"""Each drug's history is one byte: anything older counts as this many steps old."""


@dataclass(frozen=True)
class Situations:
    """One row for each list of drugs to be predicted."""

    target: Indices  # (rows,) a period from 0, or the number of periods for the next 24 hours
    visible: Matrix  # (patients, columns) encoded; each patient has an equal run of the rows
    site: Indices  # (rows,) an index into the model's sites, or UNKNOWN
    home: Mask  # (rows, drugs) the drugs that the patient came in on
    # (rows, drugs) bit k is set if the drug was started k steps back. A step is a period that is over,
    # or 24 hours when the target is the next 24 hours.
    history: NDArray[np.uint8]
    progress: Matrix  # (rows,) the steps that have passed, counting days from the first order

    def __len__(self) -> int:
        return len(self.target)

    @property
    def patient(self) -> Indices:
        """(rows,) each row's place in `visible`."""
        return np.arange(len(self.visible)).repeat(len(self) // len(self.visible))

    def take(self, rows: Indices | Mask | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def without_site(self) -> Self:
        return replace(self, site=np.full_like(self.site, UNKNOWN))

    def sparse(self, encoder: Encoder) -> Self:
        """As if the patient had nothing but SPARSE_FEATURES."""
        kept = np.array([column.name in SPARSE_FEATURES for column in encoder.columns], np.bool_)
        visible = np.where(kept, self.visible, np.float32(np.nan))
        return replace(self.without_site(), visible=visible, home=np.zeros_like(self.home))


def history_of(
    row: Integers, drug: Integers, steps_back: Integers, shape: tuple[int, int]
) -> NDArray[np.uint8]:
    """`Situations.history`, from each known order's row, drug and age."""
    history = np.zeros(shape, np.uint8)
    np.bitwise_or.at(history, (row, drug), (1 << np.minimum(steps_back, STEPS_KEPT - 1)).astype(np.uint8))
    return history


def days_back(hours_ago: Matrix) -> Indices:
    """0 for the last 24 hours, both ends included."""
    return np.asarray(np.maximum(np.ceil(hours_ago / HOURS_A_DAY) - 1, 0), np.intp)
