import logging
import tempfile

import numpy as np
import pytest

from regimen.errors import CohortTooSmallError, DataError
from regimen.records.subset import fingerprint, take
from tests.records.builders import counted, features, orders, read, terms


def one_order_each(stays, count):
    rows = "".join(f"{stay},aspirin,2024-03-01\n" for stay in range(1, count + 1))
    return {"stays": stays, "prescriptions": "stay_id,drug,start\n" + rows}


def with_columns(**columns):
    rows = list(zip(*columns.values(), strict=True))
    lines = [",".join(map(str, [stay, *row])) for stay, row in enumerate(rows, 1)]
    return one_order_each("\n".join([",".join(["stay_id", *columns]), *lines]), len(rows))


def test_only_stay_id_is_required(tmp_path):
    records = read(tmp_path, one_order_each("stay_id\n1\n\n2\n", 2), diagnoses=["sepsis"])
    assert records.patient.tolist() == [0, 1]
    assert records.in_cohort.all()
    assert records.features == ()
    assert counted(records, "`survivors_only` cannot apply") == counted(records, "all are taken") == 2


def test_orders_are_placed_on_the_stay_s_calendar(tmp_path):
    prescriptions = """
        stay_id,drug,start,end
        1,warfarin,2024-02-01,2024-02-20
        1,Lasix 40 mg,2024-02-25,2024-03-01
        1,Zestoretic,2024-03-02 00:10,
        1,ZZQ-Trialdrug,2024-03-04,2024-03-03
        1,Sodium Chloride 0.9% Flush,2024-03-05,
        1,aspirin,,
        1,senna,2042-03-02,
    """
    records = read(
        tmp_path, {"stays": "stay_id,admitted_at\n1,2024-03-01 23:00", "prescriptions": prescriptions}
    )
    assert orders(records)[:3] == [(0, "furosemide"), (1, "hydrochlorothiazide"), (1, "lisinopril")]
    [(day, unknown)] = orders(records)[3:]
    assert (day, records.orders.end_day[3], records.last_day[0]) == (3, 3, 3)
    assert "trialdrug" in unknown
    assert records.admitted_at[0] == np.datetime64("2024-03-01T23:00")


def test_orders_move_to_the_time_zone_of_the_admission(tmp_path):
    tables = {
        "stays": "stay_id,admitted_at\n1,2024-03-01T20:00:00-05:00",
        "prescriptions": "stay_id,drug,start\n1,aspirin,2024-03-02T03:00:00Z",
    }
    records = read(tmp_path, tables)
    assert (records.orders.start_day[0], records.orders.start_hour[0]) == (0, 2)


def test_a_disease_is_matched_by_phrase_or_code(tmp_path):
    diagnoses = ["Acute MI", "i21.4", "410.71", "NSTEMI (I21.4)", "migraine", "r/o MI", "I50", ""]
    tables = with_columns(diagnosis=diagnoses, age=range(8))
    records = read(tmp_path, tables, diagnoses=["MI"], icd9=["410"], icd10=["I21"])
    assert [features(records, stay)["age"] for stay in range(len(records.patient))] == [0, 1, 2, 3]


def test_only_a_known_death_leaves_the_cohort(tmp_path):
    records = read(tmp_path, with_columns(survived=["Y", "no", "", "NULL", "expired", "transferred"]))
    assert records.in_cohort.tolist() == [True, False, True, True, False, True]


