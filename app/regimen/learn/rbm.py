"""A mixed-variate restricted Boltzmann machine (Tran, Phung and Venkatesh, 2011).

With unit variance for Gaussian units, and categories written one-hot, the energy is

    E(v, h) = sum over Gaussian i of v_i^2 / 2  -  a.v  -  b.h  -  v.W.h

A missing value's terms are left out, so each row has a machine over its observed units alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from sklearn.base import BaseEstimator, TransformerMixin

Matrix: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

INITIAL_WEIGHT_SCALE = 0.01


@dataclass(frozen=True)
class Layout:
    """The columns of X: Gaussian units, then binary units, then each category's one-hot block."""

    n_gaussian: int = 0
    n_binary: int = 0
    category_sizes: tuple[int, ...] = ()

    @property
    def gaussian(self) -> slice:
        return slice(0, self.n_gaussian)

    @property
    def binary(self) -> slice:
        return slice(self.n_gaussian, self.n_gaussian + self.n_binary)

    @property
    def discrete(self) -> slice:
        return slice(self.n_gaussian, None)

    @property
    def categories(self) -> list[slice]:
        edges = accumulate(self.category_sizes, initial=self.binary.stop)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @property
    def width(self) -> int:
        return self.n_gaussian + self.n_binary + sum(self.category_sizes)


class _Ones(NamedTuple):
    """The discrete units that are on, row after row. In a patient, few are."""

    units: Indices
    starts: Indices  # (rows + 1,) each row's first place in `units`, then the end

    @classmethod
    def of(cls, is_on: Mask) -> Self:
        flat, edges = np.flatnonzero(is_on), np.arange(len(is_on) + 1) * is_on.shape[1]
        starts = flat.searchsorted(edges)
        return cls(flat - edges[:-1].repeat(starts[1:] - starts[:-1]), starts)

    def matrix(self, width: int) -> csr_array:
        return csr_array((np.ones(len(self.units), np.float32), *self), shape=(len(self.starts) - 1, width))


class _Rows(NamedTuple):
    """Rows of X, with a zero for each missing value. It drops the unit's terms from the energy."""

    numbers: Matrix  # (rows, Gaussian units)
    ones: _Ones
    missing: Mask  # (rows, columns)

    @classmethod
    def of(cls, X: Matrix, layout: Layout) -> Self:
        numbers = np.nan_to_num(X[:, layout.gaussian].astype(np.float32))
        return cls(numbers, _Ones.of(X[:, layout.discrete] == 1), np.isnan(X))

    def batches(self, order: Indices, size: int) -> Iterator["_Rows"]:
        shuffled = self.ones.matrix(self.missing.shape[1])[order]
        for first in range(0, len(order), size):
            rows, starts = order[first : first + size], shuffled.indptr[first : first + size + 1]
            ones = _Ones(shuffled.indices[starts[0] : starts[-1]], starts - starts[0])
            yield _Rows(self.numbers[rows], ones, self.missing[rows])


