from functools import cache

import pytest

from regimen.knowledge.formulary import Formulary
from regimen.knowledge.symptoms import SymptomVocabulary
from regimen.text.note_facts import NoteReader
from regimen.text.symptoms import SymptomExtractor


@cache
def reader():
    return NoteReader(SymptomExtractor(SymptomVocabulary.shipped()), Formulary.shipped())


@pytest.mark.parametrize(
    ("note", "entries"),
    [
        ("ECG: third degree AV block.", ["heart block"]),
        ("Subarachnoid haemorrhage", ["bleeding", "intracranial bleeding"]),
        ("No subdural hematoma. Her mother had angioedema.", []),
        ("Low sodium diet; first degree heart block; non-smoker", ["first-degree heart block"]),
        ("Since 2020 on paracetamol 650 mg and B12. BP 150/90, glucose 430, T12 pain", []),
        ("She hit her head. Uses hearing aids and a heating pad", []),
        ("T2DM, HIT", ["diabetes", "heparin-induced thrombocytopenia"]),
        ("Needs a pacemaker", ["possible pacemaker"]),
        ("PMH: pacemaker", ["pacemaker"]),
        (
            "ALLERGIES:\nPCN - rash\nAspirin\n\nStarted on heparin",
            ["allergy: PCN - rash", "allergy: Aspirin"],
        ),
        ("HPI: pain. Allergies: PCN, sulfa. Plan: start heparin", ["allergy: PCN, sulfa"]),
        ("No fever and is allergic to aspirin", ["allergy: aspirin"]),
        ("Aspirin and penicillin allergy", ["allergy: Aspirin and penicillin"]),
        ("Allergies: NKDA. Given aspirin.", []),
        ("Allergies: NKDA Meds: aspirin 81", []),
        ("Allergies: none, tolerates aspirin", []),
        ("Allergic to pollen and takes aspirin", []),
        ("Not allergic to aspirin. No penicillin allergy. Mother allergic to sulfa", []),
    ],
)
def test_conditions_and_allergies(note, entries):
    assert reader().facts(note)[0] == entries


@pytest.mark.parametrize(
    ("note", "drugs"),
    [
        ("Took Viagra 2 hours ago.", ["sildenafil"]),
        ("Meds: warfarin, stopped lisinopril. Plan: start heparin", ["warfarin"]),
        ("Medications on Admission:\n1. warfarin\n\nDischarge Medications:\n1. apixaban", ["warfarin"]),
        ("MEDICATIONS\n\nViagra prn\n\nWe gave heparin", ["sildenafil"]),
        ("Denies taking Viagra. Hasn't been taking warfarin.", []),
    ],
)
def test_drugs_being_taken(note, drugs):
    assert reader().facts(note)[1] == drugs
