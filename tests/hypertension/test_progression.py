from datetime import date, timedelta
from functools import cache
from itertools import product

import numpy as np
import pytest
from pydantic import TypeAdapter

from regimen.hypertension.answer import Progression
from regimen.hypertension.medicines import Medicines
from regimen.hypertension.progression_fitting import fit_chain
from tests.hypertension.builders import KNOWLEDGE, RECIPE, alone, question, survey, typical, visits_of

STATES = list(product(["female", "male"], ["no", "yes"], [130, 170]))
# Sex stays, diabetes comes and never goes, and the pressure moves both ways.
KNOWN_CHAIN = np.kron(np.eye(2), np.kron([[0.85, 0.15], [0, 1]], [[0.8, 0.2], [0.4, 0.6]]))


@cache
def walk(patients=1200, visits=5):
    rng, rows = np.random.default_rng(0), []
    for patient in range(patients):
        state = rng.integers(len(STATES))
        for visit in range(visits):
            features = dict(zip(("sex", "diabetes", "sbp"), STATES[state], strict=True))
            day = date(2020, 1, 1) + timedelta(90 * visit)
            rows.append(
                features | {"patient_id": patient, "date": day, "drugs": "ramipril", "controlled": "no"}
            )
            state = np.searchsorted(KNOWN_CHAIN[state].cumsum(), rng.random())
    return rows


def chain_of(rows):
    return fit_chain(visits_of(rows), RECIPE, Medicines(KNOWLEDGE.formulary, {}))


def in_known_order(chain):
    words = {"female": "Women", "male": "Men", "no": "no diabetes", "yes": "diabetes"}
    words |= {130: "systolic pressure under 140", 170: "systolic pressure 140 or more"}
    found = [set(description.replace(":", ",").split(", ")) for description in chain.descriptions]
    order = [found.index({words[part] for part in state}) for state in STATES]
    return chain.moves[np.ix_(order, order)]


def progression(**patient):
    return TypeAdapter(Progression).validate_python(alone(typical().model.progressions, question(**patient)))


def test_a_known_chain_is_recovered():
    chain = chain_of(walk())
    np.testing.assert_allclose(in_known_order(chain), KNOWN_CHAIN, atol=0.05)
    np.testing.assert_allclose(chain.moves.sum(axis=1), 1)
    assert chain.days == 90


def test_slips_in_the_records_make_no_impossible_move():
    rows = [
        row | ({"diabetes": "no"} if n % 11 == 0 else {}) | ({"sex": "male"} if n % 13 == 0 else {})
        for n, row in enumerate(walk())
    ]
    assert (in_known_order(chain_of(rows))[KNOWN_CHAIN == 0] == 0).all()


def test_moves_that_few_patients_made_cannot_be_told_apart():
    chain = chain_of(walk(patients=80))
    for moves, movers in zip(chain.moves, chain.movers, strict=True):
        assert all(count is None or count >= 5 for count in movers)
        assert len({move for move, count in zip(moves, movers, strict=True) if count is None and move}) <= 1
    assert min(chain.patients) >= 5


@pytest.mark.parametrize(("sex", "others"), [("female", "Men"), ("male", "Women")])
@pytest.mark.parametrize(("flag", "words"), [("diabetes", "no diabetes"), ("ihd", "no ischaemic")])
def test_a_forecast_sums_to_one_and_keeps_sex_and_chronic_disease(sex, others, flag, words):
    forecast = progression(sex=sex, **{flag: True})["forecast"]
    assert [visit["visit"] for visit in forecast] == [1, 2, 3]
    for visit in forecast:
        assert len(visit["clusters"]) == 8
        assert sum(cluster["probability"] for cluster in visit["clusters"]) == pytest.approx(1)
        for cluster in visit["clusters"]:
            if cluster["description"].startswith(others) or words in cluster["description"]:
                assert cluster["probability"] == 0


def test_an_unknown_flag_leaves_the_cluster_in_doubt():
    known = dict.fromkeys(["lvh", "chf", "ihd", "diabetes", "microalbuminuria"], False)
    assert progression()["cluster"]["probability"] < 1
    assert progression(**known, ckd_stage=0, bmi=25)["cluster"]["probability"] == 1


def test_single_visits_give_a_cluster_and_no_forecast():
    answer = alone(survey().model.progressions, question())
    assert answer["cluster"]["description"].startswith("Men")
    assert (answer["forecast"], answer["basis"][:11]) == ([], "No forecast")
