import numpy as np
import pytest

from regimen.errors import DataError
from regimen.records.patients import read_patients
from regimen.records.rules import ReadingRules
from regimen.records.subset import fingerprint
from regimen.records.tables import Medication
from tests.records.builders import counted, visits, write

HEADER = "patient_id;date;sex;sbp;dbp;diabetes;current_drugs;drugs;daily_doses_mg;prescription;controlled"
ROWS = [
    "10;01.03.2024;F;1600;90;;;;;amlodipine 5 mg twice daily;",
    "9;25.03.2024;M;150;95;Y;amlodipine 5 mg daily;Norvasc|lisinopril/hydrochlorothiazide;2,5|20/12,5;;1",
    "9;02.01.2024;M;160;100;N;none;amlodipine;5|10;;0",
    "11;;M;80;120;N;none;;;;0",
]


def table(rows):
    return "\n".join([HEADER, *rows])


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return visits(tmp_path_factory.mktemp("clinic"), table(ROWS))


def test_visits_are_sorted_by_patient_and_date(clinic):
    assert clinic.patient.tolist() == [0, 0, 1, 2]
    assert clinic.date.astype(str).tolist() == ["2024-01-02", "2024-03-25", "2024-03-01", "NaT"]


def test_unknown_and_impossible_values_are_nan(clinic):
    np.testing.assert_equal(clinic.features["sbp"], [160, 150, np.nan, np.nan])
    np.testing.assert_equal(clinic.features["diabetes"], [0, 1, np.nan, 0])
    np.testing.assert_equal(clinic.features["sex"], [1, 1, 0, 1])
    assert np.isnan(clinic.features["lvh"]).all()
    assert clinic.concomitant_drugs == [None] * 4


def test_doses_stay_with_their_drugs(clinic):
    assert clinic.treatment == [
        (Medication("amlodipine", None),),
        (
            Medication("amlodipine", 2.5),
            Medication("hydrochlorothiazide", 12.5),
            Medication("lisinopril", 20),
        ),
        (Medication("amlodipine", 10),),
        None,
    ]
    assert counted(clinic, "not one dose in mg for each") == 1


def test_a_blank_list_is_unknown_where_the_column_can_say_none(clinic, tmp_path):
    assert clinic.current_drugs == [(), (Medication("amlodipine", 5),), None, ()]
    never_says_none = visits(tmp_path, table(ROWS).replace("none", ""))
    assert never_says_none.current_drugs == [(), (Medication("amlodipine", 5),), (), ()]


def test_row_order_and_repeated_rows_change_nothing(clinic, tmp_path):
    assert fingerprint(visits(tmp_path, table([*reversed(ROWS), ROWS[1]]))) == fingerprint(clinic)


def test_a_drug_that_the_formulary_misses_is_counted(tmp_path):
    clinic = visits(tmp_path, 'patient_id,prescription,controlled\n1,"amlodipine 5 mg od; zzqpril 4 mg od",1')
    assert counted(clinic, "a name that the formulary lacks") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient_id,controlled\n1,1", "has no treatment"),
        ("patient_id,drugs,sbp_after\n1,amlodipine,130", "has no outcome"),
        ("patient_id,drugs,controlled\n", "has no rows"),
        ("patient_id,sex,drugs,controlled\n1,2,amlodipine,1", "row 2: a number in `sex` could mean either"),
    ],
)
def test_a_file_that_cannot_teach_is_refused(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        visits(tmp_path, text)


def test_outpatients_to_score_keep_their_ids_and_order(tmp_path):
    file, _ = read_patients(write(tmp_path, {"new": table(ROWS)}) / "new.csv", "hypertension", ReadingRules())
    assert file.ids == ["10", "9", "9", "11"]
    assert file.as_requested()[0] == {"sex": "F", "sbp": 1600, "dbp": 90}
    assert file[2:].as_requested()[0] == {
        "sex": "M",
        "sbp": 160,
        "dbp": 100,
        "diabetes": False,
        "current_drugs": [],
    }


def test_inpatients_to_score_are_requests(tmp_path):
    text = """
        Ward list

        Stay ID;Last name;site;Heart rate;creatinine;smoker;allergies;home_drugs;survived
        007;Doe;073;80;1,5;Y;penicillin|sulfa;none;Y
        003;Roe;;;high;;;;
    """
    file, row = read_patients(write(tmp_path, {"new": text}) / "new.csv", "inpatient", ReadingRules())
    assert (file.id_column, file.ids, row(1)) == ("stay_id", ["007", "003"], 5)
    assert file.as_requested() == [
        {
            "features": {"pulse": 80, "creatinine": 1.5, "smoker": True},
            "site": "073",
            "allergies": ["penicillin", "sulfa"],
            "current_drugs": [],
        },
        {"features": {"creatinine": "high"}},
    ]


def test_lettered_stages_and_doses_between_semicolons_are_read(tmp_path):
    rows = ["patient_id,ckd_stage,drugs,daily_doses_mg,controlled"]
    rows += [
        f"{n},{stage},amlodipine; losartan,5; 50,1" for n, stage in enumerate(["3b", "G4", "Stage 2", "0"])
    ]
    clinic = visits(tmp_path, "\n".join(rows))
    assert clinic.features["ckd_stage"].tolist() == [3, 4, 2, 0]
    assert clinic.treatment[0] == (Medication("amlodipine", 5), Medication("losartan", 50))
