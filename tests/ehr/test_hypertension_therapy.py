import pytest

from tests.ehr.charts import (
    ICD10,
    RXNORM,
    SNOMED,
    THERAPY,
    ago,
    allergy,
    condition,
    observation,
    order,
    outpatient,
    patient,
    pressure,
    status,
    stay,
)

HYPERTENSION = condition((ICD10, "I10"))
AMLODIPINE = order("Amlodipine 5 MG Oral Tablet", "1 tablet daily", id="amlodipine")


def drafts(card):
    return [action["resource"] for each in card.get("suggestions", ()) for action in each["actions"]]


def drafted_drugs(card):
    return {draft["medicationCodeableConcept"]["text"] for draft in drafts(card)}


def test_the_hook_and_rest_give_the_same_advice(hospital):
    chart = outpatient(
        AMLODIPINE,
        order((RXNORM, "861007"), "1 tablet twice daily"),
        condition((ICD10, "E11.9", "Type 2 diabetes")),
        allergy("hydrochlorothiazide"),
        observation("14682-9", 88.4, "umol/L"),
        observation("2823-3", 4.2, "mmol/L"),
        observation("8302-2", 70, "[in_i]"),
        observation("29463-7", 200, "lb"),
    )
    card, record = hospital.card(THERAPY, chart), hospital.audited()
    by_hand = {
        "age": 62,
        "sex": "male",
        "sbp": 164,
        "dbp": 98,
        "bmi": 28.7,
        "creatinine": 1.0,
        "potassium": 4.2,
        "current_drugs": ["amlodipine 5 mg daily"],
        "concomitant_drugs": ["metformin"],
        "allergies": ["hydrochlorothiazide"],
        "conditions": ["hypertension", "diabetes"],
    }
    rest = hospital.client.post("/therapy", json={"patient": by_hand}).json()
    assert record["output"] | {"id": ""} == rest | {"id": ""}

    advised = [
        [(drug["drug"], drug["daily_dose_mg"]) for drug in option["drugs"] if drug["action"] != "keep"]
        for option in rest["options"]
    ]
    assert advised == [
        [
            (draft["medicationCodeableConcept"]["text"], dose["doseQuantity"]["value"])
            for draft in (action["resource"] for action in suggestion["actions"])
            for dose in draft["dosageInstruction"][0]["doseAndRate"]
        ]
        for suggestion in card["suggestions"]
    ]
    assert "hydrochlorothiazide" not in drafted_drugs(card)
    assert all(draft["subject"] == {"reference": "Patient/p1"} for draft in drafts(card))
    assert card["summary"].startswith("BP 164/98 on 2026-03-10.")
    assert "Model hypertension, version 1" in card["detail"]
    assert "no clinical review" in card["detail"]
    assert (record["patient"], record["clinician"], record["card_shown"]) == ("p1", "Practitioner/dr1", True)
    assert record["delivery"]["card"] == card
    assert record["id"] == card["uuid"].replace("-", "")


def test_a_higher_dose_names_the_order_that_it_replaces(hospital):
    card = hospital.card(THERAPY, outpatient(AMLODIPINE))
    (higher,) = [
        draft for draft in drafts(card) if draft["medicationCodeableConcept"]["text"] == "amlodipine"
    ]
    assert higher["dosageInstruction"][0]["text"] == "10 mg by mouth once daily"
    assert higher["priorPrescription"] == {"reference": "MedicationRequest/amlodipine"}
    assert "change or stop the order for Amlodipine 5 MG" in higher["note"][0]["text"]


def test_signed_drafts_are_read_back_at_their_dose(hospital):
    for draft in drafts(hospital.card(THERAPY, outpatient(condition("heart failure"), condition("angina")))):
        signed = draft | {"status": "active", "authoredOn": ago(days=60)}
        dose = draft["dosageInstruction"][0]["text"].split()[0]
        expected = f"{draft['medicationCodeableConcept']['text']} {dose} mg daily"
        assert hospital.asked(THERAPY, outpatient(signed))["patient"]["current_drugs"] == [expected]


NO_PRESSURE = "no usable blood pressure in the last 90 days"
OUTSIDE = "outside every live model's cohort"


