"""What speaks for or against each drug in a situation: the features that the ranker's network weighs.

Each is a simple estimate of how far the drug's chance departs from its rate, or a hint of how far to trust
one. None names a drug, so what the network learns from common drugs carries over to rare ones.
"""

from dataclasses import dataclass

import numpy as np

from regimen.inpatient.counting import Indices, Matrix
from regimen.inpatient.encoding import Encoder, sparse_product
from regimen.inpatient.situations import STEPS_KEPT, Situations

# The stages are the periods, and then these three. An array by stage may go on with further estimates.
N_DAY_STAGES = 3
FIRST_DAY, LATER_DAY, WHOLE_STAY = -3, -2, -1

_BITS = (np.arange(2**STEPS_KEPT)[:, None] >> np.arange(STEPS_KEPT) & 1).astype(np.float32)
_HISTORY = np.stack([_BITS.max(axis=1), _BITS[:, 0], _BITS[:, 1], np.log1p(_BITS.sum(axis=1))])
"""For each byte of history: started at all, in the last step, in the one before, and in how many."""


def stage_of(target: Indices, progress: Matrix, n_periods: int) -> Indices:
    return np.asarray(target + ((target == n_periods) & (progress > 0)))


def spread_of(rates: Matrix) -> Matrix:
    """The standard deviation of a drug's use, kept from zero."""
    return np.asarray(np.sqrt(rates * (1 - rates) + 0.002))


@dataclass(frozen=True)
class Evidence:
    """The last site is an unknown one. Weights give departures in standard deviations of the drug's use."""

    rates: Matrix  # (stages, drugs)
    drug_traits: Matrix  # (traits, stages, drugs) first the log odds of `rates`
    site_shifts: Matrix  # (sites + 1, stages + 1, drugs) in log odds; then that of companion drugs
    site_traits: Matrix  # (sites + 1, 2) how well the site is known, and how readily it reorders
    input_weights: Matrix  # (the encoder's sparse columns, stages + further estimates, drugs)
    # (drugs ever started + drugs of the last step + stages, estimates, drugs): from periods, from days,
    # then further estimates
    history_weights: Matrix
    reorder_odds: Matrix  # (stages, drugs)

    @property
    def n_periods(self) -> int:
        return len(self.rates) - N_DAY_STAGES

    def features(self, situations: Situations, encoder: Encoder, patients_apart: int = 1) -> Matrix:
        """(features, rows, drugs). As `Network` reads them: its kinds are with and without a history."""
        n_periods, n_stages, site = self.n_periods, len(self.rates), situations.site
        stage = stage_of(situations.target, situations.progress, n_periods)
        rows, patient = np.arange(len(stage)), situations.patient
        begun = situations.progress > 0

        from_inputs = sparse_product(encoder.sparse(situations.visible), self.input_weights, patients_apart)
        own_inputs = from_inputs[patient, stage]
        history = _HISTORY.take(situations.history, axis=1)
        stage_begun = (stage[:, None] == np.arange(n_stages)) & begun[:, None]
        from_history = sparse_product(
            np.concatenate([history[0], history[1], stage_begun], 1), self.history_weights, patients_apart
        )
        own_history = from_history[rows, (stage >= n_periods).view(np.uint8)]
        site_known, site_reorders = self.site_traits[site].T
        by_row = [
            site_known,
            site_reorders,
            1 - np.isnan(situations.visible).sum(axis=1)[patient] / max(len(encoder.columns), 1),
            own_inputs.sum(axis=1) / own_inputs.shape[1],
            own_history.sum(axis=1) / own_history.shape[1],
            *np.log1p(history.sum(axis=2)),
            np.log1p(situations.progress),
            begun,
            np.ones(len(stage)),
        ]
        parts = [
            self.drug_traits[:, stage],
            self.site_shifts[site, stage][None],
            self.site_shifts[site, n_stages + WHOLE_STAY :].swapaxes(0, 1),
            own_inputs[None],
            from_inputs[patient, n_periods:].swapaxes(0, 1),
            own_history[None],
            from_history[:, 2:].swapaxes(0, 1),
            history,
            (history[0] * self.reorder_odds[stage])[None],
            (history[0] * site_reorders[:, None])[None],
            situations.home[None],
            np.array(by_row, np.float32)[:, :, None],
        ]
        features = np.empty((sum(map(len, parts)), *situations.history.shape), np.float32)
        start = 0
        for part in parts:
            features[start : (start := start + len(part))] = part
        return features
