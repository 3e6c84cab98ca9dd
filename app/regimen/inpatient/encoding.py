"""A patient as one row of numbers: the visible units of the RBM, with NaN for what is unknown."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

import numpy as np

from regimen.inpatient.counting import Matrix
from regimen.learn.state import Input

SYMPTOMS, CONDITIONS, HOME_DRUGS = "symptoms", "conditions", "current_drugs"
DIAGNOSIS = "diagnosis"

OUTLYING = 4.0
"""Standard deviations beyond which a number counts as no more extreme."""

Kind: TypeAlias = Literal["number", "flag", "term", "word", "level"]

_WORD = re.compile(r"[^\W_]{2,}")
_FILLERS = frozenset(
    {"and", "or", "of", "for", "with", "without", "the", "to", "in", "on", "by", "not", "no", "due", "from"}
    | {"other", "only", "etc", "ie", "including", "unspecified", "unknown", "see"}
)
_TERM_LABELS = {SYMPTOMS: "symptom", CONDITIONS: "condition", HOME_DRUGS: "home drug"}


def diagnosis_words(diagnosis: str) -> list[str]:
    """Most wordings of a diagnosis are too rare to learn from, but their words are not."""
    return sorted(set(_WORD.findall(diagnosis)) - _FILLERS)


def sparse_product(design: Matrix, weights: Matrix, parts: int = 1) -> Matrix:
    """(rows, ...) from weights (columns, ...). A patient has few columns, and only their weights are read.

    A product's rounding depends on its shape, so each of `parts` equal runs of rows is multiplied apart.
    """
    flat = weights.reshape(len(weights), math.prod(weights.shape[1:]))
    runs = design.reshape(parts, len(design) // parts, design.shape[1])
    product = np.zeros((*runs.shape[:2], flat.shape[1]), np.float32)
    for run, in_use, out in zip(runs, np.asarray(runs.any(axis=1)), product, strict=True):
        (used,) = in_use.nonzero()
        if len(used):
            np.matmul(run.take(used, axis=1), flat.take(used, axis=0), out=out)
    return product.reshape(len(design), *weights.shape[1:])


@dataclass(frozen=True)
class Column:
    """A number or flag, one term of a list, one word of the diagnosis, or one level of a category."""

    kind: Kind
    name: str  # the feature or list
    value: str = ""  # the term, word or level
    mean: float = 0.0  # among the stays where it is known, after any logarithm
    scale: float = 1.0
    logged: bool = False
    unit: str | None = None

    def label(self, *, above_mean: bool) -> str:
        """In words for a clinician: a number above or below its mean, or else something present."""
        name = self.name.replace("_", " ")
        if self.kind == "number":
            return f"{'higher' if above_mean else 'lower'} {name}"
        if self.kind == "flag":
            return f"{name}: yes"
        if self.kind == "word":
            return f"{name} mentions {self.value}"
        return f"{_TERM_LABELS[self.name] if self.kind == 'term' else name}: {self.value}"


class Encoder:
    """Columns come in the RBM's order: numbers, then flags, terms and words, then categories' levels."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.columns = tuple(columns)
        self.index = {(c.kind, c.name, c.value): place for place, c in enumerate(self.columns)}
        self.blocks: dict[tuple[Kind, str], slice] = {}
        start = 0
        for key, group in groupby(self.columns, lambda column: (column.kind, column.name)):
            self.blocks[key] = slice(start, start := start + len(list(group)))
        self._block_starts = np.array([block.start for block in self.blocks.values()], np.intp)
        self.block_of_column = np.searchsorted(self._block_starts, np.arange(start), "right") - 1
        self.feature_kinds = {name: kind for kind, name in self.blocks if kind in ("number", "flag", "level")}

        numbers = [column for column in self.columns if column.kind == "number"]
        self.n_numbers = len(numbers)
        self._logged = np.array([column.logged for column in numbers], np.bool_)
        self._number_means = np.array([column.mean for column in numbers], np.float32)
        self._number_scales = np.array([column.scale for column in numbers], np.float32)
        self.centres = np.array([0 if c.kind == "number" else c.mean for c in self.columns], np.float32)

    def blank(self, n_rows: int) -> Matrix:
        return np.full((n_rows, len(self.columns)), np.nan, np.float32)

    def standardise(self, rows: Matrix) -> Matrix:
        """Puts the numbers of `rows`, in place, on the scale of the RBM's Gaussian units."""
        numbers = rows[:, : self.n_numbers]
        np.log1p(np.maximum(numbers, 0), out=numbers, where=self._logged)
        numbers -= self._number_means
        numbers /= self._number_scales
        numbers.clip(-OUTLYING, OUTLYING, out=numbers)
        return rows

    def deviations(self, visible: Matrix) -> Matrix:
        """How each value differs from the cohort's mean. An unknown one does not, and so has no effect."""
        deviations = visible - self.centres
        deviations[np.isnan(deviations)] = 0
        return deviations

    def sparse(self, visible: Matrix) -> Matrix:
        """`deviations` in a form that is mostly zeros: the values, then whether each block is known.

        A number is its own deviation, so its block needs no such column.
        """
        known = ~np.isnan(visible)
        blocks_known = known.take(self._block_starts[self.n_numbers :], axis=1)
        return np.concatenate([np.where(known, visible, np.float32(0)), blocks_known], axis=1)

    def sparse_weights(self, weights: Matrix) -> Matrix:
        """Weights (columns, ...) for `deviations`, as those that give the same product with `sparse`."""
        blocks = list(self.blocks.values())[self.n_numbers :]
        means = (np.tensordot(self.centres[block], weights[block], 1) for block in blocks)
        return np.concatenate([weights, *(-mean[None] for mean in means)])

    def inputs(self) -> list[Input]:
        """What a request can hold, for the model card."""
        inputs = []
        for (kind, name), block in self.blocks.items():
            values = [column.value for column in self.columns[block]]
            if kind == "number":
                unit = self.columns[block.start].unit
                inputs.append(Input(name=name, kind=kind, unit=unit) if unit else Input(name=name, kind=kind))
            elif kind == "flag":
                inputs.append(Input(name=name, kind=kind))
            elif kind == "term":
                inputs.append(Input(name=name, kind="list", levels=values))
            elif kind == "level":
                inputs.append(Input(name=name, kind="category", levels=values))
            elif name not in self.feature_kinds:
                inputs.append(Input(name=name, kind="category", levels=[]))
        return inputs
