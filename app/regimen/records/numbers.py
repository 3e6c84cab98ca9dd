"""Numbers as spreadsheets and laboratories write them: 1,5 and 1 234.5 and <0.01."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

DecimalMark = Literal["point", "comma"]

PRESSURE = re.compile(r"\s*(\d{2,3})\s*/\s*(\d{1,3})\s*(?:mm ?hg)?\s*", re.IGNORECASE)
"""A blood pressure in one piece of text, such as 120/80."""

_LARGEST = 1e30  # far past any measurement, and within float32
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_BOUND = re.compile(r"^(?:[<>]=?|[≤≥~=])\s*")
_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_FORMS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"),
}


def readings(text: str, unit: str = "%") -> dict[DecimalMark, float]:
    """The text's value under each decimal mark that it fits. A bound such as <0.01 is read as 0.01."""
    if _PLAIN.fullmatch(text):
        return {"point": float(text)} if "." in text else {"point": float(text), "comma": float(text)}
    bare = (
        _BOUND.sub("", unicodedata.normalize("NFKC", text).lower().replace("−", "-"))
        .removesuffix(unit.lower())
        .rstrip()
    )
    bare = _GROUPING.sub("", bare)
    found: dict[DecimalMark, float] = {}
    if _FORMS["point"].fullmatch(bare):
        found["point"] = float(bare.replace(",", ""))
    if _FORMS["comma"].fullmatch(bare):
        found["comma"] = float(bare.replace(".", "").replace(",", "."))
    return {mark: value for mark, value in found.items() if abs(value) < _LARGEST}


def shown_mark(numbers: Iterable[dict[DecimalMark, float]]) -> DecimalMark | None:
    """The decimal mark, if some of these readings fit only one and they all agree."""
    marks = {mark for number in numbers if len(number) == 1 for mark in number}
    return marks.pop() if len(marks) == 1 else None
