"""Small clinics and requests for the hypertension tests."""

import csv
import tempfile
from functools import cache
from pathlib import Path

from regimen.hypertension.cohort import read_cohort, typical_doses
from regimen.hypertension.question import HypertensionQuestion
from regimen.hypertension.recipe import HypertensionRecipe
from regimen.hypertension.training import train
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.safety import SafetyScreen
from regimen.records.visits import read_visits
from regimen.synthetic.clinic_forms import FORMS
from regimen.synthetic.clinics import simulate, write_clinic

KNOWLEDGE = Knowledge.shipped()
SCREEN = SafetyScreen(KNOWLEDGE.rules, KNOWLEDGE.formulary)
RECIPE = HypertensionRecipe(name="test")
LISTS = {"current_drugs": [], "concomitant_drugs": [], "allergies": [], "conditions": []}


def recipe(**settings):
    return HypertensionRecipe(name="test", **settings)


def visits_of(rows):
    with tempfile.TemporaryDirectory() as folder:
        with (Path(folder) / "visits.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return read_visits(folder, RECIPE, KNOWLEDGE)


@cache
def clinic_rows(form="typical", visits=1500, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        write_clinic(Path(folder), simulate(FORMS[form], visits, seed))
        return list(csv.DictReader((Path(folder) / "visits.csv").read_text().splitlines()))


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def cohort_of(rows, rules=RECIPE):
    visits = visits_of(rows)
    return read_cohort(visits, rules, typical_doses(visits, KNOWLEDGE.formulary, rules.min_cell)), visits.flow


def trained_on(rows, **settings):
    return train(visits_of(rows), recipe(**settings), KNOWLEDGE)


@cache
def typical():
    return trained_on(clinic_rows())


@cache
def survey():
    """Like NHANES: no pressure before treatment, no doses and no dates."""
    absent = ("sbp", "dbp", "daily_doses_mg", "current_drugs", "date", "date_after")
    return trained_on(without(clinic_rows("diminishing", 400), *absent))


def question(**patient):
    return HypertensionQuestion(patient={"age": 60, "sex": "male", "sbp": 165, "dbp": 98} | LISTS | patient)


def alone(ask, asked):
    (answer,) = ask([asked], SCREEN)
    if isinstance(answer, Exception):
        raise answer
    return answer


def codes(answer):
    return {flag["code"] for flag in answer["flags"]}
