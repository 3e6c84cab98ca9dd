"""The inputs that raised a drug's chance most, by the linear estimates that the network weighs."""

import numpy as np
from numpy.typing import NDArray

from regimen.inpatient.counting import Indices, Mask, Matrix
from regimen.inpatient.encoding import DIAGNOSIS, Encoder
from regimen.inpatient.evidence import WHOLE_STAY, Evidence, spread_of, stage_of
from regimen.inpatient.situations import Situations

MAX_REASONS = 3
LEAST_RISE = 0.04
"""In standard deviations of the drug's use."""


class Reasons:
    def __init__(self, encoder: Encoder, evidence: Evidence, drugs: list[str]) -> None:
        self._evidence, self._spread = evidence, spread_of(evidence.rates)
        self._centres = encoder.centres
        self._of_diagnosis = np.array([column.name == DIAGNOSIS for column in encoder.columns], np.bool_)
        of_columns = [column.label(above_mean=above) for column in encoder.columns for above in (False, True)]
        of_drugs = [f"earlier drug: {drug}" for drug in drugs]
        self._labels = np.array([*of_columns, *of_drugs, DIAGNOSIS, "site"], object)

    def of(self, situations: Situations, row: Indices, drug: Indices) -> list[list[str]]:
        """For each listed drug, given with its row of `situations`. The earlier input wins a tie."""
        evidence, patient = self._evidence, situations.patient[row]
        stage = stage_of(situations.target, situations.progress, evidence.n_periods)[row]
        inputs, diagnosis, of_inputs = self._from_inputs(situations.visible, patient, stage, drug)
        history, earlier = self._from_history(situations.history, row, stage, drug)
        site = evidence.site_shifts[situations.site[row], stage, drug] * self._spread[stage, drug]
        rises = np.concatenate([inputs, history, diagnosis[:, None], site[:, None]], axis=1)
        labels = np.empty(rises.shape, np.intp)
        labels[:, :-2] = np.concatenate([of_inputs, 2 * len(self._centres) + earlier], axis=1)
        labels[:, -2:] = -2, -1

        counts = (rises >= LEAST_RISE).sum(axis=1).tolist()
        strongest, listed = np.empty((len(row), MAX_REASONS), np.intp), np.arange(len(row))
        for place in range(MAX_REASONS):
            best = rises.argmax(axis=1)
            strongest[:, place], rises[listed, best] = labels[listed, best], -np.inf
        return [named[:n] for named, n in zip(self._labels[strongest].tolist(), counts, strict=True)]

    def _from_inputs(
        self, visible: Matrix, patient: Indices, stage: Indices, drug: Indices
    ) -> tuple[Matrix, Matrix, Indices]:
        """The rise from each input of the patient's, that from the diagnosis, and each input's label."""
        columns, is_real = _places_of(np.abs(visible) > 0)
        values = visible[np.arange(len(visible))[:, None], columns]
        deviations = np.where(is_real, values - self._centres[columns], np.float32(0))
        weights = self._evidence.input_weights
        _, n_estimates, n_drugs = weights.shape
        whole_stay = len(self._evidence.rates) + WHOLE_STAY
        cells = (columns * (n_estimates * n_drugs))[patient] + drug[:, None]
        # One stage has few examples, so its estimate is steadied by the whole stay's.
        rises = weights.take(cells + stage[:, None] * n_drugs) + weights.take(cells + whole_stay * n_drugs)
        rises *= (deviations / 2)[patient]
        # A diagnosis and its words are one reason.
        from_diagnosis = rises * self._of_diagnosis[columns][patient]
        diagnosis = from_diagnosis.sum(axis=1, dtype=np.float64).astype(np.float32)
        return rises - from_diagnosis, diagnosis, (2 * columns + (deviations > 0))[patient]

    def _from_history(
        self, history: NDArray[np.uint8], row: Indices, stage: Indices, drug: Indices
    ) -> tuple[Matrix, Indices]:
        """The rise from each earlier drug, and that drug."""
        if not history.any():
            return np.empty((len(row), 0), np.float32), np.empty((len(row), 0), np.intp)
        weights, n_drugs = self._evidence.history_weights, history.shape[1]
        places, is_real = _places_of(history > 0)
        earlier = places[row]
        kind, listed = (stage >= self._evidence.n_periods).view(np.uint8)[:, None], drug[:, None]
        in_last_step = history[row[:, None], earlier] & 1
        rises = weights[earlier + n_drugs, kind, listed] * in_last_step + weights[earlier, kind, listed]
        return rises * is_real[row], earlier


def _places_of(mask: Mask) -> tuple[Indices, Mask]:
    """Each row's true columns, padded to the longest row's, and which of them are no padding."""
    counts = mask.sum(axis=1)
    is_real = np.arange(counts.max()) < counts[:, None]
    places = np.zeros(is_real.shape, np.intp)
    places[is_real] = mask.ravel().nonzero()[0] % mask.shape[1]
    return places, is_real
