"""The safety screen: which drugs to withhold from a patient, which need care, and what was not checked."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan

from regimen.knowledge.allergies import Allergy
from regimen.knowledge.conditions import recognise
from regimen.knowledge.formulary import Formulary
from regimen.knowledge.measured_conditions import with_kidney_function
from regimen.knowledge.safety_index import ANYONE, DrugRules, RuleIndex
from regimen.knowledge.safety_rules import CAUTION, WITHHOLD, Rule, SafetyRules

__all__ = ["PatientFacts", "Review", "SafetyRules", "SafetyScreen"]

NOT_SCREENED = "Not screened: the formulary does not know this drug's class."

_Verdict = tuple[str | None, tuple[str, ...]]
_Finding = tuple[str, str]  # an action and its message


@dataclass(slots=True)
class PatientFacts:
    """All that a request says of a patient. None is unknown, where an empty list is none.

    `other_drugs` are concomitant or already given; `other_conditions` come from yes/no fields.
    `measurements` have the names and units of `measurements.csv`, and include age.
    """

    allergies: Sequence[str] | None = None
    conditions: Sequence[str] | None = None
    current_drugs: Sequence[str] | None = None
    other_drugs: Sequence[str] = ()
    other_conditions: Sequence[str] = ()
    diagnosis: str | None = None
    symptoms: Sequence[str] = ()
    measurements: Mapping[str, float] = field(default_factory=dict)
    sex: str | None = None


class SafetyScreen:
    """Build one for a set of rules and keep it. It holds no patient, and threads may share it."""

    def __init__(self, rules: SafetyRules, formulary: Formulary) -> None:
        self._index = RuleIndex(rules, formulary)
        self._nobody = self.review(PatientFacts())

    def review(self, facts: PatientFacts) -> "Review":
        return Review(self._index, facts)

    def conflict(self, a: str, b: str) -> str | None:
        return self._nobody.conflict(a, b)

    def cautions_between(self, a: str, b: str) -> str | None:
        return self._nobody.cautions_between(a, b)


class Review:
    """One patient's screen. Drugs are given by the formulary's names.

    `conditions` are all that hold, stated or measured. `unchecked` names each list that was left out,
    and each entry that was not wholly understood, as it was written.
    """

    def __init__(self, index: RuleIndex, facts: PatientFacts) -> None:
        self._index = index
        self.unchecked: list[str] = []
        for name in ("allergies", "conditions", "current_drugs"):
            if getattr(facts, name) is None:
                self.unchecked.append(name)
        self._allergies: list[Allergy] = []
        self._allergy_concerns: set[str] = set()
        self._certain: set[str] = set()
        self._measured: dict[str, str] = {}  # the measurement behind a condition, or a threshold passed
        self._taken: dict[str, frozenset[str]] = {}
        self._verdicts: dict[str, _Verdict] = {}
        self.conditions: set[str] = set()
        for entry in facts.allergies or ():
            self._add_allergy(entry, index.allergy(entry))
        self._read_conditions(facts)
        self._read_measurements(facts)
        for entry in (*(facts.current_drugs or ()), *facts.other_drugs):
            self._read_drug(entry)
        if self.unchecked:
            self.unchecked = list(dict.fromkeys(self.unchecked))
        self._facts = self.conditions.union(self._measured)
        self._certain.update(self._measured)
        self._concerns = self._facts.union([ANYONE], *self._taken.values())

    def withheld(self, drug: str) -> str | None:
        """Why this patient must not be given the drug, or None."""
        return (self._verdicts.get(drug) or self._judge(drug))[0]

    def cautions(self, drug: str) -> list[str]:
        return [*(self._verdicts.get(drug) or self._judge(drug))[1]]

    def conflict(self, a: str, b: str) -> str | None:
        """Why the two must not be given together, or None."""
        rules = self._index.pair(a, b)
        return self._about_pair(a, b, [rule for rule in rules if rule.action != CAUTION]) if rules else None

    def cautions_between(self, a: str, b: str) -> str | None:
        rules = self._index.pair(a, b)
        return self._about_pair(a, b, [rule for rule in rules if rule.action == CAUTION]) if rules else None

    def related(self, drugs: Sequence[str]) -> list[tuple[int, int]]:
        """The places of each pair that a rule may concern, in order. The rest need not be asked about."""
        found = list(map(self._index.drug, drugs))
        pairs, earlier_partners = [], 0
        for second, drug in enumerate(found):
            if terms := drug.term_bits & earlier_partners:
                pairs += [(first, second) for first in range(second) if found[first].partner_bits & terms]
            earlier_partners |= drug.partner_bits
        return sorted(pairs)

    def _add_allergy(self, entry: str, allergy: Allergy) -> None:
        self._allergies.append(allergy)
        for allergen in allergy.allergens:
            self._allergy_concerns |= allergen.terms
        if not allergy.understood:
            self.unchecked.append(entry)

    def _read_conditions(self, facts: PatientFacts) -> None:
        diagnosis = (facts.diagnosis,) if facts.diagnosis else ()
        for entry in (*(facts.conditions or ()), *facts.other_conditions, *diagnosis):
            conditions, is_certain, allergy, taken, understood = self._index.condition(entry)
            self.conditions |= conditions
            if is_certain:
                self._certain |= conditions
            elif allergy:
                self._add_allergy(entry, allergy)
            elif not understood:
                self._taken |= taken
                self.unchecked.append(entry)
        for symptom in facts.symptoms:
            self.conditions |= recognise(symptom)

    def _read_measurements(self, facts: PatientFacts) -> None:
        self._values, judged = with_kidney_function(facts.measurements, facts.sex)
        if not judged:
            self.unchecked.append("creatinine")
        bands = self._index.bands
        for measurement, value in self._values.items():
            if measurement in bands and not isnan(value):
                edges, shown = bands[measurement]
                if band := shown[bisect_right(edges, value)]:
                    self.conditions |= band.conditions
                    self._measured |= band.facts

    def _read_drug(self, entry: str) -> None:
        drugs, understood = self._index.taken(entry)
        self._taken |= drugs
        if not understood:
            self.unchecked.append(entry)

    def _judge(self, name: str) -> _Verdict:
        drug = self._index.drug(name)
        verdict: _Verdict = (None, ())
        allergic = not drug.allergy_concerns.isdisjoint(self._allergy_concerns)
        if allergic or not drug.concerns.isdisjoint(self._concerns):
            reasons: list[str] = []
            cautions = [] if drug.known else [NOT_SCREENED]
            for action, message in self._findings(drug, allergic):
                messages = reasons if action == WITHHOLD else cautions
                if message not in messages:
                    messages.append(message)
            verdict = " ".join(reasons) or None, tuple(cautions)
        self._verdicts[name] = verdict
        return verdict

    def _findings(self, drug: DrugRules, allergic: bool) -> Iterator[_Finding]:
        if allergic:
            yield from self._allergy_findings(drug)
        for rule in drug.rules:
            if rule.holds(self._facts, self._certain):
                yield rule.action, f"{self._basis(rule)}: {rule.explanation}."
        if self._taken:
            yield from self._interactions(drug)

    def _allergy_findings(self, drug: DrugRules) -> Iterator[_Finding]:
        """For each allergen, only the strongest finding."""
        for allergy in self._allergies:
            facts, certain = self._facts | allergy.reaction, self._certain | allergy.reaction
            for allergen in allergy.allergens:
                if allergen.term in drug.allergen_terms:
                    yield WITHHOLD, f"Allergy to {allergen.name}."
                elif rules := [
                    rule
                    for rule in drug.allergy_rules
                    if not rule.allergies.isdisjoint(allergen.terms) and rule.holds(facts, certain)
                ]:
                    rule = min(rules, key=lambda rule: rule.action != WITHHOLD)
                    yield rule.action, f"Allergy to {allergen.name}: {rule.explanation}."

    def _interactions(self, drug: DrugRules) -> Iterator[_Finding]:
        """Drugs that clash for one reason share a message."""
        partners: dict[tuple[str, str], dict[str, None]] = {}
        for name, terms in self._taken.items():
            if not drug.partners.isdisjoint(terms):
                for rule in self._index.between(drug.terms, terms):
                    if rule.holds(self._facts, self._certain):
                        partners.setdefault((rule.action, rule.explanation), {})[name] = None
        for (action, explanation), names in partners.items():
            yield action, f"With {', '.join(names)}: {explanation}."

    def _basis(self, rule: Rule) -> str:
        if not rule.conditions:
            return "Blocked" if rule.action == WITHHOLD else "Caution"
        name = min(rule.conditions & self.conditions or rule.conditions & self._facts)
        if name in self._measured:
            measurement = self._measured[name]
            value = self._values[measurement]
            shown = f"{measurement.replace('_', ' ')} {round(value, 1):g}"
            name = f"{name} ({shown})" if name in self.conditions else f"measured {shown}"
        return name[0].upper() + name[1:]

    def _about_pair(self, a: str, b: str, rules: list[Rule]) -> str | None:
        explanations = dict.fromkeys(
            rule.explanation for rule in rules if rule.holds(self._facts, self._certain)
        )
        return f"{a[0].upper()}{a[1:]} with {b}: {'; '.join(explanations)}." if explanations else None