@pytest.mark.parametrize(
    ("chart", "reason"),
    [
        ([patient(), pressure(170, 100)], OUTSIDE),
        ([patient(), pressure(170, 100), condition("Pulmonary hypertension")], OUTSIDE),
        ([patient(), pressure(170, 100), condition("Family history of hypertension")], OUTSIDE),
        ([patient(), pressure(170, 100), HYPERTENSION | {"clinicalStatus": status("resolved")}], OUTSIDE),
        ([patient(), pressure(170, 100), HYPERTENSION | {"abatementDateTime": "2020"}], OUTSIDE),
        ([patient(), pressure(170, 100), HYPERTENSION | {"verificationStatus": status("refuted")}], OUTSIDE),
        ([patient(), pressure(170, 100), HYPERTENSION | {"verificationStatus": "provisional"}], OUTSIDE),
        (outpatient(patient(deceasedBoolean=True)), "the patient has died"),
        (outpatient(patient(deceasedDateTime="2026-03")), "the patient has died"),
        (outpatient(stay()), "the patient is an inpatient"),
        (outpatient(patient(birthDate="2012")), "the model abstained"),
        (outpatient(patient(gender="unknown")), "the model needs a birth date, and a sex of male or female"),
        ([patient(), HYPERTENSION], NO_PRESSURE),
        ([patient(), HYPERTENSION, pressure(170, 100, ago(days=91))], NO_PRESSURE),
        ([patient(), HYPERTENSION, pressure(170, 100, ago(days=-2))], NO_PRESSURE),
        ([patient(), HYPERTENSION, pressure(90, 150)], NO_PRESSURE),
        (outpatient(observation("8480-6", 170, "mmHg", ago(minutes=5))), NO_PRESSURE),
        (outpatient(AMLODIPINE, sbp=124, dbp=78), "nothing to change"),
        (outpatient(AMLODIPINE, pressure(124, 78, ago(minutes=5))), "nothing to change"),
        (outpatient(order("ramipril", status="draft")), "an antihypertensive is drafted or on hold"),
        (outpatient(order("ramipril", status="on-hold")), "an antihypertensive is drafted or on hold"),
        (
            outpatient(order("ramipril", authoredOn=ago(minutes=10))),
            "the blood pressure is older than the latest antihypertensive order",
        ),
    ],
)
def test_who_gets_no_card(hospital, chart, reason):
    assert hospital.why_no_card(THERAPY, chart) == reason


def test_an_answer_without_a_card_is_audited_as_not_shown(hospital):
    hospital.asked(THERAPY, outpatient(AMLODIPINE, sbp=124, dbp=78))
    record = hospital.audited()
    assert (record["card_shown"], record["delivery"]["no_card"]) == (False, "nothing to change")


def test_what_no_longer_holds_is_skipped(hospital):
    chart = outpatient(
        *(
            order("warfarin", status=state)
            for state in ("stopped", "completed", "cancelled", "entered-in-error")
        ),
        order("digoxin", doNotPerform=True),
        order("naproxen", dosageInstruction={"timing": {"repeat": {"boundsPeriod": {"end": "2026-03-09"}}}}),
        order("ibuprofen", dosageInstruction={"timing": {"repeat": {"boundsPeriod": {"end": "2026-03-10"}}}}),
        allergy("aspirin", verificationStatus=status("refuted")),
        allergy("codeine", clinicalStatus=status("resolved")),
        allergy("latex", verificationStatus=status("unconfirmed")),
        condition("asthma", clinicalStatus=status("resolved")),
        condition("gout", verificationStatus=status("entered-in-error")),
        condition((ICD10, "E11.9"), verificationStatus=status("provisional")),
        pressure(200, 130, ago(minutes=1), status="entered-in-error"),
        observation("2823-3", 6.1, "mmol/L", ago(days=366)),
    )
    assert hospital.asked(THERAPY, chart)["patient"] == {
        "age": 62,
        "sex": "male",
        "sbp": 164,
        "dbp": 98,
        "current_drugs": [],
        "concomitant_drugs": ["ibuprofen"],
        "allergies": ["latex"],
        "conditions": ["59621000", "possible diabetes"],
    }


