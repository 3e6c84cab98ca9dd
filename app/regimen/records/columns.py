"""The columns of our own tables as numbers, flags and lists. Each distinct text is read once."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regimen.errors import DataError
from regimen.knowledge.measurements import measurements
from regimen.records import values
from regimen.records.flow import Flow
from regimen.records.numbers import DecimalMark, readings, shown_mark
from regimen.records.rules import ReadingRules
from regimen.records.table import Table

Numbers = NDArray[np.float64]

NONE_WORDS = frozenset({"none", "nil", "no", "[]"})
_STAGE = re.compile(r"(?:ckd ?)?(?:stage ?)?g?([1-5])[abd]?", re.IGNORECASE)
_UNKNOWN_LIST = frozenset({"unknown", "unk", "not recorded", "missing", "?"})


def is_blank(text: str) -> bool:
    """Where a number or a flag is expected, `None` too says that there is no value."""
    return values.category(text) in (None, "none")


def read_list(text: str) -> tuple[str, ...] | None:
    """The items between `|`; none of them for `none`; and None for a blank cell."""
    if text.lower() in NONE_WORDS:
        return ()
    return tuple(item.strip() for item in text.split("|") if values.category(item)) or None


@dataclass(frozen=True)
class Columns:
    """What cannot be read is NaN, and is counted in the flow."""

    table: Table
    rules: ReadingRules
    flow: Flow

    def ignore(self, keep: Sequence[str]) -> None:
        """Forget `ignore_columns`, but for those that the reading needs."""
        for name in map(values.feature_name, self.rules.ignore_columns):
            # A misspelt name would leave its column in use.
            if name not in self.table.columns:
                raise DataError(f"`ignore_columns` names `{name}`, which {self.table.file.path.name} lacks.")
        ignored = sorted(set(map(values.feature_name, self.rules.ignore_columns)) - set(keep))
        self.flow.note("dropped", len(ignored), "columns", f"in `ignore_columns`: {', '.join(ignored)}")
        for name in ignored:
            del self.table.columns[name]

    def ids(self, name: str) -> list[str]:
        ids = self.table.cells(name)
        for index, text in enumerate(ids):
            if values.category(text) is None:
                raise self.table.error(index, f"`{name}` is empty.")
        return ids

    def parse_numbers(self, name: str, texts: Iterable[str]) -> dict[str, float]:
        """The value of each of these texts, from the column `name`, that is a number."""
        known = measurements().get(name)
        found = {text: readings(text, known.unit if known else "%") for text in set(texts)}
        if name == "ckd_stage":
            found |= {text: readings(stage[1]) for text in found if (stage := _STAGE.fullmatch(text))}
        numbers = {text: next(iter(reading.values())) for text, reading in found.items() if reading}
        unclear = {text for text, reading in found.items() if len(set(reading.values())) > 1}
        if unclear:
            mark = self.rules.decimal_mark or shown_mark(found.values()) or self._file_mark
            if mark is None and self._has_comma_separator and not any("," in text for text in unclear):
                mark = "point"
            if mark is None:
                cells = self.table.cells(name)
                raise self.table.error(
                    next(
                        index
                        for index, cell in enumerate(cells)
                        if unclear & {cell, *(read_list(cell) or ())}
                    ),
                    f"the mark in `{name}` could be a decimal mark or a thousands mark. "
                    "Set `decimal_mark` to point or comma.",
                )
            numbers |= {text: found[text][mark] for text in unclear}
        return numbers

    def numbers(self, name: str) -> Numbers:
        """The column's numbers, without those that no patient can have."""
        cells = self.table.cells(name)
        numbers = self._spread(name, cells, self.parse_numbers(name, cells), "is not a number")
        known = measurements().get(name)
        if known is None:
            return numbers
        impossible = (numbers < known.lowest) | (numbers > known.highest)
        cause = f"is not {known.possible_range}"
        if impossible.sum() > max(1, np.isfinite(numbers).sum() / 2):
            # The few values that fall inside the range are in the other unit too.
            impossible = np.isfinite(numbers)
            cause = f"is mostly not {known.possible_range}, so it is in another unit: convert or rename it"
        self.table.report(self.flow, np.flatnonzero(impossible).tolist(), name, cause)
        return np.where(impossible, np.nan, numbers)

    def flags(self, name: str, read: Callable[[str], bool | None] = values.flag) -> Numbers:
        cells = self.table.cells(name)
        flags = {text: float(flag) for text in set(cells) if (flag := read(text)) is not None}
        return self._spread(name, cells, flags, "is not yes or no")

    def males(self) -> Numbers:
        """1 for male and 0 for female."""
        cells = self.table.cells("sex")
        sexes = {text: float(sex == "male") for text in set(cells) if (sex := values.sex(text))}
        coded = next((index for index, cell in enumerate(cells) if readings(cell)), None)
        if coded is not None and not sexes:
            raise self.table.error(coded, "a number in `sex` could mean either sex. Write M and F.")
        return self._spread("sex", cells, sexes, "is not male or female")

    def lists(self, name: str) -> list[tuple[str, ...] | None]:
        """A blank cell is unknown if the column says `none` anywhere, and is otherwise its way to say so."""
        cells = self.table.cells(name)
        lists = {text: read_list(text) for text in set(cells)}
        if any(lists.values()) and () not in lists.values():
            blank = {text for text in lists if lists[text] is None and text.lower() not in _UNKNOWN_LIST}
            lists |= dict.fromkeys(blank, ())
            rule = f"a blank `{name}` is read as none, since no cell says `none`"
            self.flow.note("repaired", sum(cell in blank for cell in cells), "values", rule)
        return [lists[cell] for cell in cells]

    def _spread(self, name: str, cells: list[str], known: Mapping[str, float], cause: str) -> Numbers:
        if stray := {text for text in set(cells) - known.keys() if not is_blank(text)}:
            self.table.report(self.flow, [i for i, cell in enumerate(cells) if cell in stray], name, cause)
        return np.array([known.get(cell, np.nan) for cell in cells], dtype=np.float64)

    @cached_property
    def _file_mark(self) -> DecimalMark | None:
        # A diagnosis code such as 414.01 has a point whatever the decimal mark is.
        names = [name for name in self.table.columns if name != "diagnosis" and not name.endswith("_id")]
        return shown_mark(readings(text) for name in names for text in set(self.table.cells(name)))

    @property
    def _has_comma_separator(self) -> bool:
        layout = self.table.file.layout
        return layout is None or layout.separator == ","
