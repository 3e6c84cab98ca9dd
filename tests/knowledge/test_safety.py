from functools import cache
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regimen.knowledge.formulary import Formulary
from regimen.knowledge.measured_conditions import estimated_gfr
from regimen.knowledge.measurements import measurements
from regimen.knowledge.safety import NOT_SCREENED, PatientFacts, SafetyRules, SafetyScreen


@cache
def screen():
    return SafetyScreen(SafetyRules.shipped(), Formulary.shipped())


def review(**facts):
    return screen().review(PatientFacts(**{"allergies": [], "conditions": [], "current_drugs": [], **facts}))


def verdict(patient, drug):
    assert Formulary.shipped().ingredient(drug), drug
    return "withheld" if patient.withheld(drug) else "caution" if patient.cautions(drug) else "clear"


def assert_verdicts(patient, withheld, caution, clear):
    expected = {
        drug: name
        for name, drugs in (("withheld", withheld), ("caution", caution), ("clear", clear))
        for drug in drugs.split(", ")
        if drug
    }
    assert {drug: verdict(patient, drug) for drug in expected} == expected


@pytest.mark.parametrize(
    ("allergy", "withheld", "caution", "clear"),
    [
        ("penicillin", "amoxicillin, piperacillin, cephalexin, ceftriaxone", "meropenem", "aztreonam"),
        ("PCN - rash", "ampicillin, cephalexin", "cefazolin, meropenem", "vancomycin"),
        ("Penicillins (anaphylaxis)", "nafcillin, cefazolin, meropenem", "", "aztreonam"),
        ("PENICILLIN G BENZATHINE", "piperacillin", "", "azithromycin"),
        ("penicillin", "tazobactam, sulbactam, clavulanate", "", "avibactam"),
        ("ibuprofen", "bromfenac, ketorolac (eye)", "", "latanoprost"),
        ("Cipro", "besifloxacin, ofloxacin (eye)", "", "tobramycin (eye)"),
        ("sulfa", "dorzolamide, sulfacetamide", "", "brimonidine"),
        ("penicillamine", "penicillamine", "", "amoxicillin"),
        ("Augmentin", "amoxicillin, piperacillin", "", "doxycycline"),
        ("sulfa drugs", "sulfamethoxazole, hydrochlorothiazide", "furosemide", "morphine, aspirin"),
        ("BACTRIM", "sulfamethoxazole, trimethoprim", "glipizide", "magnesium sulfate"),
        ("MORPHINE SULFATE", "morphine, codeine, hydromorphone", "fentanyl", "sulfamethoxazole"),
        ("aspirin", "aspirin, ibuprofen, ketorolac", "", "clopidogrel, acetaminophen"),
        ("NSAIDs", "naproxen, aspirin", "", "acetaminophen"),
        ("lisinopril - cough", "lisinopril, ramipril", "", "losartan, sacubitril"),
        ("ACE inhibitors: angioedema", "enalapril, sacubitril", "losartan", "amlodipine"),
        ("LOSARTAN POTASSIUM", "valsartan", "lisinopril", "potassium chloride"),
        ("heparin (HIT)", "heparin, enoxaparin", "", "argatroban, fondaparinux"),
        ("codeine and Lipitor", "oxycodone, rosuvastatin", "", "ezetimibe"),
        ("pcn/sulfa", "amoxicillin, sulfamethoxazole", "", "levofloxacin"),
        ("beta blockers", "metoprolol, timolol (eye)", "", "diltiazem"),
        ("timolol eye drops", "timolol, metoprolol", "", "amlodipine"),
        ("Z-pack", "azithromycin", "", "zolpidem"),
        ("β-lactam antibiotics", "amoxicillin, ceftriaxone, tazobactam", "", "doxycycline"),
        ("fluoroquinolone antibiotics", "ciprofloxacin", "", "amoxicillin"),
        ("fluoroquinolones, antibiotics", "ciprofloxacin, amoxicillin", "", "aspirin"),
        ("Keflex (hives)", "piperacillin, tazobactam", "", "aztreonam"),
        ("salicylates", "aspirin, mesalamine, ibuprofen", "", "acetaminophen"),
        ("NKDA", "", "", "amoxicillin, aspirin"),
        ("No known drug allergies", "", "", "amoxicillin"),
    ],
)
def test_allergies(allergy, withheld, caution, clear):
    patient = review(allergies=[allergy])
    assert_verdicts(patient, withheld, caution, clear)
    assert patient.unchecked == []


