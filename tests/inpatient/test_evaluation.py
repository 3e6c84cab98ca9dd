import json
import random
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from regimen.errors import DataError
from regimen.inpatient import evaluation, splits, trial
from regimen.inpatient.cases import situations_of
from regimen.inpatient.encoding import sparse_product
from regimen.inpatient.evaluation import evaluate
from regimen.inpatient.question import InpatientQuestion
from regimen.inpatient.scoring import Scorer
from regimen.inpatient.stay_encoding import encode_stays
from regimen.inpatient.study import Fold, Study
from tests.inpatient.builders import Rx, Stay, records_of, ward


@pytest.fixture
def study_of(recipe, knowledge):
    return lambda stays, **options: Study(records_of(stays, **options), recipe, knowledge)


def test_every_method_is_scored_in_every_setting(recipe, knowledge):
    results = json.loads(
        json.dumps(evaluate(records_of(ward(120)), recipe, knowledge, folds=2), allow_nan=False)
    )
    settings = results["figures"]["settings"]
    assert list(settings) == ["paper", "given", "replay", "sparse", "no_site"]
    ours = {name: setting["methods"]["ours"]["jaccard"]["value"] for name, setting in settings.items()}
    assert ours["given"] > ours["paper"] > ours["no_site"] > ours["sparse"]
    for name, setting in settings.items():
        assert (setting["patients"], setting["lists"]) == (120, 360)
        assert ours[name] > setting["methods"]["popularity"]["jaccard"]["interval"][1]
    assert results["figures"]["paper_protocol"]["m_app"]["value"] > 0.6
    assert all(len(row) == len(table["columns"]) for table in results["tables"] for row in table["rows"])


def test_where_inputs_tell_nothing_ours_neither_beats_popularity_nor_falls_below_it(recipe, knowledge):
    rng = random.Random(0)
    stays = [
        replace(
            stay, orders=[Rx(f"d{n}", day) for day in range(3) for n in range(20) if rng.random() < 0.8**n]
        )
        for stay in ward(60)
    ]
    paper = evaluate(records_of(stays), recipe, knowledge, folds=2)["figures"]["settings"]["paper"]
    assert paper["ours_over"]["popularity"]["jaccard"]["value"] == pytest.approx(1, abs=0.04)


def test_no_patient_is_on_both_sides_of_any_split(study_of):
    study = study_of([replace(stay, patient=index % 70) for index, stay in enumerate(ward(100))])
    patient, site = study.records.patient, study.records.site
    folds, sites = splits.by_patient(study, 5), splits.by_site(study, 5)
    later = splits.by_date(study, date(2024, 3, 20))
    for train, test in [*folds, *sites, *later, *splits.as_in_the_paper(study)]:
        assert len(train) > 0 < len(test)
        assert not set(patient[train]) & set(patient[test])
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(100))
    assert all(not set(site[train]) & set(site[test]) for train, test in sites)
    # Stay 79 begins on the date, and each lasts two days more.
    assert (later[0][0].max(), later[0][1].min()) == (77, 80)


def test_a_split_that_the_records_cannot_give_says_why(study_of):
    study = study_of([replace(stay, site=None) for stay in ward(20)])
    with pytest.raises(DataError, match="two sites"):
        splits.by_site(study, 5)
    with pytest.raises(DataError, match="admitted after 2030-01-01"):
        splits.by_date(study, date(2030, 1, 1))


def test_the_replay_sees_only_the_past_and_includes_stays_outside_the_cohort(study_of):
    orders = [Rx("aspirin", 0), Rx("heparin", 1, hour=0), Rx("senna", 3)]
    stays = [Stay(orders, {"lactate": float(n)}, in_cohort=n > 0) for n in range(6)]
    study = study_of(stays, recorded_at={"lactate": 20})
    fold, moments = Fold(study, study.stays), study.daily_moments(np.array([0]))
    situations = fold.situations(moments)
    assert fold.truth(moments).tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1]]
    assert situations.history.tolist() == [[0, 0, 0], [1, 0, 0], [2, 1, 0], [4, 2, 0]]
    assert np.isnan(situations.visible[:, 0]).tolist() == [True, False, False, False]


def test_the_truth_holds_drugs_too_rare_to_list(study_of):
    study = study_of([Stay([Rx("aspirin", 0), Rx(f"rare {n}", 0)]) for n in range(6)])
    scorer = Scorer(Fold(study, study.stays[1:]), study.period_moments(study.stays[:1], given=False))
    assert scorer.chances(np.ones((1, 1), np.float32)).metrics["jaccard"].tolist() == [0.5]


def test_a_request_and_a_training_stay_become_the_same_situation(trained, study_of, screen):
    stays, model = ward(300), trained.model
    study = study_of(stays)
    fold = Fold(study, study.stays)
    drug_index = {drug: index for index, drug in enumerate(fold.drugs)}
    for index, stay in enumerate(stays[:20]):
        lists = {"symptoms": stay.symptoms, "conditions": stay.conditions, "current_drugs": stay.home_drugs}
        given = [[rx.drug for rx in stay.orders if rx.day == day] for day in (0, 1)]
        orders = [
            {"drug": rx.drug, "start": f"2024-01-0{rx.day + 1}T08:00"} for rx in stay.orders if rx.day < 2
        ]
        for question, moments in (
            ({"given": given}, study.period_moments(np.array([index]), given=True)),
            ({"orders": orders, "at": "2024-01-02T23:59:30"}, study.daily_moments(np.array([index]))),
        ):
            asked = InpatientQuestion(
                patient={"features": stay.features, "site": stay.site, **lists}, **question
            )
            case = model.read(asked, screen)
            served = situations_of([case], model.encoded([case.reading]), 3, drug_index)
            for name, learned in vars(fold.situations(moments)).items():
                np.testing.assert_allclose(getattr(served, name)[0], learned[2], rtol=1e-5, err_msg=name)


def test_the_sparse_form_of_a_patient_gives_the_same_products_as_the_dense(study_of):
    study = study_of(ward(40))
    fold = Fold(study, study.stays)
    encoder, visible = fold.encoder, encode_stays(fold.encoder, study.records, study.stays)
    weights = np.random.default_rng(0).random((len(encoder.columns), 3), np.float32)
    product = sparse_product(encoder.sparse(visible), encoder.sparse_weights(weights))
    np.testing.assert_allclose(product, encoder.deviations(visible) @ weights, atol=1e-5)


def test_in_a_large_cohort_ours_learns_from_no_more_stays_than_the_baselines(recipe, knowledge, monkeypatch):
    seen, fit_ranker, predict = [], evaluation.fit_ranker, trial.predict_baselines
    monkeypatch.setattr(evaluation, "MOST_LEARNED_STAYS", 40)
    monkeypatch.setattr(evaluation, "fit_ranker", lambda fold: seen.append(fold.stays) or fit_ranker(fold))
    monkeypatch.setattr(
        trial, "predict_baselines", lambda *given: seen.append(np.unique(given[1].stay)) or predict(*given)
    )
    results = evaluate(records_of(ward(120)), recipe, knowledge, after=date(2024, 3, 20))
    assert {tuple(stays) for stays in seen} == {tuple(seen[0])}
    assert len(seen[0]) == 40
    assert "a sample of 40 stays" in results["figures"]["split"]
