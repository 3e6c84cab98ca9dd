"""A calibrated chance for each drug, from a network that weighs the evidence."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimen.inpatient.counting import Indices, Mask, Matrix
from regimen.inpatient.encoding import Encoder
from regimen.inpatient.evidence import Evidence
from regimen.inpatient.situations import Situations
from regimen.learn.network import Network
from regimen.learn.set_metrics import best_set_size
from regimen.learn.state import State

CHUNK = 128


@dataclass(frozen=True)
class Ranking:
    """One row for each list. Drugs that cannot be listed come last, past `n_ranked`."""

    drugs: Indices  # (rows, drugs) likeliest first
    chances: Matrix  # (rows, drugs) in that order
    n_ranked: Indices
    n_worth_listing: Indices


def rank(chances: Matrix, listable: Mask) -> Ranking:
    """The one rule that orders and sizes a list, served or scored, for the ranker and the baselines alike."""
    negated = np.where(listable, -chances, np.float32(1))
    order, n_ranked = negated.argsort(axis=1), listable.sum(axis=1)
    negated.sort(axis=1)
    descending = (-negated).clip(0, 1)
    return Ranking(order, descending, n_ranked, np.minimum(best_set_size(descending), n_ranked))


@dataclass(frozen=True)
class Ranker:
    encoder: Encoder
    sites: list[str]
    listable: Mask  # (targets, drugs)
    evidence: Evidence
    network: Network

    def to_state(self) -> State:
        parts = {"evidence": vars(self.evidence), "network": vars(self.network)}
        return {"sites": self.sites, "listable": self.listable, **parts}

    @classmethod
    def from_state(cls, state: State, encoder: Encoder) -> Self:
        evidence, network = Evidence(**state["evidence"]), Network(**state["network"])
        return cls(encoder, state["sites"], state["listable"], evidence, network)

    def predict(self, situations: Situations, patients_apart: int = 1) -> Matrix:
        """(rows, drugs). Given the number of patients, no one's last digits depend on the others."""
        features = self.evidence.features(situations, self.encoder, patients_apart)
        by_patient = features.reshape(len(features), patients_apart, -1)
        return self.network.chances(by_patient).reshape(features.shape[1:])

    def predict_many(self, situations: Situations) -> Matrix:
        starts = range(0, len(situations), CHUNK)
        return np.vstack([self.predict(situations.take(slice(start, start + CHUNK))) for start in starts])