def test_a_reaction_is_not_taken_as_mild_unless_all_of_it_is_understood():
    assert review(allergies=["penicillin - rash and collapse"]).withheld("ceftriaxone")
    assert review(allergies=["penicillin, codeine (nausea)"]).withheld("ceftriaxone")


def test_an_entry_that_may_be_a_denial_withholds_and_is_unchecked():
    patient = review(allergies=["no penicillin"])
    assert patient.withheld("amoxicillin")
    assert patient.unchecked == ["no penicillin"]


@pytest.mark.parametrize(
    ("entry", "drug"), [("pencillin", "ampicillin"), ("amiodorone", "amiodarone"), ("codiene", "morphine")]
)
def test_a_misspelt_allergy_withholds_what_it_may_mean_and_is_unchecked(entry, drug):
    patient = review(allergies=[entry])
    assert f"Allergy to {entry}, which may be" in patient.withheld(drug)
    assert patient.unchecked == [entry]


@pytest.mark.parametrize(
    ("entry", "drug"),
    [
        ("penicillin allergy", "amoxicillin"),
        ("Allergy status to penicillin (Z88.0)", "amoxicillin"),
        ("Z88.2", "sulfamethoxazole"),
        ("V14.5", "morphine"),
        ("statin intolerance", "atorvastatin"),
    ],
)
def test_an_allergy_on_the_problem_list_is_an_allergy(entry, drug):
    patient = review(conditions=[entry])
    assert patient.withheld(drug).startswith("Allergy to")
    assert patient.unchecked == []


@pytest.mark.parametrize("entry", ["no penicillin allergy", "allergic rhinitis, on amoxicillin"])
def test_a_condition_that_only_mentions_a_drug_is_no_allergy(entry):
    patient = review(conditions=[entry])
    assert not patient.withheld("amoxicillin")
    assert patient.unchecked == [entry]


def test_none_on_a_drug_list_is_an_empty_list():
    assert review(current_drugs=["None", "no home meds."]).unchecked == []


@pytest.mark.parametrize(
    ("facts", "drug"),
    [
        ({"measurements": {"potassium": 6.2}}, "sacubitril"),
        ({"measurements": {"qtc": 560}}, "haloperidol"),
        ({"measurements": {"crcl": 25}}, "metformin"),
        ({"conditions": ["on HD"]}, "spironolactone"),
        ({"current_drugs": ["Paxlovid"]}, "amiodarone"),
    ],
)
def test_one_fact_is_enough_to_withhold(facts, drug):
    assert review(**facts).withheld(drug)
    assert not review().withheld(drug)


@pytest.mark.parametrize(("alias", "name"), [("k", "potassium"), ("scr", "creatinine"), ("gfr", "egfr")])
def test_a_measurement_is_known_by_its_ward_name(alias, name):
    assert measurements()[alias].name == name


def test_a_tolerated_drug_is_no_allergen():
    patient = review(allergies=["penicillin (rash), tolerates cefazolin"])
    assert_verdicts(patient, "amoxicillin", "cefazolin", "")


def test_every_ingredient_is_understood_as_an_allergy_to_itself():
    for name in Formulary.shipped().ingredients:
        patient = review(allergies=[name])
        assert patient.withheld(name), name
        assert patient.unchecked == [], name


def test_an_allergy_to_an_unknown_drug_withholds_the_drug_of_that_name():
    patient = review(allergies=["Zorblatide - rash"])
    assert patient.withheld("zorblatide") == "Allergy to zorblatide."
    assert patient.withheld("zorblamycin") is None
    assert patient.unchecked == ["Zorblatide - rash"]


