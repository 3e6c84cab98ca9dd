"""The questions that Regimen answers: what each takes and gives, and the one function that answers it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from regimen.errors import InvalidInputError
from regimen.hypertension.answer import DrugCount, Progression, Therapy
from regimen.hypertension.model import HypertensionModel
from regimen.hypertension.question import HypertensionQuestion
from regimen.inpatient.answer import Recommendation
from regimen.inpatient.model import InpatientModel
from regimen.inpatient.question import InpatientQuestion
from regimen.knowledge.safety import SafetyScreen

Request = TypeVar("Request", bound=BaseModel)
Identifier = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class References(BaseModel):
    """The caller's own identifiers. They go into the audit record, and never reach a model."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    patient: Identifier | None = None
    encounter: Identifier | None = None
    clinician: Identifier | None = None


class AuditedRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    references: References | None = None


class ModelRequest(AuditedRequest):
    model: Identifier | None = Field(None, description="May be left out when one model of its kind is live.")


class InpatientRequest(ModelRequest, InpatientQuestion):
    """Only `patient` is required. Send `given` or `orders`, not both."""


class HypertensionRequest(ModelRequest, HypertensionQuestion):
    """The patient's `age`, `sex`, `sbp` and `dbp` are required."""


def validated(request_type: type[Request], fields: Mapping[str, Any]) -> Request:
    """For callers other than HTTP. Pydantic's own error would quote the patient's values."""
    try:
        return request_type.model_validate(fields)
    except ValidationError as error:
        raise InvalidInputError.from_pydantic(error.errors()[0]) from None


class ModelVersion(TypedDict):
    name: str
    version: int
    synthetic: bool
    """Trained on generated patients, and so of no use in care."""


class Audited(TypedDict):
    id: str
    """The answer's audit record."""


class ModelAnswer(Audited):
    model: ModelVersion


class RecommendAnswer(ModelAnswer, Recommendation):
    """Either `cluster` and `periods`, or `abstained`."""


class DrugCountAnswer(ModelAnswer, DrugCount):
    """Either the counts, or `abstained`."""


class TherapyAnswer(ModelAnswer, Therapy):
    """Either the counts and options, or `abstained`."""


class ProgressionAnswer(ModelAnswer, Progression):
    """Either the cluster and its forecast, or `abstained`."""


@dataclass(frozen=True, eq=False)
class Question:
    """A question that a model answers.

    `ask` takes the model, some requests and today's safety screen. A request's answer, or its refusal, does
    not depend on the others.
    """

    name: str
    summary: str
    kind: Literal["inpatient", "hypertension"]
    request: type[ModelRequest]
    answer: type
    ask: Callable[[Any, Sequence[Any], SafetyScreen], Sequence[Mapping[str, Any] | InvalidInputError]]


QUESTIONS = {
    question.name: question
    for question in [
        Question(
            "recommend",
            "The drugs given to similar patients in each period of a stay",
            "inpatient",
            InpatientRequest,
            RecommendAnswer,
            InpatientModel.recommendations,
        ),
        Question(
            "drug-count",
            "How many antihypertensives the patient needs",
            "hypertension",
            HypertensionRequest,
            DrugCountAnswer,
            HypertensionModel.drug_counts,
        ),
        Question(
            "therapy",
            "Which antihypertensives, and at what doses",
            "hypertension",
            HypertensionRequest,
            TherapyAnswer,
            HypertensionModel.therapies,
        ),
        Question(
            "progression",
            "The patient's cluster, now and at later visits",
            "hypertension",
            HypertensionRequest,
            ProgressionAnswer,
            HypertensionModel.progressions,
        ),
    ]
}

EXAMPLES: dict[str, dict[str, Any]] = {
    "inpatient": {
        "patient": {
            "features": {"age": 67, "sex": "male", "creatinine": 1.1, "pulse": 84},
            "symptoms": ["chest pain"],
            "allergies": ["penicillin"],
            "conditions": ["asthma"],
            "current_drugs": ["warfarin"],
        }
    },
    "hypertension": {
        "patient": {
            "age": 62,
            "sex": "female",
            "bmi": 29.4,
            "sbp": 162,
            "dbp": 96,
            "diabetes": True,
            "ckd_stage": 2,
            "concomitant_drugs": ["metformin"],
            "current_drugs": [],
            "allergies": [],
            "conditions": [],
        }
    },
}
"""A request for each kind of model."""
