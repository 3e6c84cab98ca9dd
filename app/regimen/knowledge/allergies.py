"""An allergy entry, as a clerk or clinician types it, to its allergens and the kind of reaction."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from regimen.knowledge.formulary import Formulary
from regimen.knowledge.safety_rules import class_terms, drug_terms, is_classed, substance
from regimen.knowledge.table_files import shipped_rows

MILD, SEVERE = REACTIONS = ("mild reaction", "severe reaction")

_LONGEST_NAME = 6
_LENGTHS_WITH_SLIPS = range(6, 30)
_WORD = re.compile(r"[^\W_]+")
_ALLERGY_ON_PROBLEM_LIST = re.compile(r"allerg|intoleran|hypersensitiv|anaphyla|\b(?:z88|v14)", re.IGNORECASE)
_TOLERATED = re.compile(r"\btolerates\b(?:(?!\bbut\b|\bnot\b|allerg)[^,;.()])*", re.IGNORECASE)
_STATEMENT = re.compile(
    r"\b(?:allergic|allerg(?:y|ies)|intoleran(?:t|ce)|hypersensitivity|anaphylaxis|reactions?) to "
    r"(?P<after>(?:(?!\b(?:but|on|takes|taking|took|uses|tolerat\w+|treated|given|received|started|needs"
    r"|required|presents|presenting|admitted|who|so|risks?)\b)[^.;\n]){1,200})"
    r"|\b(?P<before>(?:[\w/-]{1,40} (?:and |or )?)?[\w/-]{1,40}) "
    r"(?:allergy|intolerance|hypersensitivity)\b(?! to )",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"\s*allerg(?:y|ies):", re.IGNORECASE)
_NOT_THEIRS = re.compile(
    r"\b(?:no|not|never|denie[sd]|without|if|family|mother|father|sister|brother)\b"
    r"(?:(?!\b(?:but|and|except)\b)[^.,;\n])*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Allergen:
    """A drug with the term `term` is the allergen; `terms` are those by which a rule can name it."""

    name: str
    term: str
    terms: frozenset[str]


@dataclass(frozen=True)
class Allergy:
    """`reaction` holds MILD, SEVERE or neither. `understood` is False if any word is unknown."""

    allergens: tuple[Allergen, ...]
    reaction: frozenset[str]
    understood: bool
    names_a_drug: bool = True


@cache
def _roles() -> Mapping[str, str]:
    return {
        phrase: row["role"] for row in shipped_rows("allergy_words.csv") for phrase in row["words"].split("|")
    }


def is_substance(name: str) -> bool:
    """An allergen that is no drug, such as latex."""
    return _roles().get(name) == "substance"


@lru_cache(maxsize=8192)
def speaks_of_allergy(condition: str) -> bool:
    """Problem lists hold allergies too: "Allergy status to penicillin", Z88.0."""
    return bool(_ALLERGY_ON_PROBLEM_LIST.search(condition))


def allergens_stated(text: str) -> list[str]:
    """The words that running text gives as an allergen: "allergic to X", "X allergy"."""
    return [
        match["after"] or match["before"]
        for match in _STATEMENT.finditer(text)
        if not _NOT_THEIRS.search(
            text, max(0, match.start() - 40), match.start() if match["after"] else match.end("before")
        )
        and not match[0].lower().endswith("glucose intolerance")
    ]


def first_word(drug: str) -> str:
    """What an allergy and a drug must share to match when the formulary knows neither."""
    match = _WORD.search(drug)
    return match[0].lower() if match else drug


class AllergyReader:
    def __init__(self, formulary: Formulary) -> None:
        self._formulary = formulary

    def read(self, entry: str) -> Allergy:
        """Whatever is named is an allergen: "no penicillin" is an instruction as often as a denial."""
        # In "lidocaine (mouth)", our own name for a local form, the site is no reaction or allergen.
        if listed := self._formulary.ingredients.get(entry.strip().lower()):
            return self._read(listed.base)
        if _TOLERATED.search(entry):
            rest = self._read(_TOLERATED.sub(" ", entry))
            if rest.allergens:
                return Allergy(rest.allergens, rest.reaction, understood=False)
        return self._read(entry)

    def among_conditions(self, entry: str) -> Allergy | None:
        """Of an entry that is not all allergy, only what is given as an allergen counts: cetirizine is none
        in "allergic rhinitis on cetirizine"."""
        if not speaks_of_allergy(entry):
            return None
        whole = self.read(entry)
        if whole.understood or _LABELLED.match(entry):
            return whole
        stated = map(self.read, allergens_stated(entry))
        allergens = tuple(allergen for each in stated for allergen in each.allergens)
        return Allergy(allergens, whole.reaction & {SEVERE}, understood=False) if allergens else None

    def _read(self, entry: str) -> Allergy:
        parts = list(self._parts(entry))
        allergens = tuple(dict.fromkeys(each for role, name in parts for each in self._allergens(role, name)))
        roles = {role for role, _ in parts}
        understood = not roles & {"substance", "unknown"} and bool(roles & {"drug", "class", "none"})
        understood &= all(is_classed(name, self._formulary) for role, name in parts if role == "drug")
        # An unknown word may be a grave reaction, and a mild one may belong to only one of two allergens.
        plainly_mild = understood and MILD in roles and len(allergens) == 1
        reaction = {SEVERE} if SEVERE in roles else {MILD} if plainly_mild else set()
        return Allergy(allergens, frozenset(reaction), understood, bool(roles & {"drug", "class"}))

    def _allergens(self, role: str, name: str) -> Iterator[Allergen]:
        if role == "class":
            yield Allergen(name, f"{name}s", class_terms(name, self._formulary))
        elif role == "drug":
            yield Allergen(name, name, drug_terms(name, self._formulary))
        elif role in ("substance", "unknown"):
            yield Allergen(name, name, frozenset({name}))
        if role == "unknown":
            # Every drug that a slip may stand for is withheld, so nothing is guessed between look-alikes.
            for drug in sorted({drug for form in _slips(name) for drug in self._by_slip.get(form, ())}):
                yield Allergen(f"{name}, which may be {drug}", drug, drug_terms(drug, self._formulary))

    @cached_property
    def _by_slip(self) -> Mapping[str, list[str]]:
        drugs: dict[str, list[str]] = {}
        for drug in filter(str.isalpha, self._formulary.ingredients):
            for form in _slips(drug):
                drugs.setdefault(form, []).append(drug)
        return drugs

    def _parts(self, entry: str) -> Iterator[tuple[str, str]]:
        """Each phrase's role and name, taking the longest phrase first."""
        words = list(_WORD.finditer(entry))
        mentions = {mention.start: mention for mention in self._formulary.find(entry)}
        reached = 0
        last_class: frozenset[str] = frozenset()
        for index, word in enumerate(words):
            if word.start() < reached:
                continue
            described = last_class if entry[reached : word.start()].isspace() else frozenset()
            last_class = frozenset()
            role, name, reached = self._longest_phrase(words[index : index + _LONGEST_NAME])
            mention = mentions.get(word.start())
            if mention and (mention.end > reached or (mention.end == reached and role != "class")):
                yield from (("drug", substance(drug, self._formulary)) for drug in mention.drugs)
                reached = mention.end
            elif role == "class":
                last_class = class_terms(name, self._formulary)
                # In "fluoroquinolone antibiotics" the wider class only describes the one before it.
                if not last_class <= described:
                    yield role, name
            else:
                yield role, name

    def _longest_phrase(self, words: list[re.Match[str]]) -> tuple[str, str, int]:
        formulary = self._formulary
        for length in range(len(words), 0, -1):
            phrase = " ".join(word[0] for word in words[:length]).lower()
            end = words[length - 1].end()
            role = _roles().get(phrase, "")
            if role.startswith("= "):
                phrase = role.removeprefix("= ")
                role = _roles().get(phrase, "")
            if role:
                return role, phrase, end
            # The Z of "Z-Pak" is not the class of z-drugs.
            if len(phrase) > 1 and (drug_class := formulary.drug_class(phrase)):
                return "class", drug_class, end
            if formulary.ingredient(phrase):
                return "drug", phrase, end
        resolution = formulary.resolve(phrase)
        if resolution.status == "drug":  # a brand that running text takes for an everyday word: Soma
            return "drug", resolution.drugs[0], end
        is_packaging = phrase[0].isdigit() or resolution.status == "not_a_drug" or formulary.route(phrase)
        return "neutral" if is_packaging else "unknown", phrase, end


def _slips(word: str) -> set[str]:
    """Two words share one of these when a letter is added, dropped, changed or moved."""
    if len(word) not in _LENGTHS_WITH_SLIPS:
        return set()
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}
