import json
from datetime import UTC, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from regimen.errors import InvalidInputError
from regimen.inpatient.answer import Recommendation
from regimen.inpatient.question import Inpatient, InpatientQuestion
from regimen.inpatient.trees import path_to

INFARCT = {"age": 67, "sex": "male", "diagnosis": "myocardial infarction"}
SEPSIS = {"age": 67, "sex": "female", "diagnosis": "sepsis"}
FIRST_DAY = [
    {"drug": drug, "start": "2024-03-01T08:00"}
    for drug in ("aspirin", "nitroglycerin", "heparin", "morphine")
]


def drugs(answer, period=0):
    return {drug["drug"]: drug for drug in answer["periods"][period]["drugs"]}


def chance(answer, drug, period=0):
    return drugs(answer, period)[drug]["probability"]


def withheld(answer, period=0):
    return {each["drug"]: each["reason"] for each in answer["periods"][period]["withheld"]}


def test_age_sex_and_diagnosis_are_enough_for_each_periods_drugs(ask):
    infarct, sepsis = ask({"features": INFARCT}), ask({"features": SEPSIS})
    assert {"aspirin", "nitroglycerin"} <= drugs(infarct).keys() - drugs(sepsis).keys()
    assert {"norepinephrine", "pantoprazole"} <= drugs(sepsis, 1).keys() - drugs(infarct, 1).keys()
    assert [period["period"] for period in infarct["periods"]] == [1, 2, 3]
    assert TypeAdapter(Recommendation).validate_json(json.dumps(infarct, allow_nan=False)) == infarct


def test_drugs_come_likeliest_first_and_limit_sets_their_number(ask):
    chances = [drug["probability"] for drug in drugs(ask({"features": INFARCT}, limit=8)).values()]
    assert len(chances) == 8
    assert chances == sorted(chances, reverse=True)


def test_each_drug_shows_its_basis(ask):
    answer = ask({"features": INFARCT | {"pulse": 72, "diabetes": True}, "symptoms": ["chest pain"]})
    aspirin, size = drugs(answer)["aspirin"], answer["cluster"]["size"]
    assert aspirin["role"] == "main"
    assert aspirin["cluster_share"] == pytest.approx(aspirin["patients"] / size, abs=1e-4)
    assert aspirin["cluster_share"] > 0.9 > 0.6 > aspirin["cohort_share"]
    assert aspirin["routes"] == [{"route": "oral", "share": 1}]
    assert (aspirin["as_needed_share"], drugs(answer)["nitroglycerin"]["as_needed_share"]) == (0, 1)
    assert drugs(answer, 1)["metformin"]["raised_by"][0] == "diabetes: yes"
    assert "myocardial infarction" in answer["cluster"]["description"]
    assert answer["periods"][0]["path"][0] == "aspirin"
    assert [period["continued"] for period in answer["periods"]] == [[], ["aspirin"], ["aspirin"]]


def test_the_site_and_home_drugs_bear_on_the_ranking(ask):
    north, south, unseen = (
        ask({"features": SEPSIS, "site": s}, limit=12) for s in ("North ", "south", "east")
    )
    assert chance(north, "heparin") > 0.85 > chance(unseen, "heparin") > 0.15 > chance(south, "heparin")
    assert "site" in drugs(north)["heparin"]["raised_by"]
    assert unseen["inputs"]["ignored"] == ["site"]
    assert chance(ask({"features": SEPSIS, "current_drugs": ["Synthroid"]}), "levothyroxine") > 0.8


def test_an_unknown_flag_is_not_read_as_no(ask):
    no, unknown, yes = (
        chance(ask({"features": SEPSIS | {"diabetes": value}}, limit=9), "metformin", 1)
        for value in (False, None, True)
    )
    assert no + 0.1 < unknown < yes - 0.3


def test_given_drugs_inform_the_periods_that_are_left(ask):
    answer = ask({"features": INFARCT}, given=[["Aspirin 81 mg", "heparin", "morphine"], ["metoprolol"]])
    assert [period["period"] for period in answer["periods"]] == [3]
    assert "earlier drug: morphine" in drugs(answer)["senna"]["raised_by"]
    assert "docusate" not in drugs(answer)


def test_orders_settle_the_period_and_the_next_24_hours(ask):
    at_admission = ask({"features": INFARCT}, orders=[])
    next_morning = ask({"features": INFARCT}, orders=FIRST_DAY, at="2024-03-02T00:00")
    assert "aspirin" in drugs(at_admission)
    assert [(period["period"], period["horizon"]) for period in next_morning["periods"]] == [
        (2, "next 24 hours"),
        (3, "period"),
    ]
    assert "metoprolol" in drugs(next_morning)
    assert "aspirin" not in drugs(next_morning)
    assert "senna" in drugs(next_morning, 1)


def test_an_order_after_the_moment_of_asking_is_screened_but_not_ranked_on(ask):
    later = {"drug": "sildenafil", "start": "2024-03-05"}
    answer = ask({"features": INFARCT}, orders=[later], at="2024-03-01T08:00+01:00")
    assert answer["inputs"]["ignored"] == ["sildenafil"]
    assert "nitroglycerin" in withheld(answer)