class MixedRBM(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns binary hidden units from Gaussian, binary and categorical ones, by contrastive divergence.

    X is (rows, columns) with NaN for a missing value, over the whole block for a category. Gaussian
    columns should be standardised.

    Fitting sets `weights_` (columns, hidden), `visible_bias_` (columns,), `hidden_bias_` (hidden,) and
    `errors_`, each epoch's mean squared error in reconstructing an observed cell.
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        n_epochs: int = 20,
        batch_size: int = 64,
        learning_rate: float = 0.1,
        n_gibbs_steps: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.n_gibbs_steps = n_gibbs_steps
        self.random_state = random_state

    def fit(self, X: Matrix, layout: Layout) -> Self:
        if X.shape[1] != layout.width:
            raise ValueError(f"X has {X.shape[1]} columns, but the layout has {layout.width}")
        rng = np.random.default_rng(self.random_state)
        data = _Rows.of(X, layout)
        self.layout_ = layout
        self.weights_ = INITIAL_WEIGHT_SCALE * rng.standard_normal((layout.width, self.n_hidden), np.float32)
        self.visible_bias_ = self._independent_bias(data)
        self.hidden_bias_ = np.zeros(self.n_hidden, np.float32)
        self.errors_: list[float] = []

        # A Gaussian unit's mean is unbounded, and diverges once a step exceeds about 1 / n_hidden.
        rates = np.full(layout.width, self.learning_rate, np.float32)
        rates[layout.gaussian] = min(self.learning_rate, 1 / self.n_hidden)
        n_observed = max(X.size - int(np.count_nonzero(data.missing)), 1)
        for _ in range(self.n_epochs):
            batches = data.batches(rng.permutation(len(X)), self.batch_size)
            squared_error = sum(self._learn_batch(batch, rates, rng) for batch in batches)
            self.errors_.append(squared_error / n_observed)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """P(h = 1 | v), of shape (rows, hidden)."""
        data = _Rows.of(X, self.layout_)
        return self._hidden_means(data.numbers, data.ones)

    def inverse_transform(self, hidden: Matrix) -> Matrix:
        """E[v | h], of shape (rows, columns): means of Gaussian units and probabilities of the others."""
        means = hidden @ self.weights_.T
        means += self.visible_bias_
        _sigmoid_in_place(means[:, self.layout_.binary])
        for block in self.layout_.categories:
            _softmax_in_place(means[:, block])
        return means

    def _hidden_means(self, numbers: Matrix, ones: _Ones) -> Matrix:
        weights = self.weights_[self.layout_.discrete]
        means: Matrix = ones.matrix(len(weights)) @ weights
        means += numbers @ self.weights_[self.layout_.gaussian]
        means += self.hidden_bias_
        _sigmoid_in_place(means)
        return means

    def _sample_visible(self, means: Matrix, missing: Mask, rng: np.random.Generator) -> tuple[Matrix, _Ones]:
        """The numbers, and the discrete units that are on. A missing unit stays zero."""
        layout = self.layout_
        draws = rng.random(means.shape, np.float32)
        is_on = draws < means
        for block in layout.categories:
            passed = means[:, block][:, :-1].cumsum(axis=1) <= draws[:, block.start, None]
            is_on[:, block] = passed.sum(axis=1, keepdims=True) == np.arange(block.stop - block.start)
        is_on &= ~missing
        numbers = means[:, layout.gaussian] + rng.standard_normal((len(means), layout.n_gaussian), np.float32)
        numbers *= ~missing[:, layout.gaussian]
        return numbers, _Ones.of(is_on[:, layout.discrete])

    def _learn_batch(self, batch: _Rows, rates: Matrix, rng: np.random.Generator) -> float:
        """Takes one step up the likelihood, and returns the batch's summed squared error."""
        layout, n_rows, ones = self.layout_, len(batch.numbers), batch.ones
        hidden = dreamt_hidden = self._hidden_means(batch.numbers, ones)
        for _ in range(self.n_gibbs_steps):
            states = (rng.random(hidden.shape, np.float32) < dreamt_hidden).astype(np.float32)
            means = self.inverse_transform(states)
            dreamt_numbers, dreamt_ones = self._sample_visible(means, batch.missing, rng)
            dreamt_hidden = self._hidden_means(dreamt_numbers, dreamt_ones)

        # Stacked, the data's statistics minus the model's take one product.
        signs = np.array([1 / n_rows, -1 / n_rows], np.float32).repeat(n_rows)
        signed_hidden = np.concatenate([hidden, dreamt_hidden]) * signs[:, None]
        gaussian = np.concatenate([batch.numbers, dreamt_numbers]) * rates[layout.gaussian]
        on = np.concatenate([ones.units, dreamt_ones.units])
        starts = np.concatenate([ones.starts[:-1], len(ones.units) + dreamt_ones.starts])
        discrete_rates = rates[layout.discrete]
        discrete = csc_array((discrete_rates[on], on, starts), shape=(len(discrete_rates), 2 * n_rows))
        for units, by_unit in ((layout.gaussian, gaussian.T), (layout.discrete, discrete)):
            self.weights_[units] += by_unit @ signed_hidden
            self.visible_bias_[units] += by_unit @ signs
        self.hidden_bias_ += self.learning_rate * signed_hidden.sum(axis=0)

        means[:, layout.gaussian] -= batch.numbers
        means[np.arange(n_rows).repeat(np.diff(ones.starts)), layout.n_gaussian + ones.units] -= 1
        means[batch.missing] = 0
        return float(np.vdot(means, means))

    def _independent_bias(self, data: _Rows) -> Matrix:
        """The biases that fit each unit alone, which leaves the hidden units free to learn structure."""
        layout = self.layout_
        times_on = np.bincount(data.ones.units, minlength=layout.width - layout.n_gaussian)
        totals = np.concatenate([data.numbers.sum(axis=0, dtype=np.float64), times_on])
        counts = len(data.missing) - data.missing.sum(axis=0, dtype=np.int32)
        bias = totals / np.maximum(counts, 1)
        bias[layout.discrete] = np.log(totals[layout.discrete] + 0.5)
        bias[layout.binary] -= np.log((counts - totals)[layout.binary] + 0.5)
        return np.asarray(bias, np.float32)


def _sigmoid_in_place(x: Matrix) -> None:
    # Through tanh, which NumPy vectorises and which cannot overflow.
    x *= 0.5
    np.tanh(x, out=x)
    x *= 0.5
    x += 0.5


def _softmax_in_place(x: Matrix) -> None:
    x -= x.max(axis=1, keepdims=True)
    np.exp(x, out=x)
    x /= x.sum(axis=1, keepdims=True)
