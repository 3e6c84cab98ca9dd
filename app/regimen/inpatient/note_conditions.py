"""The conditions that a note states, such as pregnancy, which are no symptoms but matter to the screen."""

import re
from functools import cache

from ahocorasick_rs import AhoCorasick

from regimen.knowledge.conditions import known_conditions, recognise
from regimen.text.symptoms import MAX_TERMS, SymptomExtractor

_WORD = re.compile(r"[^\W_]{3,}")


@cache
def _names() -> AhoCorasick:
    return AhoCorasick(list(known_conditions()))


def conditions_in(note: str, extractor: SymptomExtractor) -> list[str]:
    """Those named in one word or by their own name, unless denied, supposed or someone else's."""
    text = note.lower()
    terms = list(dict.fromkeys(_names().find_matches_as_strings(text, overlapping=True)))
    terms += filter(recognise, dict.fromkeys(_WORD.findall(text)))
    if not terms:
        return []
    conditions: set[str] = set()
    for mention in extractor.mentions(note, terms[:MAX_TERMS]):
        if not (mention["negated"] or mention["hypothetical"] or mention["family"]):
            conditions |= recognise("history of " * mention["historical"] + mention["text"])
    return sorted(conditions)