def test_spellings_and_a_note_give_the_same_answer_as_canonical_names(ask):
    canonical = ask({"features": INFARCT | {"pulse": 80, "diabetes": True}, "symptoms": ["chest pain"]})
    spelt = {
        "Age": "67",
        "Gender": "M",
        "diagnosis": "Myocardial  Infarction",
        "Heart Rate": 80,
        "Diabetes": "Y",
    }
    assert ask({"features": spelt, "note": "HPI: Chest pain since noon. Denies fever."}) == canonical


def test_what_the_model_does_not_know_is_listed_and_changes_nothing(ask):
    plain = ask({"features": {"age": 60}, "symptoms": []})
    noisy = ask({"features": {"age": 60, "shoe size": 44, "diagnosis": "gout"}, "symptoms": ["hiccups"]})
    assert noisy["inputs"] == {
        "ignored": ["shoe size", "diagnosis", "hiccups"],
        "unchecked": ["allergies", "conditions", "current_drugs"],
    }
    assert drugs(noisy).keys() == drugs(plain).keys()


def test_a_new_wording_of_a_diagnosis_is_read_by_its_words(ask):
    answer = ask({"features": SEPSIS | {"diagnosis": "Sepsis, pulmonary"}})
    assert answer["inputs"]["ignored"] == []
    assert chance(answer, "piperacillin") > 0.65


@pytest.mark.parametrize(
    ("name", "value"),
    [("age", 400), ("age", "old"), ("age", True), ("sbp", 1600), ("lactate", "inf"), ("diabetes", 7)],
)
def test_an_impossible_value_is_refused_by_field(ask, name, value):
    with pytest.raises(InvalidInputError) as error:
        ask({"features": INFARCT | {name: value}})
    assert error.value.field == f"patient.features.{name}"


@pytest.mark.parametrize(
    ("question", "field"),
    [
        ({"given": [[], [], []]}, "given"),
        ({"given": [], "orders": []}, "orders"),
        ({"at": "2024-03-01"}, "at"),
    ],
)
def test_a_contradictory_question_is_refused_by_field(ask, question, field):
    with pytest.raises(InvalidInputError) as error:
        ask({"features": INFARCT}, **question)
    assert error.value.field == field


@pytest.mark.parametrize(
    ("patient", "place"),
    [
        ({"features": {"age": float("nan")}}, ("features", "age")),
        ({"features": {"age": [1]}}, ("features", "age")),
        ({"allergy": ["penicillin"]}, ("allergy",)),
    ],
)
def test_a_malformed_patient_gives_one_error_at_its_field(patient, place):
    with pytest.raises(ValidationError) as error:
        InpatientQuestion(patient=patient)
    assert [each["loc"] for each in error.value.errors()] == [("patient", *place)]


@pytest.mark.parametrize("start", [0, 2.5, "20240301"])
def test_a_number_is_not_taken_for_a_time(start):
    with pytest.raises(ValidationError, match=r"orders\.0\.start"):
        InpatientQuestion(patient={}, orders=[{"drug": "aspirin", "start": start}])


@pytest.mark.parametrize(
    "features",
    [
        {},
        {"sex": "male", "shoe size": 44},
        INFARCT | {"age": 17},
        {"pulse": 300, "sodium": 200, "lactate": 44},
    ],
    ids=["nothing", "too little", "a child", "far from all"],
)
def test_the_model_abstains_with_no_advice(ask, features):
    assert ask({"features": features}).keys() == {"abstained", "inputs"}


def test_a_withheld_drug_is_in_no_list_and_leaves_room_under_the_limit(ask):
    answer = ask({"features": INFARCT | {"pulse": 72}, "allergies": ["NSAIDs"]}, limit=4)
    assert "Allergy" in withheld(answer)["aspirin"]
    assert len(drugs(answer)) == 4
    for period in answer["periods"]:
        assert "aspirin" not in [*period["path"], *period["continued"], *(d["drug"] for d in period["drugs"])]


