"""What a note tells the safety screen: the patient's conditions, allergies and drugs."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick

from regimen.knowledge.allergies import AllergyReader, allergens_stated
from regimen.knowledge.condition_table import condition_table
from regimen.knowledge.conditions import read_condition, recognise
from regimen.knowledge.formulary import Formulary
from regimen.knowledge.words import plain
from regimen.text.prescriptions import read_prescriptions
from regimen.text.sections import find_sections
from regimen.text.symptoms import MAX_TERMS, SymptomExtractor

_LONGEST_LIST = 3000
_LONGEST_ENTRY = 200
_ONLY_IN_CAPITALS = frozenset({"aids", "ami", "hit", "hits", "nash", "pad", "pads", "ppm"})
_ALLERGY_WORDS = ("allerg", "intoleran", "anaphyla", "hypersensitiv", "reaction")
_DRUG_WORDS = ("medication", "meds", "took", "takes", "taking")
# The header, and then either the rest of its sentence or the paragraph below it.
_ALLERGY_LIST = re.compile(
    r"\W*[a-z][a-z /&,]*[*_]*(?:[:–—-]|(?=[\r\n]))[ \t*]*"
    r"(?:(?P<line>\S(?:,\s*\n|\.(?!\s)|[^.\n])*)|\s*(?P<below>.+(?:\n[ \t]*\S.*)*))",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(r"\b(?:meds|medications?|rx|hpi|pmh|plan|treatment) ?:", re.IGNORECASE)
_TOLERATED = re.compile(r"(?<!not )\btolerate[sd]\b(?:(?!\bbut\b)[^,;\n])*", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_TAKES = re.compile(r"\b(?:took|takes|taking) ((?:\.\d|[^.;\n]){1,100})", re.IGNORECASE)
_NOT_TAKEN = re.compile(
    r"(?:\b(?:no|not|never|denie[sd]|stop\w*|quit|avoid|previously|mother|father|wife|husband)|n['’]t)\b"
    r"[^.,;\n]*$",
    re.IGNORECASE,
)


class NoteReader:
    def __init__(self, extractor: SymptomExtractor, formulary: Formulary) -> None:
        self._extractor, self._formulary = extractor, formulary
        self._allergy = lru_cache(maxsize=8192)(AllergyReader(formulary).read)

    def facts(self, note: str) -> tuple[list[str], list[str]]:
        """Entries for the screen's list of conditions, which takes allergies too, and the drugs taken."""
        entries = self._conditions(note)
        has = note.lower().__contains__
        speaks_of_allergy = any(map(has, _ALLERGY_WORDS))
        if not speaks_of_allergy and not any(map(has, _DRUG_WORDS)):
            return entries, []
        allergens = allergens_stated(note) if speaks_of_allergy else []
        lists = [
            match[1]
            for match in _TAKES.finditer(note)
            if not _NOT_TAKEN.search(note, max(0, match.start() - 40), match.start())
        ]
        for name, text in _sections(note):
            if name == "allergies" and (match := _ALLERGY_LIST.match(text)):
                listed = _NEXT_LABEL.split(match["line"] or match["below"])[0]
                allergens += re.split(r"[\n;]", _TOLERATED.sub("", listed))
            elif name == "medications":
                # The first paragraph, which a header that stands alone does not end.
                first, *others = _BLANK_LINE.split(text.strip())
                alone = others and "\n" not in first and not first.partition(":")[2].strip(" *")
                lists.append(others[0] if alone else first)
        for allergen in dict.fromkeys(each.strip(" \t\r,.*•-")[:_LONGEST_ENTRY] for each in allergens):
            if self._allergy(allergen).names_a_drug:
                entries.append(f"allergy: {allergen}")
        orders = (order for text in lists for order in read_prescriptions(text, self._formulary))
        return entries, list(dict.fromkeys(order["drug"] for order in orders if not order["cancelled"]))

    def _conditions(self, note: str) -> list[str]:
        """Unless denied, supposed or someone else's."""
        words = plain(note)
        terms = list(filter(_names_a_condition, dict.fromkeys(words.split())))
        terms += dict.fromkeys(_phrases().find_matches_as_strings(f" {words} ", overlapping=True))
        if not terms:
            return []
        conditions: set[str] = set()
        reached = 0
        mentions = self._extractor.mentions(note, terms[:MAX_TERMS])
        for mention in sorted(mentions, key=lambda each: (each["start"], -each["end"])):
            if mention["text"].lower() in _ONLY_IN_CAPITALS and not mention["text"].isupper():
                continue
            found = recognise("history of " * mention["historical"] + mention["text"])
            # The longest known phrase speaks for those within it: "first degree heart block", "non smoker".
            if mention["end"] <= reached:
                continue
            if read_condition(mention["text"]).understood:
                reached = mention["end"]
            if not (mention["negated"] or mention["hypothetical"] or mention["family"]):
                # A pacemaker that is only planned must not lift the rules on heart block.
                doubted = "pacemaker" in found and not mention["historical"]
                conditions |= {"possible pacemaker"} if doubted else found
        return sorted(conditions)


@lru_cache(maxsize=8192)
def _names_a_condition(word: str) -> bool:
    """In prose, 650 is a dose and B12 a vitamin, although each is also an ICD code."""
    return len(word) > 2 and not word[1:].isdecimal() and bool(recognise(word))


@cache
def _phrases() -> AhoCorasick:
    """Those of several words, in each spelling of their words."""
    phrases = {plain(phrase) for phrase in condition_table().written_phrases()}
    return AhoCorasick(sorted(f" {each} " for each in phrases if " " in each))


def _sections(note: str) -> Iterator[tuple[str | None, str]]:
    sections = find_sections(note)
    for section, end in zip(sections, [*(each.start for each in sections[1:]), len(note)], strict=True):
        yield section.name, note[section.start : min(end, section.start + _LONGEST_LIST)]