@pytest.mark.parametrize(
    ("condition", "withheld", "caution", "clear"),
    [
        ("pregnant", "lisinopril, losartan, warfarin, atorvastatin", "", "labetalol, nifedipine, heparin"),
        ("not pregnant", "", "", "lisinopril"),
        ("asthma", "propranolol, carvedilol, timolol (eye)", "metoprolol", "albuterol, aspirin"),
        ("history of angioedema", "ramipril, sacubitril", "losartan", "amlodipine"),
        ("GI bleed", "heparin, apixaban, aspirin, ibuprofen", "", "pantoprazole"),
        ("history of GI bleed", "ibuprofen", "heparin, aspirin", "pantoprazole"),
        ("history of HIT", "heparin, enoxaparin", "", "argatroban"),
        ("heart failure", "ibuprofen, diltiazem, pioglitazone", "", "metoprolol, carvedilol, furosemide"),
        ("HFpEF", "pioglitazone", "", "diltiazem"),
        ("kidney failure", "metformin, spironolactone, ketorolac", "enoxaparin, lisinopril", "heparin"),
        ("E87.5", "potassium chloride, lisinopril, spironolactone", "", "furosemide"),
        ("complete heart block", "metoprolol, verapamil, digoxin", "", "amlodipine"),
        ("sick sinus syndrome, pacemaker", "", "", "metoprolol"),
        ("gout", "hydrochlorothiazide", "", "losartan"),
        ("stroke", "prasugrel", "", "clopidogrel, aspirin"),
        ("mechanical mitral valve", "apixaban, dabigatran", "", "warfarin"),
        ("Parkinson's", "haloperidol, metoclopramide", "", "quetiapine, ondansetron"),
    ],
)
def test_conditions(condition, withheld, caution, clear):
    for patient in (review(conditions=[condition]), review(diagnosis=condition)):
        assert_verdicts(patient, withheld, caution, clear)
        assert patient.unchecked == []


@pytest.mark.parametrize(
    ("measurements", "withheld", "caution", "clear"),
    [
        ({"potassium": 6.2}, "potassium chloride, losartan, spironolactone", "", "amlodipine, heparin"),
        ({"potassium": 5.2}, "potassium chloride, spironolactone", "losartan", ""),
        ({"potassium": 5.0}, "", "", "losartan, spironolactone"),
        ({"pulse": 42}, "metoprolol, diltiazem, digoxin", "", "amlodipine, atropine"),
        ({"sbp": 82}, "amlodipine, nitroglycerin, metoprolol", "furosemide", "norepinephrine"),
        ({"mean_bp": 55}, "lisinopril", "", "norepinephrine"),
        ({"egfr": 40}, "", "metformin, ibuprofen", "lisinopril"),
        ({"ckd_stage": 4}, "metformin, spironolactone", "lisinopril", "amlodipine"),
        ({"creatinine": 2.4, "age": 80}, "metformin", "", ""),
        ({"sodium": 124}, "chlorthalidone", "", "furosemide"),
        ({"platelets": 30}, "enoxaparin, clopidogrel", "", ""),
        ({"inr": 5.5}, "warfarin", "aspirin", ""),
        ({"glucose": 45}, "glipizide, insulin glargine", "", "glucagon"),
        ({"age": 8}, "codeine", "aspirin", "acetaminophen"),
        ({"potassium": float("nan"), "creatinine": float("nan")}, "", "", "losartan"),
    ],
)
def test_measurements(measurements, withheld, caution, clear):
    assert_verdicts(review(measurements=measurements), withheld, caution, clear)


def test_a_reason_shows_its_measurement_and_source():
    patient = review(measurements={"potassium": 6.2})
    assert patient.withheld("losartan") == (
        "Hyperkalaemia (potassium 6.2): raises potassium further (US label: warnings)."
    )
    assert patient.conditions == {"hyperkalaemia"}


@pytest.mark.parametrize(
    ("creatinine", "age", "sex", "expected"),
    # Worked out: 142 x 0.7081 x 0.7103; 142 x 0.2837 x 0.6470 x 1.012; 142 x 1.0845 x 0.8298 x 1.012.
    [(1.2, 55, "male", 71.4), (2.0, 70, "female", 26.4), (0.5, 30, "female", 129.3)],
)
def test_ckd_epi_2021(creatinine, age, sex, expected):
    assert estimated_gfr(creatinine, age, sex) == pytest.approx(expected, abs=0.06)


def test_creatinine_without_an_age_is_unchecked_but_still_shows_kidney_failure():
    assert review(measurements={"creatinine": 1.6}).unchecked == ["creatinine"]
    assert review(measurements={"creatinine": 7}).withheld("metformin")