@pytest.mark.parametrize(
    ("patient", "question", "drug"),
    [
        ({"features": INFARCT | {"potassium": 6.4}}, {}, "lisinopril"),
        ({"features": INFARCT | {"heart_rate": 38}}, {}, "metoprolol"),
        ({"features": INFARCT | {"pregnant": True}}, {}, "lisinopril"),
        ({"features": INFARCT | {"diagnosis": "myocardial infarction with GI bleed"}}, {}, "heparin"),
        ({"features": INFARCT, "conditions": ["angioedema"]}, {}, "lisinopril"),
        ({"features": INFARCT, "note": "HPI: presents with hematemesis."}, {}, "heparin"),
        ({"features": INFARCT, "note": "HPI: 40 yo pregnant woman."}, {}, "lisinopril"),
        ({"features": SEPSIS | {"penicillin_allergy": True}}, {}, "piperacillin"),
        ({"features": INFARCT, "current_drugs": ["Viagra"]}, {}, "nitroglycerin"),
        ({"features": INFARCT | {"bp": "80/40"}}, {}, "metoprolol"),
        ({"features": INFARCT | {"pulse_bpm": 38, "pulse": 70}}, {}, "metoprolol"),
        ({"features": INFARCT | {"gi_bleed": "active"}}, {}, "heparin"),
        ({"features": INFARCT | {"allergies": "aspirin"}}, {}, "aspirin"),
        ({"features": INFARCT | {"diagnosis": "NSTEMI, HIT"}}, {}, "heparin"),
        ({"features": INFARCT | {"pulse": 38, "needs_pacemaker": True}}, {}, "metoprolol"),
        ({"features": INFARCT, "note": "Allergies: aspirin (anaphylaxis)."}, {}, "aspirin"),
        ({"features": INFARCT, "note": "Took Viagra 2 hours ago."}, {}, "nitroglycerin"),
        ({"features": INFARCT, "note": "CT head: subdural hematoma"}, {}, "heparin"),
        ({"features": INFARCT, "note": "Complete heart block, needs a pacemaker."}, {}, "metoprolol"),
        ({"features": INFARCT}, {"given": [["Entresto"]]}, "lisinopril"),
    ],
)
def test_the_screen_reads_all_of_the_request_even_what_the_model_ignores(ask, patient, question, drug):
    answer = ask(patient, limit=20, **question)
    periods = range(len(answer["periods"]))
    assert any(drug in withheld(answer, period) for period in periods)
    assert not any(drug in drugs(answer, period) for period in periods)


def test_a_measurement_under_the_caller_s_name_is_unchecked_if_it_cannot_be_read(ask):
    answer = ask({"features": INFARCT | {"bp": "unrecordable", "cr": 600}})
    assert {"bp", "cr"} <= set(answer["inputs"]["unchecked"])


def test_two_listed_drugs_that_must_not_be_combined_are_alternatives(ask):
    listed = drugs(ask({"features": SEPSIS}, limit=12))
    assert listed["heparin"]["alternatives"] == ["enoxaparin"]
    assert listed["enoxaparin"]["alternatives"] == ["heparin"]


def test_a_condition_that_the_note_denies_or_gives_to_a_relative_withholds_nothing(ask):
    answer = ask({"features": INFARCT, "note": "HPI: She is not pregnant. Her mother had angioedema."})
    assert "lisinopril" in drugs(answer, 2)


def test_the_path_ends_at_its_node_of_the_tree(ask, trained):
    answer, model = ask({"features": SEPSIS}), trained.model
    trees = model.regimens.trees[answer["cluster"]["id"] - 1]
    paths = map(path_to, trees, model.path_ends(Inpatient(features=SEPSIS)))
    assert list(paths) == [period["path"] for period in answer["periods"]]


TEXT = st.sampled_from(["aspirin", "heparin", "sepsis", "fever", "NSAIDs", "male"]) | st.text(max_size=8)
TEXTS = st.lists(TEXT, max_size=3)
TIMES = st.datetimes(timezones=st.none() | st.sampled_from([UTC, timezone(timedelta(hours=-12))]))
FEATURES = st.dictionaries(
    st.sampled_from(["sex", "diagnosis", "diabetes", "lactate"]) | TEXT,
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    max_size=3,
)
ORDERS = st.lists(st.fixed_dictionaries({"drug": TEXT, "start": TIMES}), max_size=4)
LISTS = st.fixed_dictionaries(
    {}, optional={"symptoms": TEXTS, "allergies": TEXTS, "note": TEXT, "site": TEXT}
)
COURSES = st.fixed_dictionaries({"given": st.lists(TEXTS, max_size=2)}) | st.fixed_dictionaries(
    {"orders": ORDERS}, optional={"at": TIMES}
)


@given(FEATURES, LISTS, COURSES)
def test_any_question_is_refused_by_field_or_gets_a_sound_answer(ask, features, lists, question):
    try:
        answer = ask({"features": features | {"age": 60}, **lists}, **question)
    except InvalidInputError:
        return
    json.dumps(answer, allow_nan=False)
    for index, period in enumerate(answer["periods"]):
        assert not withheld(answer, index).keys() & {*period["path"], *drugs(answer, index)}
        assert all(0 < drug["probability"] < 1 for drug in period["drugs"])


@given(
    st.lists(
        st.tuples(FEATURES, st.integers(1, 99), LISTS, COURSES, st.none() | st.integers(1, 9)), max_size=12
    )
)
def test_an_answer_does_not_depend_on_who_else_is_asked_about(trained, screen, requests):
    def answers(questions):
        return list(map(repr, trained.model.recommendations(questions, screen)))

    asked = [
        InpatientQuestion(patient={"features": features | {"age": age}, **lists}, limit=limit, **course)
        for features, age, lists, course, limit in requests
    ]
    assert answers(asked) == [answers([one])[0] for one in asked]
