"""Varied requests. Every patient comes with lists for the safety screen to check."""

import random
from pathlib import Path
from typing import Any, Literal

from regimen.records.patients import read_patients
from regimen.records.rules import ReadingRules
from regimen.synthetic.mimic import NAMED_TESTS

COUNT = 2_000
ALLERGIES = ["penicillin", "sulfa", "codeine", "aspirin", "lisinopril", "latex", "morphine"]
CONDITIONS = ["asthma", "gout", "atrial fibrillation", "COPD", "peptic ulcer", "E11.9", "hypothyroidism"]
HOME_DRUGS = ["warfarin", "metformin", "Lipitor", "omeprazole", "sertraline", "amlodipine 5 mg daily"]

Request = dict[str, Any]


def from_file(path: Path, kind: Literal["inpatient", "hypertension"]) -> list[Request]:
    rng, (patients, _) = random.Random(0), read_patients(path, kind, ReadingRules())
    return [_request(patient, rng) for patient in patients.as_requested()]


def for_mimic_model() -> list[Request]:
    """A first day's usual tests, for a model of `synthetic.mimic`."""
    rng = random.Random(0)

    def features() -> dict[str, object]:
        results = {name: round(usual * rng.lognormvariate(0, 0.1), 1) for name, usual in NAMED_TESTS.items()}
        service = rng.choice(["MED", "CMED", "SURG"])
        return {
            "age": rng.randint(35, 85),
            "sex": rng.choice(["female", "male"]),
            "service": service,
        } | results

    return [_request({"features": features()}, rng) for _ in range(COUNT)]


def _request(patient: dict[str, Any], rng: random.Random) -> Request:
    lists = {
        "allergies": rng.sample(ALLERGIES, rng.randint(0, 2)),
        "conditions": rng.sample(CONDITIONS, rng.randint(0, 3)),
        "current_drugs": rng.sample(HOME_DRUGS, rng.randint(0, 3)),
    }
    return {"patient": lists | patient, "references": {"patient": f"P{rng.randrange(10**6):06}"}}
