"""The `hypertension-therapy` service: from an outpatient's chart to the question `therapy`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from regimen.ehr.chart import Chart
from regimen.ehr.hypertension_advice import Visit, advise
from regimen.ehr.lists import Lists, OrderedDrug
from regimen.ehr.readings import Ages, Readings
from regimen.ehr.service import Consultation, NoCard, Service
from regimen.hypertension.intake import MEASUREMENTS
from regimen.knowledge.formulary import Formulary
from regimen.knowledge.measured_conditions import conditions_shown
from regimen.records.fhir.codes import LONGEST_NAME, CodeReader
from regimen.records.fhir.dosage import daily_doses
from regimen.records.fhir.observations import ObservationReader
from regimen.service.live import LiveModel

AGES = Ages(quickly=timedelta(days=90), slowly=timedelta(days=365))
ONE_SAMPLE = timedelta(days=7)
OTHER_TESTS = ("calcium", "qtc")
AS_NEEDED = " as needed"


def consult(chart: Chart, models: Sequence[LiveModel], formulary: Formulary) -> list[Consultation]:
    consultations, refusal = [], NoCard("no model is live")
    for model in models:
        try:
            consultations.append(_consultation(chart, model, formulary))
        except NoCard as reason:
            refusal = reason
    if not consultations:
        raise refusal
    return consultations


def _consultation(chart: Chart, model: LiveModel, formulary: Formulary) -> Consultation:
    mappings = model.opened.description.recipe.get("fhir_codes", {})
    lists = Lists(chart, CodeReader(formulary, mappings))
    if "hypertension" not in lists.certain_conditions:
        raise NoCard("outside every live model's cohort")
    readings = Readings(chart, ObservationReader(mappings), AGES)
    if not {"sbp", "dbp"} <= readings.values.keys():
        raise NoCard(f"no usable blood pressure in the last {AGES.quickly.days} days")
    age, sex = chart.age, chart.sex
    if age is None or sex is None:
        raise NoCard("the model needs a birth date, and a sex of male or female")

    lowering = [drug for drug in lists.drugs if _lowers_pressure(drug, formulary)]
    standing = {drug for drug in lowering if not drug.is_draft and drug.order.status != "on-hold"}
    others = [
        f"{entry[: LONGEST_NAME - len(AS_NEEDED)]}{AS_NEEDED}" if drug.order.is_as_needed else entry
        for drug in lists.drugs
        if drug not in standing
        for entry in drug.entries
    ]
    patient: dict[str, Any] = {
        "age": age,
        "sex": sex,
        **_measurements(readings),
        **({} if readings.smoking is None else {"smoking": readings.smoking}),
        "current_drugs": _current_drugs(standing, formulary),
        "concomitant_drugs": sorted(set(others)),
        "allergies": lists.allergies,
        "conditions": [*lists.conditions(), *_shown_by_other_tests(readings)],
    }
    visit = Visit(
        lists=lists,
        readings=readings,
        ages=AGES,
        patient=patient,
        standing=standing,
        is_changing=len(standing) < len(lowering),
    )
    inputs = [patient, readings.taken_at["sbp"]]
    return Consultation(model, {"patient": patient}, inputs, partial(advise, visit))


def _is_antihypertensive(drug: str, formulary: Formulary) -> bool:
    ingredient = formulary.ingredient(drug)
    return bool(ingredient and ingredient.antihypertensive)


def _lowers_pressure(drug: OrderedDrug, formulary: Formulary) -> bool:
    return not drug.order.is_as_needed and any(
        _is_antihypertensive(each, formulary) for each in drug.ingredients
    )


def _measurements(readings: Readings) -> dict[str, float]:
    """The screen goes by the worse of creatinine and eGFR, so an outdated one is left out."""
    values = {name: readings.values[name] for name in MEASUREMENTS if name in readings.values}
    if {"creatinine", "egfr"} <= values.keys():
        older, newer = sorted(("creatinine", "egfr"), key=readings.taken_at.__getitem__)
        if readings.taken_at[newer] - readings.taken_at[older] > ONE_SAMPLE:
            del values[older]
    return values


def _shown_by_other_tests(readings: Readings) -> list[str]:
    """The question has no field for calcium, although a high one rules out a thiazide."""
    values = ((name, readings.values[name]) for name in OTHER_TESTS if name in readings.values)
    return sorted({condition for name, value in values for condition in conditions_shown(name, value)})


def _current_drugs(drugs: Iterable[OrderedDrug], formulary: Formulary) -> list[str]:
    """One entry for each product, so that a combination pill stays one.

    Two orders of one drug may add up or repeat each other, so they leave its dose unknown.
    """
    products = [daily_doses(drug.name, drug.order, formulary) for drug in drugs]
    orders = Counter(ingredient for product in products for ingredient in product)
    entries = (
        " + ".join(
            f"{name} {dose:g} mg daily" if dose and orders[name] == 1 else name
            for name, dose in sorted(product.items())
        )
        for product in products
    )
    return sorted(set(entries))


SERVICE = Service(
    id="hypertension-therapy",
    title="Hypertension therapy",
    description="Which antihypertensives to start or increase for an outpatient with hypertension, learned "
    "from this hospital's records and screened against allergies, conditions and other drugs.",
    hooks=("patient-view",),
    prefetch=("patient", "encounters", "conditions", "observations", "medications", "allergies"),
    question="therapy",
    for_inpatients=False,
    ages=AGES,
    consult=consult,
)
