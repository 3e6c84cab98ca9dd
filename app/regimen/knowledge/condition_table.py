"""The conditions that Regimen knows, with their phrases and codes, read from two data files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product

from regimen.knowledge.table_files import shipped_rows, split_list

OVER = "over"

_WORD = re.compile(r"\b(?:[hrw]/o|s/p)\b|\bw/|\d+(?:\.\d+)+|[^\W_]+|[,;./()\n+&]", re.IGNORECASE)
_PLURAL_MARK = re.compile(r"['’]s\b|\(s\)", re.IGNORECASE)
# The 4 of "CKD 4 years" is no stage.
_COUNT_OF_TIME = re.compile(r"\b\d{1,3}[ -]?(?=(?:year|yr|month|week|wk|day)s?\b)", re.IGNORECASE)
_JOINED_STAGE = re.compile(r"\bckd(?=\d)", re.IGNORECASE)
_CHOICE = re.compile(r"\[(.*?)\]")


@dataclass(frozen=True)
class Condition:
    """`holding` is the condition with all that it implies; `when_past` is what a history of it leaves."""

    name: str
    holding: frozenset[str]
    when_past: frozenset[str]


class ConditionTable:
    """Phrases are keyed by their sorted words, so that "embolus, pulmonary" needs no entry of its own."""

    def __init__(self, conditions: list[dict[str, str]], words: list[dict[str, str]]) -> None:
        self.conditions: Mapping[str, Condition] = _conditions(conditions)
        self._spellings = {
            _stem(spelling): row["role"].removeprefix("= ")
            for row in words
            if row["role"].startswith("= ")
            for spelling in row["words"].split("|")
        }
        # An abbreviation that the table writes in capitals is also a plain word: AS, HIT.
        self.capitals = {
            phrase for row in conditions for phrase in split_list(row["phrases"]) if phrase.isupper()
        }
        self.phrases: dict[tuple[str, ...], Condition | str] = {}
        self._written: list[str] = []
        self._synonyms = [
            [row["role"].removeprefix("= "), *row["words"].split("|")]
            for row in words
            if row["role"].startswith("= ")
        ]
        self.codes: dict[str, dict[str, set[str]]] = {"icd9": {}, "icd10": {}, "snomed": {}}
        for row in words:
            if not row["role"].startswith("= "):
                self._add_phrases(split_list(row["words"]), row["role"])
        for row in conditions:
            name = row["condition"]
            self._add_phrases([name, *split_list(row["phrases"])], self.conditions[name])
            for system, codes in self.codes.items():
                for code in _codes(row[system]):
                    codes.setdefault(code, set()).update(self.conditions[name].holding)
        self.longest_phrase = max(map(len, self.phrases))
        self.known_words = {word for phrase in self.phrases for word in phrase}

    def words(self, text: str) -> list[str]:
        """Words and punctuation, with British, plural and Latin spellings made one."""
        text = _JOINED_STAGE.sub("ckd ", _COUNT_OF_TIME.sub("", _PLURAL_MARK.sub("", text)))
        stems = (word if word in self.capitals else _stem(word) for word in _WORD.findall(text))
        return [self._spellings.get(stem, stem) for stem in stems]

    def written_phrases(self) -> Iterator[str]:
        """Each phrase that names a condition, or only seems to, in its usual order and every spelling."""
        synonyms = {word: group for group in self._synonyms for word in group}
        for phrase in self._written:
            choices = [
                {form for each in synonyms.get(word, [word]) for form in _spellings_of(each)}
                for word in phrase.split()
            ]
            yield from map(" ".join, product(*choices))

    def _add_phrases(self, patterns: Iterable[str], meaning: Condition | str) -> None:
        for pattern in patterns:
            parts = _CHOICE.split(pattern)
            choices = [part.split("/") if index % 2 else [part] for index, part in enumerate(parts)]
            for phrase in product(*choices):
                self.phrases[tuple(sorted(self.words("".join(phrase))))] = meaning
                if isinstance(meaning, Condition) or meaning == "nothing":
                    self._written.append("".join(phrase).lower())


@cache
def condition_table() -> ConditionTable:
    return ConditionTable(shipped_rows("conditions.csv"), shipped_rows("condition_words.csv"))


def _conditions(rows: list[dict[str, str]]) -> dict[str, Condition]:
    implied = {row["condition"]: split_list(row["implies"]) for row in rows}

    def holding(name: str) -> frozenset[str]:
        return frozenset({name}).union(*map(holding, implied[name]))

    conditions = {}
    for row in rows:
        name, past = row["condition"], row["when_past"]
        conditions[name] = Condition(
            name, holding(name), frozenset() if past == OVER else holding(past or name)
        )
    return conditions


def _codes(cell: str) -> Iterator[str]:
    """Each code of a list such as `I10-I13|I15`."""
    for entry in split_list(cell):
        first, _, last = entry.partition("-")
        if not last:
            yield first
            continue
        letter = first.rstrip("0123456789")
        for number in range(int(first.removeprefix(letter)), int(last.removeprefix(letter)) + 1):
            yield f"{letter}{number:0{len(first) - len(letter)}}"


def _spellings_of(word: str) -> set[str]:
    american = word.replace("ae", "e").replace("oe", "e")
    return {word, american, re.sub(r"^(h)(?=em)|^(?=edema|esoph)", lambda m: "ha" if m[1] else "o", american)}


def _stem(word: str) -> str:
    word = word.lower().replace("ae", "e").replace("oe", "e")
    return word.removesuffix("s") if len(word) > 3 else word
