"""A small neural network that corrects a log odds, served as two matrix products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from regimen.learn.folds import group_folds

Matrix: TypeAlias = NDArray[np.float32]

MEMBERS, UNITS = 3, 16
BATCH, EPOCHS, FEWEST_STEPS, MOST_STEPS = 1024, 3, 300, 2500
LEARNING_RATE = 0.01
DECAY_GROUPS = 150
"""The weight decay is this over the number of groups."""
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99
TRUSTS = np.linspace(0, 1.1, 12).tolist()
KIND = -2


@dataclass(frozen=True)
class Network:
    """Rectified units beside a linear term.

    The first feature is the log odds to correct. The last is 1, and the one before it is 0 or 1, for two
    kinds of row whose corrections may earn different trust.
    """

    hidden: Matrix  # (units, features)
    output: Matrix  # (units,)
    linear: Matrix  # (features,)
    trust: Sequence[float] = (1.0, 1.0)

    def correction(self, features: Matrix) -> Matrix:
        """From (features, rows) to (rows,); or from (features, runs, rows), with a product for each run."""
        runs = features.swapaxes(0, -2)
        units = self.hidden @ runs
        units.clip(0, np.inf, out=units)  # several times as fast as `maximum` with a scalar
        return np.asarray(self.output @ units + self.linear @ runs)

    def chances(self, features: Matrix) -> Matrix:
        trust = self.trust[0] + (self.trust[1] - self.trust[0]) * features[KIND]
        return sigmoid(features[0] + trust * self.correction(features))


@dataclass(frozen=True)
class Examples:
    features: Matrix  # (rows, features)
    outcome: NDArray[np.bool_]
    weight: Matrix
    group: NDArray[np.int32]  # rows of one group are held out together


def sigmoid(logits: Matrix) -> Matrix:
    # Through tanh, which cannot overflow.
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def fit_committee(parts: list[Examples], seed: int) -> Network:
    """The mean of a few networks, each fitted without some of the groups, as one network.

    Their corrections are scaled by the trust that those held-out groups bear out. Where the features tell
    nothing it is zero, which leaves the log odds as they were.
    """
    rng = np.random.default_rng(seed)
    X, y, weight, group = (
        np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True)
    )
    groups, group = np.unique(group, return_inverse=True)
    folds, decay = group_folds(group, MEMBERS, seed), DECAY_GROUPS / len(groups)
    members, held_out = [], np.zeros(len(y), np.float32)
    for fold in np.unique(folds):
        rows = rng.permutation(np.flatnonzero(folds != fold))
        members.append(_fit_member(X[rows], y[rows], weight[rows], decay, rng))
        held_out[folds == fold] = members[-1].correction(X[folds == fold].T)

    kinds = (X[:, KIND] == kind for kind in (0, 1))
    return Network(
        np.vstack([member.hidden for member in members]),
        np.concatenate([member.output / len(members) for member in members]),
        np.mean([member.linear for member in members], axis=0),
        [_trust(X[rows, 0], held_out[rows], y[rows], weight[rows], group[rows]) for rows in kinds],
    )


def _trust(
    offset: Matrix, correction: Matrix, y: NDArray[np.bool_], weight: Matrix, group: NDArray[np.intp]
) -> float:
    """The scale with the least log loss, shrunk to zero as its gain falls to its own standard error."""
    sign = np.where(y, np.float32(-1), np.float32(1))

    def losses(trust: float) -> Matrix:
        x = sign * (offset + trust * correction)
        return np.asarray(weight * (np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))))

    best = min(TRUSTS, key=lambda trust: float(losses(trust).sum()))
    gains = np.bincount(group, losses(0) - losses(best))
    if gains.sum() <= 0:
        return 0.0
    return float(best * max(1 - len(gains) * gains.var() / gains.sum() ** 2, 0))


def _fit_member(
    X: Matrix, y: NDArray[np.bool_], weight: Matrix, decay: float, rng: np.random.Generator
) -> Network:
    """Minimises the weighted log loss by AdamW, from no correction. X is shuffled, and is overwritten."""
    offset, weight, n_features = X[:, 0].copy(), weight / weight.mean(), X.shape[1]
    means, scales = X[:50_000].mean(axis=0), np.maximum(X[:50_000].std(axis=0), 0.1)
    means[-1], scales[-1] = 0, 1
    X -= means
    X /= scales

    def layers(flat: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        output, linear, hidden = np.split(flat, [UNITS, UNITS + n_features])
        return hidden.reshape(n_features, UNITS), output, linear

    parameters, gradient, momentum, square = np.zeros((4, (UNITS + 1) * n_features + UNITS), np.float32)
    (hidden, output, linear), (d_hidden, d_output, d_linear) = layers(parameters), layers(gradient)
    hidden[:] = rng.standard_normal(hidden.shape) / np.sqrt(n_features)
    n_steps = min(max(EPOCHS * len(X) // BATCH, FEWEST_STEPS), MOST_STEPS)
    for step, start in enumerate(rng.integers(max(len(X) - BATCH, 0) + 1, size=n_steps), 1):
        rows = slice(start, start + BATCH)
        batch = X[rows]
        units = np.maximum(batch @ hidden, 0)
        error = (
            (sigmoid(offset[rows] + units @ output + batch @ linear) - y[rows]) * weight[rows] / len(batch)
        )
        d_output[:], d_linear[:] = error @ units, error @ batch
        d_hidden[:] = batch.T @ ((units > 0) * error[:, None]) * output

        momentum += (1 - MOMENTUM) * (gradient - momentum)
        square += (1 - SQUARE_MOMENTUM) * (gradient * gradient - square)
        rate = LEARNING_RATE * min(step / 50, 1 - step / (n_steps + 1))
        parameters -= rate * (momentum / (np.sqrt(square) + 1e-8) + decay * parameters)

    # The standardising goes into the weights, through the constant feature.
    first = np.vstack([hidden.T, linear]) / scales
    first[:, -1] -= first @ means
    return Network(first[:-1], output.copy(), first[-1])