@pytest.mark.parametrize("entry", ["awaiting pacemaker", "possible pacemaker", "pacemaker removed"])
def test_only_a_certain_condition_lifts_a_rule(entry):
    assert review(conditions=["complete heart block", entry]).withheld("metoprolol")


def test_symptoms_are_read_but_never_unchecked():
    patient = review(symptoms=["melena", "cough"])
    assert patient.withheld("heparin")
    assert patient.unchecked == []


@pytest.mark.parametrize(
    ("taken", "withheld", "caution", "clear"),
    [
        ("Viagra", "nitroglycerin, isosorbide mononitrate", "tamsulosin", "aspirin"),
        ("lisinopril 10 mg daily", "losartan, sacubitril", "ramipril, spironolactone", "lisinopril"),
        ("Entresto 49/51 mg twice a day", "lisinopril", "losartan", "valsartan, sacubitril"),
        ("verapamil", "metoprolol", "digoxin, simvastatin", "lisinopril"),
        ("warfarin", "apixaban", "aspirin, amiodarone, heparin", "warfarin, acetaminophen"),
        ("heparin", "", "enoxaparin", "heparin, aspirin, clopidogrel"),
        ("aspirin", "ketorolac", "", "heparin, clopidogrel, ticagrelor"),
        ("clarithromycin", "simvastatin", "atorvastatin", "pravastatin"),
        ("sertraline", "linezolid, phenelzine", "tramadol", "morphine"),
        ("timolol eye drops", "", "", "verapamil"),
        ("warfarin, timolol eye drops", "apixaban", "", ""),
        ("aspirin, sildenafil and warfarin", "nitroglycerin, apixaban", "", ""),
    ],
)
def test_drugs_being_taken(taken, withheld, caution, clear):
    for patient in (review(current_drugs=[taken]), review(other_drugs=[taken])):
        assert_verdicts(patient, withheld, caution, clear)
        assert patient.unchecked == []


def test_a_drug_given_only_by_class_is_screened_as_far_as_it_can_be():
    patient = review(current_drugs=["beta blocker"])
    assert patient.withheld("verapamil")
    assert patient.unchecked == ["beta blocker"]


def test_usual_coronary_care_raises_nothing():
    drugs = ["aspirin", "clopidogrel", "heparin", "metoprolol", "atorvastatin", "lisinopril", "nitroglycerin"]
    patient = review(diagnosis="NSTEMI", conditions=["heart failure", "diabetes"], other_drugs=drugs)
    assert_verdicts(patient, "", "", ", ".join(drugs))
    assert not any(patient.conflict(a, b) or patient.cautions_between(a, b) for a in drugs for b in drugs)


def test_pairs_need_no_patient():
    assert "heart block" in screen().conflict("diltiazem", "metoprolol")
    assert screen().conflict("heparin", "enoxaparin")
    assert screen().conflict("warfarin", "aspirin") is None
    assert "bleeding" in screen().cautions_between("warfarin", "aspirin")
    assert screen().conflict("heparin", "heparin") is None


def test_a_pair_can_depend_on_the_patient():
    pair = ("spironolactone", "potassium chloride")
    assert review().conflict(*pair)
    assert review(measurements={"potassium": 2.9}).conflict(*pair) is None


def test_lists_left_out_are_named():
    assert screen().review(PatientFacts()).unchecked == ["allergies", "conditions", "current_drugs"]
    patient = review(conditions=None, other_conditions=["gout"])
    assert (patient.unchecked, patient.conditions) == (["conditions"], {"gout"})


def test_what_is_not_wholly_understood_is_listed_as_written():
    entries = {
        "allergies": ["Latex", "see chart", "unknown", "PCN, Zorblatide"],
        "conditions": ["Fabry disease", "asthma with Fabry"],
        "current_drugs": ["Zorblatide 5 mg", "warfarin + zorblatide", "aspirin zorblatide"],
    }
    patient = review(**entries, diagnosis="Moyamoya")
    assert sorted(patient.unchecked) == sorted(["Moyamoya", *(e for each in entries.values() for e in each)])
    assert_verdicts(patient, "amoxicillin, propranolol, apixaban, ketorolac", "", "")


def test_a_drug_that_the_formulary_lacks_is_marked_as_not_screened():
    assert review().cautions("zorblatide") == [NOT_SCREENED]
    assert review(conditions=["pregnancy"]).withheld("coumadin")


