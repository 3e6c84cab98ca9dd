"""The first paper's model: RBM codes, clusters and regimen trees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regimen.inpatient.counting import Indices, Matrix
from regimen.inpatient.encoding import sparse_product
from regimen.inpatient.trees import Node, path_to
from regimen.learn.codes import Packed, nearest, pack


@dataclass(frozen=True)
class Regimens:
    """A new patient takes the cluster and the paths of the reference stay whose code is nearest."""

    weights: Matrix  # (columns, hidden)
    hidden_bias: Matrix
    codes: Packed  # (words, references)
    cluster: NDArray[np.int32]  # (references,) from 0, largest first
    path_ends: NDArray[np.int32]  # (references, periods) a node of the cluster's tree for the period
    sizes: list[int]  # each cluster's patients
    trees: list[list[list[Node]]]  # by cluster and period

    def neighbours(self, visible: Matrix, patients_apart: int = 1) -> Indices:
        """Each encoded patient's nearest reference stay. The first wins a tie."""
        return nearest(self.codes, hidden_codes(visible, self.weights, self.hidden_bias, patients_apart))

    def path(self, neighbour: int, period: int) -> list[str]:
        return path_to(self.trees[self.cluster[neighbour]][period], int(self.path_ends[neighbour, period]))


def hidden_codes(visible: Matrix, weights: Matrix, hidden_bias: Matrix, parts: int = 1) -> Packed:
    """Each hidden unit's likelier state. A missing value adds no term to the energy."""
    known = np.where(np.isnan(visible), np.float32(0), visible)
    return pack(sparse_product(known, weights, parts) + hidden_bias > 0)
