"""The rules arranged by drug, and every reading that does not depend on the patient, cached."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from regimen.knowledge.allergies import Allergy, AllergyReader, first_word
from regimen.knowledge.conditions import read_condition
from regimen.knowledge.formulary import Formulary
from regimen.knowledge.measured_conditions import bands_of, shipped_thresholds
from regimen.knowledge.safety_rules import Rule, SafetyRules, drug_terms, is_classed, substance
from regimen.knowledge.safety_taken import read_taken

# Every patient has this concern, so a drug that always needs a closer look has it too.
ANYONE = ""

_CACHED_ENTRIES = 8192
_CACHED_PAIRS = 65536
_ON_A_DRUG = re.compile(r"\s*(?:on|taking) (.+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class DrugRules:
    """A patient who shares none of a drug's concerns needs no closer look. `partners` interact with it."""

    known: bool
    terms: frozenset[str]
    allergen_terms: frozenset[str]
    rules: tuple[Rule, ...]
    allergy_rules: tuple[Rule, ...]
    partners: frozenset[str]
    concerns: frozenset[str]
    allergy_concerns: frozenset[str]
    # `terms` and `partners` again, with a bit for each term of a rule about pairs.
    term_bits: int
    partner_bits: int


class ConditionEntry(NamedTuple):
    """What one entry of a list of conditions says."""

    conditions: frozenset[str]
    is_certain: bool
    allergy: Allergy | None
    taken: dict[str, frozenset[str]]  # as in "on warfarin"
    understood: bool


class RuleIndex:
    def __init__(self, rules: SafetyRules, formulary: Formulary) -> None:
        self._formulary = formulary
        self._rules = tuple(rules)
        self._pair_rules = tuple(rule for rule in self._rules if rule.with_drugs)
        self.drug = lru_cache(_CACHED_ENTRIES)(self._gather)
        self._allergies = AllergyReader(formulary)
        self.allergy = lru_cache(_CACHED_ENTRIES)(self._allergies.read)
        self.taken = lru_cache(_CACHED_ENTRIES)(partial(read_taken, formulary=formulary))
        self.between = lru_cache(_CACHED_PAIRS)(self._between)
        self.pair = lru_cache(_CACHED_PAIRS)(self._pair)
        self.condition = lru_cache(_CACHED_ENTRIES)(self._read_condition)
        shown = shipped_thresholds()
        named = set(shown).union(*(rule.conditions | rule.unless for rule in self._rules))
        self.bands = bands_of({text: shown.get(text, frozenset()) for text in sorted(named)})
        paired = frozenset[str]().union(*(rule.drugs | rule.with_drugs for rule in self._pair_rules))
        self._bit_of = {term: 1 << place for place, term in enumerate(paired)}

    def _read_condition(self, entry: str) -> ConditionEntry:
        reading = read_condition(entry)
        allergy = self._allergies.among_conditions(entry)
        is_certain = reading.understood and not (allergy or reading.doubted)
        understood = allergy.understood if allergy else reading.understood
        on_drug = not understood and _ON_A_DRUG.match(entry)
        taken = self.taken(on_drug[1])[0] if on_drug else {}
        return ConditionEntry(reading.conditions, is_certain, allergy, taken, understood)

    def _bits(self, terms: frozenset[str]) -> int:
        return sum(self._bit_of.get(term, 0) for term in terms)

    def _gather(self, drug: str) -> DrugRules:
        formulary = self._formulary
        # An older model may hold a name that today's formulary knows as a brand.
        names: Sequence[str] = (
            [drug] if formulary.ingredient(drug) else formulary.resolve(drug).drugs or [drug]
        )
        known = all(is_classed(name, formulary) for name in names)
        terms = frozenset[str]().union(*(drug_terms(name, formulary) for name in names))
        # Allergies and blocks concern the substance in any form; other rules, the form that they name.
        substances = terms.union(*(drug_terms(substance(name, formulary), formulary) for name in names))
        allergen_terms = substances if known else substances | {first_word(drug)}
        allergy_rules = tuple(rule for rule in self._rules if rule.allergies and rule.covers(substances))
        rules = tuple(
            rule
            for rule in self._rules
            if not (rule.allergies or rule.with_drugs)
            and rule.covers(terms if rule.conditions else substances)
        )
        partners = frozenset[str]().union(
            *(rule.with_drugs for rule in self._pair_rules if rule.covers(terms)),
            *(rule.drugs for rule in self._pair_rules if not rule.with_drugs.isdisjoint(terms)),
        )
        concerns = partners.union(*(rule.conditions or [ANYONE] for rule in rules), [] if known else [ANYONE])
        allergies = allergen_terms.union(*(rule.allergies for rule in allergy_rules))
        bits = self._bits(terms), self._bits(partners)
        return DrugRules(
            known, terms, allergen_terms, rules, allergy_rules, partners, concerns, allergies, *bits
        )

    def _between(self, a: frozenset[str], b: frozenset[str]) -> tuple[Rule, ...]:
        """The rules between two drugs, each given by its terms. A drug does not clash with itself."""
        if a == b:
            return ()
        return tuple(
            rule
            for rule in self._pair_rules
            if (rule.covers(a) and not rule.with_drugs.isdisjoint(b))
            or (rule.covers(b) and not rule.with_drugs.isdisjoint(a))
        )

    def _pair(self, a: str, b: str) -> tuple[Rule, ...]:
        first, second = self.drug(a), self.drug(b)
        return () if first.partners.isdisjoint(second.terms) else self.between(first.terms, second.terms)
