"""The classes that may be started, and what the guidelines say for and against each. Model-written."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import Profile

FIRST_LINE, SECOND_LINE, LAST_LINE = 0.0, -3.0, -6.0
LAST_FERTILE_AGE = 50


class Slot(NamedTuple):
    """One choice of class. No two drugs of a treatment that share a family are started together."""

    name: str
    merit: float
    families: frozenset[str]
    drugs: tuple[str, ...]  # where the clinic shows no preference
    starts_low: bool = False


def _slot(name: str, merit: float, families: str, drugs: str, starts_low: bool = False) -> Slot:
    return Slot(name, merit, frozenset([name, *families.split()]), tuple(drugs.split()), starts_low)


ACE = _slot("ace inhibitor", FIRST_LINE + 0.4, "renin", "lisinopril ramipril perindopril")
ARB = _slot("angiotensin receptor blocker", FIRST_LINE + 0.3, "renin", "losartan candesartan valsartan")
DIHYDROPYRIDINE = _slot(
    "dihydropyridine calcium channel blocker", FIRST_LINE + 0.2, "calcium", "amlodipine felodipine"
)
THIAZIDE = _slot("thiazide diuretic", FIRST_LINE, "salt", "indapamide chlorthalidone hydrochlorothiazide")
BETA = _slot("beta blocker", SECOND_LINE, "node", "bisoprolol metoprolol nebivolol carvedilol", True)
RATE_LIMITING = _slot(
    "non-dihydropyridine calcium channel blocker",
    SECOND_LINE - 1,
    "calcium node",
    "diltiazem verapamil",
    True,
)
MRA = _slot("mineralocorticoid antagonist", SECOND_LINE - 0.5, "potassium", "spironolactone eplerenone", True)
LOOP = _slot("loop diuretic", LAST_LINE, "salt", "furosemide torsemide")
ALPHA = _slot("alpha blocker", LAST_LINE, "", "doxazosin terazosin", True)
CENTRAL = _slot("central alpha agonist", LAST_LINE - 1, "", "moxonidine methyldopa clonidine", True)
VASODILATOR = _slot("direct vasodilator", LAST_LINE - 2, "", "hydralazine", True)
SLOTS = (ACE, ARB, DIHYDROPYRIDINE, THIAZIDE, BETA, RATE_LIMITING, MRA, LOOP, ALPHA, CENTRAL, VASODILATOR)

NEVER_STARTED = frozenset(
    {"captopril", "nicardipine", "isradipine", "minoxidil", "prazosin", "ethacrynic acid", "metolazone"}
)
"""Short-acting, or for specialists, however often the clinic uses them."""
FOR_HEART_FAILURE = {
    BETA: frozenset({"bisoprolol", "carvedilol", "metoprolol", "nebivolol"}),
    DIHYDROPYRIDINE: frozenset({"amlodipine", "felodipine"}),
}
_OTHER_FAMILIES = {
    "renin-angiotensin inhibitor": "renin",
    "potassium-sparing diuretic": "potassium",
    "calcium channel blocker": "calcium",
}


class Reason(NamedTuple):
    """What a fact about the patient adds to the merit of some classes."""

    slots: tuple[Slot, ...]
    points: float
    why: str = ""


COMPELLING = 6.0
"""A reason of this many points outranks anything that the clinic's data can show."""
BY_CONDITION = (
    ("heart failure", Reason((ACE, ARB), 8, "indicated in heart failure")),
    ("heart failure", Reason((BETA,), 10, "indicated in heart failure")),
    ("heart failure", Reason((MRA,), 8, "indicated in heart failure")),
    ("heart failure", Reason((LOOP,), 4, "relieves congestion in heart failure")),
    ("heart failure", Reason((DIHYDROPYRIDINE, ALPHA, CENTRAL), -1.5)),
    ("albuminuria", Reason((ACE, ARB), 8, "protects the kidneys in albuminuria")),
    ("ischaemic heart disease", Reason((BETA,), 7.5, "indicated in ischaemic heart disease")),
    ("ischaemic heart disease", Reason((ACE, ARB), 4, "indicated in ischaemic heart disease")),
    ("angina", Reason((DIHYDROPYRIDINE, RATE_LIMITING), 3, "relieves angina")),
    ("atrial fibrillation", Reason((BETA, RATE_LIMITING), 3, "controls the rate in atrial fibrillation")),
    ("chronic kidney disease", Reason((ACE, ARB), 1.5, "preferred in kidney disease")),
    ("diabetes", Reason((ACE, ARB), 1, "preferred in diabetes")),
    ("reduced kidney function", Reason((MRA,), -2)),
    ("severe kidney impairment", Reason((THIAZIDE,), -6)),
    ("severe kidney impairment", Reason((LOOP,), 5, "still works at this kidney function")),
    ("angioedema", Reason((ARB,), -5)),
    ("phaeochromocytoma", Reason((BETA,), -10)),
    ("planning pregnancy", Reason((THIAZIDE, LOOP), -3)),
    ("breastfeeding", Reason((ARB, THIAZIDE), -2)),
    ("asthma", Reason((BETA,), -4)),
    ("orthostatic hypotension", Reason((ALPHA, CENTRAL, VASODILATOR), -4)),
    ("older age", Reason((ALPHA, CENTRAL), -2)),
)


def could_become_pregnant(patient: Profile) -> bool:
    return bool(patient.sex == 0 and patient.age <= LAST_FERTILE_AGE)


def reasons(patient: Profile, conditions: Set[str], count: int) -> Iterator[Reason]:
    """For a treatment of `count` drugs."""
    yield from (reason for condition, reason in BY_CONDITION if condition in conditions)
    if could_become_pregnant(patient):
        yield Reason((ACE, ARB, MRA), -4)
        yield Reason((DIHYDROPYRIDINE,), 1, "can be continued in a pregnancy")
        yield Reason((BETA,), 1.5)
    if patient.age >= 60 and patient.sbp >= 140 and patient.dbp < 90:
        yield Reason((DIHYDROPYRIDINE, THIAZIDE), 0.8, "suits isolated systolic hypertension")
    if count >= 4:
        yield Reason((MRA,), 2.8, "the preferred fourth drug")


def slot_of(drug: str, medicines: Medicines) -> Slot | None:
    classes = medicines.classes(drug)
    return next((slot for slot in SLOTS if slot.name in classes), None)


def families_of(drug: str, medicines: Medicines) -> frozenset[str]:
    """Of any drug: sotalol rules out a beta blocker, though it is not taken for the pressure."""
    slot, classes = slot_of(drug, medicines), medicines.classes(drug)
    others = [family for name, family in _OTHER_FAMILIES.items() if name in classes]
    return frozenset([*(slot.families if slot else ()), *others])