def test_a_resolved_angioedema_still_withholds_ace_inhibitors(hospital):
    assert "lisinopril" in drafted_drugs(hospital.card(THERAPY, outpatient(AMLODIPINE)))
    past = condition((SNOMED, "41291007", "Angioedema"), clinicalStatus=status("resolved"))
    assert "lisinopril" not in drafted_drugs(hospital.card(THERAPY, outpatient(AMLODIPINE, past)))


def test_eye_drops_and_as_needed_drugs_are_not_counted_as_treatment(hospital):
    drops = order("timolol", dosageInstruction=[{"route": {"text": "ophthalmic"}}])
    rescue = order("captopril 25 mg", dosageInstruction=[{"asNeededBoolean": True}])
    hospital.card(THERAPY, outpatient(drops, rescue))
    record = hospital.audited()
    assert record["input"]["patient"]["concomitant_drugs"] == ["captopril 25 mg as needed", "timolol (eye)"]
    assert record["output"]["current_count"] == 0


def test_an_unsafe_current_drug_is_shown_even_at_target_or_in_pregnancy(hospital):
    lisinopril = order("lisinopril 10 mg", "daily")
    high_potassium = observation("2823-3", 6.2, "mmol/L")
    card = hospital.card(THERAPY, outpatient(lisinopril, high_potassium, sbp=124, dbp=78))
    assert card["indicator"] != "info"
    assert "**Current drugs that may be unsafe**\n\n- lisinopril: Hyperkalaemia" in card["detail"]

    woman = patient(gender="female", birthDate="1995")
    pregnant = condition("Pregnancy", onsetDateTime=ago(days=60))
    card = hospital.card(THERAPY, outpatient(woman, pregnant, lisinopril, sbp=124, dbp=78))
    assert (card["indicator"], drafts(card)) == ("critical", [])
    assert "lisinopril" in card["summary"]


def test_a_pregnancy_left_open_for_years_is_over_and_the_card_says_so(hospital):
    woman, old = patient(gender="female"), condition("Pregnancy", onsetDateTime="1990-05-01")
    card = hospital.card(THERAPY, outpatient(woman, old))
    assert drafts(card)
    assert "Taken to be over, as a pregnancy of more than a year ago: Pregnancy" in card["detail"]


def test_severe_hypertension_is_critical(hospital):
    assert hospital.card(THERAPY, outpatient(sbp=210, dbp=125))["indicator"] == "critical"


def test_no_allergy_record_is_not_reported_as_no_allergies(hospital):
    unasked = "Allergies: the record lists none"
    assert unasked in hospital.card(THERAPY, outpatient())["detail"]
    detail = hospital.card(THERAPY, outpatient(allergy((SNOMED, "716186003"))))["detail"]
    assert unasked not in detail
    assert "Not wholly understood" not in detail


@pytest.mark.parametrize("entry", [allergy(("local", "A17")), order(("local", "A17"))])
def test_what_cannot_be_named_is_reported_and_no_order_is_drafted(hospital, entry):
    card = hospital.card(THERAPY, outpatient(entry))
    assert "(code A17)" in card["detail"].partition("**Not checked**")[2]
    assert drafts(card) == []


def test_an_unusable_latest_value_is_reported_and_no_older_one_stands_in(hospital):
    older, latest = observation("2823-3", 4.0, "mmol/L", ago(days=30)), observation("2823-3", 24, "grains")
    broken = observation("2951-2", "high", "mmol/L")
    card = hospital.card(THERAPY, outpatient(latest, older, broken))
    assert "potassium" not in hospital.audited()["input"]["patient"]
    assert "potassium was dropped: its unit, grains, is unknown" in card["detail"]
    assert "Observation resources that could not be read: 1" in card["detail"]


def test_a_long_allergy_text_loses_no_word(hospital):
    card = hospital.card(THERAPY, outpatient(allergy("as told by the family " * 40 + "amlodipine")))
    assert "amlodipine: Allergy to amlodipine" in card["detail"]
    assert "amlodipine" not in drafted_drugs(card)


def test_a_high_calcium_reaches_the_screen(hospital):
    hospital.card(THERAPY, outpatient(observation("17861-6", 3.2, "mmol/L")))
    assert "hypercalcaemia" in hospital.audited()["input"]["patient"]["conditions"]
