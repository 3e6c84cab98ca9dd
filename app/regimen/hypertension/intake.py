"""From a request to a profile, the antihypertensives being taken, and the safety screen's review."""

from dataclasses import dataclass
from itertools import compress
from math import nan
from operator import itemgetter

from regimen.hypertension.medication import Medication, MedicationReader
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.profile import FIELD, Profile
from regimen.hypertension.question import Outpatient
from regimen.hypertension.stopping import unsafe_drugs
from regimen.hypertension.unknown_fields import conditions_in
from regimen.knowledge.safety import PatientFacts, Review, SafetyScreen
from regimen.records.exchange import InputReport

CONDITIONS = {
    "smoking": "smoking",
    "igt": "prediabetes",
    "lvh": "left ventricular hypertrophy",
    "chf": "heart failure",
    "ihd": "ischaemic heart disease",
    "dyslipidemia": "dyslipidaemia",
    "diabetes": "diabetes",
    "microalbuminuria": "albuminuria",
    "frail": "frailty",
    "pregnant": "pregnancy",
}
"""Each flag's condition. Either one shows that the patient has it."""
MEASUREMENTS = ("age", "sbp", "dbp", "bmi", "ckd_stage", "potassium", "sodium", "creatinine", "egfr", "pulse")

# The field of a profile that a condition sets, and the least that it sets it to.
_SHOWN_BY = {condition: (FIELD[name], 1) for name, condition in CONDITIONS.items()} | {
    # These two call for the same slow start as frailty.
    "orthostatic hypotension": (FIELD["frail"], 1),
    "falls": (FIELD["frail"], 1),
    "reduced kidney function": (FIELD["ckd_stage"], 3),
    "severe kidney impairment": (FIELD["ckd_stage"], 4),
    "kidney failure": (FIELD["ckd_stage"], 5),
}
_flags_of = itemgetter(*CONDITIONS)
_before_drugs = itemgetter(*Profile._fields[: FIELD["concomitant_drugs"]])
_after_drugs = itemgetter(*Profile._fields[FIELD["taken_known"] + 1 :])


@dataclass(slots=True)
class Intake:
    """`review` leaves out the drugs in `medication.taken`, so that each can be judged and replaced."""

    profile: Profile
    measurements: dict[str, float]
    medication: Medication
    review: Review
    unsafe: dict[str, str]  # each drug being taken that must stop, with why
    inputs: InputReport


class Reception:
    def __init__(self, medicines: Medicines) -> None:
        self._medicines = medicines
        self._lists = MedicationReader(medicines)

    def read(self, patient: Outpatient, screen: SafetyScreen) -> Intake:
        stated = vars(patient)
        current, concomitant = patient.current_drugs, patient.concomitant_drugs
        medication = self._lists.read(current or [], concomitant or [])
        measurements = {name: stated[name] for name in MEASUREMENTS if stated[name] is not None}
        other_conditions = list(compress(CONDITIONS.values(), _flags_of(stated)))
        unknown = patient.model_extra or {}
        for key, value in unknown.items():
            other_conditions += conditions_in(key, value)
        facts = PatientFacts(
            allergies=patient.allergies,
            conditions=patient.conditions,
            current_drugs=None if current is None else (),
            other_drugs=medication.to_screen,
            other_conditions=other_conditions,
            measurements=measurements,
            sex=patient.sex,
        )
        review = screen.review(facts)
        of_drugs = self._medicines.encode(medication.taken, medication.others, concomitant is not None)
        numbers = [*_before_drugs(stated), *of_drugs, current is not None, *_after_drugs(stated)]
        numbers[FIELD["sex"]] = patient.sex == "male"
        numbers = [nan if number is None else number for number in numbers]
        for condition in review.conditions:
            if condition in _SHOWN_BY:
                position, least = _SHOWN_BY[condition]
                numbers[position] = numbers[position] if numbers[position] >= least else least
        unchecked = review.unchecked + medication.unchecked
        if concomitant is None:
            unchecked.append("concomitant_drugs")
        inputs: InputReport = {"ignored": [*unknown], "unchecked": unchecked}
        unsafe = unsafe_drugs(medication, review, self._medicines)
        return Intake(Profile._make(numbers), measurements, medication, review, unsafe, inputs)
