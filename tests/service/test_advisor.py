import asyncio
import json
from copy import deepcopy

from regimen.errors import InvalidInputError, UnavailableError
from regimen.hypertension.intake import Reception
from regimen.service.advisor import Advisor
from regimen.service.questions import EXAMPLES, QUESTIONS


def asking(advisor, name, **patient):
    question = QUESTIONS[name]
    body = deepcopy(EXAMPLES[question.kind])
    body["patient"].update(patient)
    return advisor.answer(question, question.request.model_validate(body), "ehr")


def together(*answers):
    async def gather():
        return await asyncio.gather(*answers, return_exceptions=True)

    outcomes = asyncio.run(gather())
    return [type(each) if isinstance(each, Exception) else json.loads(each) | {"id": ""} for each in outcomes]


def test_requests_answered_together_each_get_their_own_answer(installation):
    advisor = Advisor(installation.database)
    requests = [
        *(("drug-count", {"sbp": sbp}) for sbp in (130, 150, 190)),
        ("recommend", {"features": {"age": 999}}),
        ("recommend", {}),
        ("drug-count", {"age": 9}),
        ("therapy", {"sbp": 170}),
    ]
    alone = [together(asking(advisor, name, **patient))[0] for name, patient in requests]
    assert together(*(asking(advisor, name, **patient) for name, patient in requests)) == alone
    assert alone[3] is InvalidInputError
    assert len({json.dumps(answer) for answer in alone if answer is not InvalidInputError}) == 6


def test_a_fault_in_one_request_spares_the_others_of_its_group(installation, monkeypatch):
    read = Reception.read
    monkeypatch.setattr(Reception, "read", lambda *given: 1 / (given[1].age - 77) and read(*given))
    advisor = Advisor(installation.database)
    spared, failed = together(asking(advisor, "drug-count"), asking(advisor, "drug-count", age=77))
    assert ("counts" in spared, failed) == (True, ZeroDivisionError)


def test_requests_that_arrive_together_share_a_commit_and_its_failure(installation, monkeypatch):
    advisor, commits = Advisor(installation.database), []

    def fail(records):
        commits.append(len(records))
        raise UnavailableError

    with monkeypatch.context() as patch:
        patch.setattr(advisor.audit, "write", fail)
        outcomes = together(*(asking(advisor, name) for name in ("drug-count", "recommend", "drug-count")))
    assert (outcomes, commits) == ([UnavailableError] * 3, [3])
    assert "counts" in together(asking(advisor, "drug-count"))[0]
    assert len(installation.audit()) == 1


def test_a_caller_who_hangs_up_does_not_hold_up_the_group(installation):
    async def ask_twice():
        advisor = Advisor(installation.database)
        gone, staying = (asyncio.create_task(asking(advisor, "drug-count")) for _ in range(2))
        await asyncio.sleep(0)
        gone.cancel()
        return await staying

    assert "counts" in asyncio.run(ask_twice())