def test_a_drug_imported_without_a_class_does_not_pass_as_checked():
    entry = {"classes": [], "indications": [], "sites": []}
    formulary = Formulary.shipped().extended({"ingredients": {"zorblatide": entry}})
    facts = PatientFacts(allergies=["Zorblatide"], conditions=[], current_drugs=["zorblatide 5 mg"])
    patient = SafetyScreen(SafetyRules.shipped(), formulary).review(facts)
    assert patient.unchecked == ["Zorblatide", "zorblatide 5 mg"]
    assert patient.withheld("zorblatide")
    assert patient.cautions("zorblatide") == [NOT_SCREENED]


def test_ketorolac_does_not_keep_aspirin_from_a_coronary_patient():
    assert verdict(review(diagnosis="STEMI", other_drugs=["ketorolac"]), "aspirin") == "caution"


DRUGS = st.sampled_from(sorted(Formulary.shipped().ingredients))


def test_an_allergy_to_any_drug_withholds_it():
    for drug in Formulary.shipped().ingredients:
        assert review(allergies=[drug]).withheld(drug), drug


def test_no_drug_clashes_with_itself():
    for drug in Formulary.shipped().ingredients:
        patient = review(current_drugs=[drug])
        assert (patient.withheld(drug), patient.cautions(drug)) == (None, review().cautions(drug)), drug


@given(st.lists(DRUGS, min_size=20, max_size=20, unique=True))
def test_pairs_are_symmetric_and_show_on_a_drug_being_taken(drugs):
    for a in drugs:
        patient = review(current_drugs=[a])
        for b in drugs:
            assert bool(screen().conflict(a, b)) == bool(screen().conflict(b, a))
            if screen().conflict(a, b) or screen().cautions_between(a, b):
                assert verdict(patient, b) != "clear"


@given(st.text())
def test_any_text_leaves_a_known_allergy_standing(text):
    patient = review(allergies=[text, "penicillin"], conditions=[text], current_drugs=[text])
    assert patient.withheld("amoxicillin")


def test_related_pairs_hold_every_conflict_and_caution():
    patient = review(conditions=["heart failure", "diabetes"], measurements={"egfr": 25})
    drugs = [*sorted(Formulary.shipped().ingredients)[::5], "warfarin", "aspirin", "unheard of"]
    flagged = [
        (first, second)
        for (first, a), (second, b) in combinations(enumerate(drugs), 2)
        if patient.conflict(a, b) or patient.cautions_between(a, b)
    ]
    assert len(flagged) > 50
    assert [pair for pair in patient.related(drugs) if pair in flagged] == flagged


@pytest.mark.parametrize("condition", ["cirrhosis with ascites", "K70.31", "decompensated cirrhosis"])
def test_ascites_withholds_what_lowers_kidney_perfusion(condition):
    patient = review(conditions=[condition])
    assert_verdicts(patient, "lisinopril, losartan, ibuprofen", "", "furosemide, spironolactone")
    assert patient.unchecked == []


@pytest.mark.parametrize(
    ("entry", "drug", "expected"),
    [
        ("aspirin allergy (wheezy chest)", "aspirin", "withheld"),
        ("allergic to shellfish and aspirin", "aspirin", "withheld"),
        ("penicillin allergy, anaphylaxis needing ICU", "meropenem", "withheld"),
        ("allergic rhinitis on cetirizine", "cetirizine", "clear"),
        ("allergic to wasps, treated with epinephrine", "epinephrine", "clear"),
        ("no penicillin allergy", "amoxicillin", "clear"),
        ("on sildenafil", "nitroglycerin", "withheld"),
    ],
)
def test_an_allergy_or_drug_in_a_partly_understood_condition_counts(entry, drug, expected):
    patient = review(conditions=[entry])
    assert (verdict(patient, drug), patient.unchecked) == (expected, [entry])


@pytest.mark.parametrize(
    ("entry", "drug"),
    [
        ("CHB", "metoprolol"),
        ("3rd degree AVB", "metoprolol"),
        ("BRBPR", "heparin"),
        ("O99.511", "lisinopril"),
    ],
)
def test_ward_shorthand_withholds(entry, drug):
    assert review(conditions=[entry]).withheld(drug)
