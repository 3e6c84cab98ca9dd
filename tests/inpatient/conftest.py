import pytest

from regimen.inpatient.question import InpatientQuestion
from regimen.inpatient.recipe import InpatientRecipe
from regimen.inpatient.training import train
from regimen.knowledge.bundle import Knowledge
from regimen.knowledge.safety import SafetyScreen
from tests.inpatient.builders import records_of, ward


@pytest.fixture(scope="session")
def knowledge():
    return Knowledge.shipped()


@pytest.fixture(scope="session")
def screen(knowledge):
    return SafetyScreen(knowledge.rules, knowledge.formulary)


@pytest.fixture(scope="session")
def recipe():
    return InpatientRecipe(
        name="ward", diseases=("myocardial infarction",), symptoms=("pain",), hidden_units=32, clusters=2
    )


@pytest.fixture(scope="session")
def trained(recipe, knowledge):
    return train(records_of(ward(300)), recipe, knowledge)


@pytest.fixture(scope="session")
def ask(trained, screen):
    def ask(patient, model=trained.model, **question):
        (answer,) = model.recommendations([InpatientQuestion(patient=patient, **question)], screen)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return ask