def test_a_small_cohort_is_refused_after_its_flow(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(CohortTooSmallError, match=r"2 patients are left.*`min_patients` asks for 3"):
        read(tmp_path, with_columns(patient_id="aab"), min_patients=3)
    assert "the cohort, of 2 patients" in caplog.text


def test_a_stray_word_does_not_change_a_column_s_kind(tmp_path):
    tables = with_columns(
        score=[1.5, 2, "pending", 4],
        smoker=["Y", "0", "ask", "TRUE"],
        ward=["A", "b", "a", "7"],
        sbp=[1600, 90, 95, 99],
    )
    records = read(tmp_path, tables)
    kinds = {feature.name: feature.kind for feature in records.features}
    assert kinds == {"score": "number", "smoker": "flag", "ward": "category", "sbp": "number"}
    assert features(records, 0) == {"score": 1.5, "smoker": 1, "ward": "a"}
    assert features(records, 2) == {"ward": "a", "sbp": 95}
    assert counted(records, "`score` is not a number") == counted(records, "`sbp` is not between") == 1


def test_a_measurement_in_another_unit_is_dropped_whole(tmp_path):
    records = read(tmp_path, with_columns(creatinine=[88, 120, 35, 240]))
    assert records.features == ()
    assert counted(records, "another unit") == 4


def test_ids_and_outcomes_are_not_features_unless_asked_for(tmp_path):
    stays = range(40)
    doubted = {
        "mrn": [n % 7 for n in stays],
        "ref": [f"X{n}" for n in stays],
        "serial": [500 + n for n in stays],
        "length_of_stay": [n % 5 for n in stays],
        "discharge_code": ["I50", "I21"] * 20,
        "status": ["left" if n % 4 else "rip" for n in stays],
        "seen": [f"3/{1 + n % 3}/2024 10:00" for n in stays],
        "race": ["a", "b"] * 20,
    }
    clinical = {"platelets": [100 + n for n in stays], "prior_readmissions": [n % 3 for n in stays]}
    tables = with_columns(survived=[int(n % 4 > 0) for n in stays], **doubted, **clinical)
    records = read(tmp_path, tables)
    assert features(records).keys() == clinical.keys()
    assert all(counted(records, f"`{name}`") == 1 for name in doubted)
    asked = read(tmp_path, tables, keep_columns=["Status"], ignore_columns=["platelets"])
    assert features(asked).keys() == {"status", "prior_readmissions"}


def test_notes_and_lists_become_terms(tmp_path):
    tables = with_columns(
        note=["HPI: chest pain but no fever", "", ""],
        conditions=["CHF|Odd Thing", "none", ""],
        home_drugs=["Coumadin 5 mg", "", ""],
    )
    records = read(tmp_path, tables)
    assert terms(records.symptoms) == {"chest pain": True, "fever": False}
    assert terms(records.conditions) == {"heart failure": True, "odd thing": True}
    assert terms(records.home_drugs) == {"warfarin": True}
    assert np.isfinite(records.conditions.listed_at).tolist() == [True, True, False]


def test_taking_stays_is_reading_them_in_that_order(tmp_path):
    def tables(ids):
        a, b, c = ids
        return {
            "stays": f"stay_id,age,symptoms\n{a},50,fever|cough\n{b},60,\n{c},70,cough",
            "prescriptions": f"stay_id,drug,start\n{a},aspirin,2024-03-01\n{a},senna,2024-03-02\n"
            f"{c},heparin,2024-03-01",
        }

    taken = take(read(tmp_path, tables([1, 2, 3])), [2, 0, 1])
    reordered = read(tmp_path, tables([2, 3, 1]))
    assert taken.patient.tolist() == [2, 0, 1]
    assert fingerprint(taken) != fingerprint(reordered)
    taken.patient[:] = reordered.patient
    assert fingerprint(taken) == fingerprint(reordered)


def test_names_and_paths_stay_text(tmp_path):
    folder = tmp_path / "it's [a] *; --"
    records = read(folder, one_order_each("stay_id,\"x'); DROP TABLE stays; --\"\n1,it's", 1))
    assert features(records) == {"x_drop_table_stays": "it's"}


def test_scratch_files_are_removed_after_a_failure(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(DataError, match="has no such `stay_id`"):
        read(tmp_path, one_order_each("stay_id\n1", 2))
    assert not list(scratch.iterdir())


def test_an_ignored_diagnosis_still_chooses_the_cohort(tmp_path):
    tables = with_columns(diagnosis=["sepsis", "gout"], note=["fever", "cough"], age=[50, 60])
    records = read(tmp_path, tables, diagnoses=["sepsis"], ignore_columns=["Diagnosis", "note"])
    assert (len(records.patient), features(records), records.symptoms.terms) == (1, {"age": 50}, ())
    with pytest.raises(DataError, match="`ignore_columns` names `notes`"):
        read(tmp_path, tables, ignore_columns=["notes"])


def test_the_spellings_of_a_site_are_one_site(tmp_path):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "North.")
    sites = ["North", "North", "North.", "NORTH", wide, "St. Mary", "St. Mary", "st  mary", "1.1", "11"]
    stays = "stay_id,site\n" + "".join(f"{stay},{site}\n" for stay, site in enumerate(sites))
    records = read(tmp_path, {"stays": stays, "prescriptions": "stay_id,drug,start\n0,aspirin,2024-03-25\n"})
    assert [records.sites[site] for site in records.site] == ["North"] * 5 + ["St. Mary"] * 3 + ["1.1", "11"]
    assert counted(records, "another spelling of their site") == 4


@pytest.mark.parametrize(("unit", "days", "ends"), [("days", [0, 1, 30], 3), ("hours", [0, 0, 2], 0)])
def test_starts_that_count_from_admission_need_their_unit(tmp_path, unit, days, ends):
    tables = {
        "stays": "stay_id,admitted_at\n1,2024-03-25 20:00\n2,\n",
        "prescriptions": "stay_id,drug,start,end\n1,aspirin,0,3\n1,heparin,1,\n1,senna,30,NA\n2,senna,1,\n",
    }
    with pytest.raises(DataError, match=r"row 2: `start` is a number.*`start_unit`"):
        read(tmp_path, tables)
    records = read(tmp_path, tables, start_unit=unit)
    assert orders(records) == list(zip(days, ["aspirin", "heparin", "senna"], strict=True))
    assert records.orders.end_day[0] == ends
    assert orders(records, 1) == [(0, "senna")]
    assert np.isnat(records.admitted_at).tolist() == [False, True]
    with pytest.raises(DataError, match="row 2: `start` is not a number of"):
        read(tmp_path, {"prescriptions": "stay_id,drug,start\n1,aspirin,2024-03-25\n"}, start_unit=unit)


@pytest.mark.parametrize("end", ["9999-12-31 00:00:00", "12/31/9999", "1900-01-01 00:00:00", "0000-00-00"])
def test_a_placeholder_for_no_end_loses_no_order(tmp_path, end):
    prescriptions = f"stay_id,drug,start,end\n1,aspirin,2024-03-02,{end}"
    records = read(tmp_path, {"stays": "stay_id,admitted_at\n1,2024-03-01", "prescriptions": prescriptions})
    assert orders(records) == [(1, "aspirin")]


def test_the_flow_names_the_unread_columns_of_prescriptions(tmp_path):
    prescriptions = "stay_id,drug,start,End Date,Ward\n1,aspirin,2024-03-02,2024-03-04,east"
    records = read(tmp_path, {"stays": "stay_id\n1", "prescriptions": prescriptions})
    assert counted(records, "not read: end_date, ward") == 2


def test_an_order_that_was_never_given_is_not_learned(tmp_path):
    statuses = {"aspirin": "Discontinued", "heparin": "CANCELED", "senna": "entered-in-error", "insulin": ""}
    rows = [
        "stay_id,drug,start,Status",
        *(f"1,{drug},2024-03-02,{status}" for drug, status in statuses.items()),
    ]
    records = read(tmp_path, {"stays": "stay_id\n1", "prescriptions": "\n".join(rows)})
    assert sorted(orders(records)) == [(0, "aspirin"), (0, "insulin")]
    assert counted(records, "never given") == 2
