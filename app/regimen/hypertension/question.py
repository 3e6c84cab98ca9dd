"""What a caller asks about a patient with hypertension."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from regimen.knowledge.measurements import measurements
from regimen.records import values
from regimen.records.exchange import MAX_NAME, Names
from regimen.records.field_names import gauge_of

MAX_UNKNOWN_FIELDS = 200


def _possible(name: str, description: str, **default: Any) -> Any:
    known = measurements()[name]
    return Field(ge=known.lowest, le=known.highest, description=f"{description} ({known.unit}).", **default)


def _spelled_sex(value: Any) -> Any:
    return (values.sex(value) or value) if isinstance(value, str) else value


class Outpatient(BaseModel):
    """What is known today. A flag or list left out is unknown; `false` and `[]` mean no and none."""

    # A field that we do not know is named under `inputs.ignored`.
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    age: float = _possible("age", "Age")
    sex: Annotated[Literal["female", "male"], BeforeValidator(_spelled_sex)]
    sbp: float = _possible("sbp", "Systolic pressure today, on `current_drugs`")
    dbp: float = _possible("dbp", "Diastolic pressure today, on `current_drugs`")
    bmi: float | None = _possible("bmi", "Body mass index", default=None)

    smoking: bool | None = None
    igt: bool | None = Field(default=None, description="Impaired glucose tolerance.")
    lvh: bool | None = Field(default=None, description="Left ventricular hypertrophy.")
    chf: bool | None = Field(default=None, description="Chronic heart failure.")
    ihd: bool | None = Field(default=None, description="Ischaemic heart disease.")
    dyslipidemia: bool | None = None
    diabetes: bool | None = None
    microalbuminuria: bool | None = None
    family_cvd: bool | None = Field(default=None, description="Cardiovascular disease among relatives.")
    ckd_stage: int | None = Field(default=None, ge=0, le=5, description="Kidney disease; 0 is none.")
    frail: bool | None = Field(default=None, description="Moderate or severe frailty.")
    pregnant: bool | None = None

    potassium: float | None = _possible("potassium", "Serum potassium", default=None)
    sodium: float | None = _possible("sodium", "Serum sodium", default=None)
    creatinine: float | None = _possible("creatinine", "Serum creatinine", default=None)
    egfr: float | None = _possible("egfr", "Estimated glomerular filtration rate", default=None)
    pulse: float | None = _possible("pulse", "Heart rate", default=None)

    current_drugs: Names | None = Field(
        default=None,
        description='The antihypertensives being taken, with a dose where known: "amlodipine 5 mg daily".',
    )
    concomitant_drugs: Names | None = Field(default=None, description="Every other drug being taken.")
    allergies: Names | None = Field(default=None, description="Ingredients, brands or drug classes.")
    conditions: Names | None = Field(default=None, description="Other conditions, as text or ICD codes.")

    @model_validator(mode="before")
    @classmethod
    def _under_our_names(cls, given: Any) -> Any:
        """`heart_rate` is `pulse`. Left among the unknown fields, a low one would go unscreened."""
        if not isinstance(given, dict) or given.keys() <= _FIELDS or len(given) > 2 * MAX_UNKNOWN_FIELDS:
            return given
        renamed = dict(given)
        for key in given:
            if key not in _FIELDS and isinstance(key, str) and len(key) <= MAX_NAME:
                name, value = _as_ours(key, given[key])
                if name in _FIELDS and renamed.get(name) is None:
                    renamed[name] = value
                    del renamed[key]
        return renamed

    @field_validator("ckd_stage", "potassium", "creatinine", "egfr", "pulse", mode="before")
    @classmethod
    def _is_not_true(cls, number: Any) -> Any:
        """Pydantic would read it as 1, which is a normal creatinine and the mildest stage."""
        if number is True:
            raise ValueError("must be a number")
        return number

    @field_validator("dbp")
    @classmethod
    def _is_below_systolic(cls, dbp: float, info: ValidationInfo) -> float:
        if "sbp" in info.data and dbp >= info.data["sbp"]:
            raise ValueError("must be below sbp")
        return dbp

    @model_validator(mode="after")
    def _unknown_fields_are_few(self) -> Self:
        unknown = self.model_extra
        if unknown and (len(unknown) > MAX_UNKNOWN_FIELDS or max(map(len, unknown)) > MAX_NAME):
            raise ValueError(
                f"may hold at most {MAX_UNKNOWN_FIELDS} unknown fields, with names of {MAX_NAME} characters"
            )
        return self


_FIELDS = frozenset(Outpatient.model_fields)


def _as_ours(key: str, value: Any) -> tuple[str, Any]:
    """A looser spelling is taken only with a value that fits, so that it never gets a request refused."""
    if (name := values.feature_name(key)) in _FIELDS:
        return name, value
    gauge = gauge_of(key)
    if gauge and gauge.measurement.name != "ckd_stage" and (number := gauge.read(value)) is not None:
        return gauge.measurement.name, number
    return key, value


class HypertensionQuestion(BaseModel):
    """The patient's `age`, `sex`, `sbp` and `dbp` are required."""

    model_config = ConfigDict(extra="forbid")

    patient: Outpatient
