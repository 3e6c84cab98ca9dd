import joblib
import numpy as np
import pytest
from sklearn import metrics

from regimen.errors import CohortTooSmallError
from regimen.hypertension import evaluation
from regimen.hypertension.model import HypertensionModel
from regimen.hypertension.scores import scores
from regimen.hypertension.training import train
from regimen.records.visits import read_visits
from regimen.service import archive
from tests.hypertension.builders import (
    KNOWLEDGE,
    RECIPE,
    alone,
    clinic_rows,
    question,
    survey,
    trained_on,
    typical,
    visits_of,
)

METHODS = ("drug_counts", "therapies", "progressions")


def packed(trained):
    return archive.pack({"model": trained.model.to_state(), "results": trained.results})


def test_the_same_visits_give_the_same_bytes_whatever_their_order_and_identifiers():
    rows = [row | {"patient_id": f"MRN-{row['patient_id']:0>6}"} for row in reversed(clinic_rows())]
    assert packed(trained_on(rows)) == packed(typical())


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_answers_as_it_did(method):
    loaded = HypertensionModel.from_state(archive.unpack(packed(typical()), "model"), KNOWLEDGE)
    asked = question(current_drugs=["ramipril 5 mg daily"], diabetes=True)
    assert alone(getattr(loaded, method), asked) == alone(getattr(typical().model, method), asked)


def test_held_out_results_stand_beside_baselines_and_by_subgroup():
    figures = typical().results["figures"]
    brier = {method: found["brier"] for method, found in figures["held_out"].items()}
    assert brier["Regimen"] < min(
        brier["Random forest"], brier["Logistic regression"], brier["The clinic's rate"]
    )
    assert {"Women", "Men", "Diabetes"} <= set(figures["subgroups"])
    assert figures["classes"]["Regimen"]["withheld_offered"] == 0


def test_without_a_pressure_before_treatment_the_answer_and_the_card_say_trials():
    assert alone(survey().model.drug_counts, question())["basis"] == "trials"
    assert any("published trials" in limit for limit in survey().limits)
    assert survey().model.overview["inputs"]["sbp"] == {"missing": 1, "quantiles": {}}


def test_nothing_rests_on_fewer_than_min_cell_patients():
    rows = clinic_rows("diminishing", 400)
    few = [row | {"chf": "no"} for row in rows if row["drugs"].count("|") < 3]
    rare = {"chf": "yes", "drugs": "zofenopril|lacidipine|xipamide|nadolol", "daily_doses_mg": "30|4|20|80"}
    model = trained_on([*few, *(rows[0] | rare | {"patient_id": 1000 + n} for n in range(4))]).model
    assert alone(model.drug_counts, question())["counts"][3]["patients"] is None
    assert model.overview["inputs"]["chf"]["shares"] == {}
    assert "zofenopril" not in str(model.to_state())


@pytest.mark.parametrize("outcome", ["yes", "no"])
def test_the_barest_file_trains_and_answers(outcome):
    model = trained_on(
        [{"patient_id": n, "drugs": "ramipril", "controlled": outcome} for n in range(20)]
    ).model
    assert len(alone(model.therapies, question())["options"][0]["drugs"]) == 2
    assert alone(model.progressions, question())["cluster"]["description"] == "Patients"


def test_coded_drugs_train_are_not_stored_and_a_poor_fit_is_flagged():
    def visit(number, row):
        count = number % 4 + 1
        reached = number // 4 < (20, 85, 50, 40)[count - 1]
        treatment = {"drugs": "|".join(f"zorb{letter}" for letter in "abcd"[:count]), "controlled": reached}
        return row | treatment | {"daily_doses_mg": "|".join("5" * count)}

    trained = trained_on([visit(*pair) for pair in enumerate(clinic_rows("yes or no", 400))])
    answer = alone(trained.model.therapies, question())
    assert [row["observed"] for row in answer["counts"]] == [0.2, 0.85, 0.5, 0.4]
    (flag,) = answer["flags"]
    assert "on 2, 85% reached the target" in flag["message"]
    assert flag["message"] in trained.limits
    assert "zorb" not in str(trained.model.to_state())


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    chance = rng.random(200)
    truth, said = rng.random(200) < chance, chance >= 0.5
    expected = {
        "sensitivity": metrics.recall_score(truth, said),
        "specificity": metrics.recall_score(~truth, ~said),
        "accuracy": metrics.accuracy_score(truth, said),
        "precision": metrics.precision_score(truth, said),
        "f1": metrics.f1_score(truth, said),
        "brier": metrics.brier_score_loss(truth, chance),
    }
    found = scores(truth * 1.0, chance)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert scores(np.array([1.0, 0, 0, 0]), np.array([0.5, 0.5, 0.2, 0.2]))["calibration_error"] == 0.1


def test_the_study_compares_every_method_on_patients_it_has_not_seen(monkeypatch):
    predict, sizes = evaluation._predict, []

    def watched(known, asked, *settings):
        assert not set(known.patient) & set(asked.patient)
        sizes.append((known.patients(), asked.patients()))
        return predict(known, asked, *settings)

    monkeypatch.setattr(evaluation, "REPEATS", 1)
    monkeypatch.setattr(evaluation, "_predict", watched)
    rows = [row for row in clinic_rows() if int(row["patient_id"]) <= 200]
    with joblib.parallel_config("sequential"):
        results = evaluation.evaluate(visits_of(rows), RECIPE, KNOWLEDGE, folds=2)
    assert sizes == [(90, 90), (90, 90), (126, 54), (180, 20)]
    methods = ["SVC", "Random forest", "MLP", "LightGBM", "Logistic regression", "Regimen"]
    assert [row[0] for row in results["tables"][0]["rows"]] == list(results["figures"]["test"]) == methods
    assert sum(results["figures"]["importances"].values()) == pytest.approx(1, abs=0.01)


def test_the_study_refuses_too_few_patients():
    with pytest.raises(CohortTooSmallError, match="25 patients who reached the target"):
        evaluation.evaluate(visits_of(clinic_rows("strong", 30)), RECIPE, KNOWLEDGE)


def test_nhanes_trains_and_answers_from_the_trials(real_data):
    trained = train(read_visits(real_data / "nhanes", RECIPE, KNOWLEDGE), RECIPE, KNOWLEDGE)
    answer = alone(trained.model.therapies, question())
    assert (answer["basis"], answer["next_count"], len(answer["options"])) == ("trials", 2, 3)
    assert len(trained.model.chain.descriptions) == 8
    assert trained.results["figures"]["held_out"]["Random forest"]["roc_auc"] > 0.6
