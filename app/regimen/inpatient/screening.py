"""Passing a request, and each period's candidates, through the safety screen."""

from collections.abc import Iterable, Mapping

from regimen.inpatient.answer import RecommendedDrug, WithheldDrug
from regimen.inpatient.course import Course
from regimen.inpatient.encoding import DIAGNOSIS
from regimen.inpatient.patient_reading import Reading
from regimen.inpatient.question import Inpatient
from regimen.knowledge.safety import PatientFacts, Review, SafetyScreen


def review_patient(screen: SafetyScreen, patient: Inpatient, reading: Reading, course: Course) -> Review:
    """Drugs go as the caller wrote them, since today's formulary may know more than the model's.

    An order with a route goes under the name that its route settled, such as `timolol (eye)`.
    """
    ordered = (*course.started, *course.not_yet_started)
    return screen.review(
        PatientFacts(
            allergies=patient.allergies,
            conditions=patient.conditions,
            current_drugs=patient.current_drugs,
            other_drugs=list(
                dict.fromkeys(order.text if order.route is None else order.drug for order in ordered)
            ),
            other_conditions=reading.other_conditions,
            diagnosis=reading.categories.get(DIAGNOSIS),
            symptoms=[*(patient.symptoms or ()), *reading.symptoms],
            measurements=reading.measurements,
            sex=reading.categories.get("sex"),
        )
    )


class Objections(dict[str, str | None]):
    """Why one patient must not be given a drug, or None. Each is worked out when first asked for."""

    def __init__(self, review: Review, given_with: Mapping[str, list[str]]) -> None:
        self.review, self._given_with = review, given_with

    def __missing__(self, drug: str) -> str | None:
        reason = self.review.withheld(drug)
        for other in self._given_with.get(drug, ()):
            if not reason and (its_reason := self.review.withheld(other)):
                reason = f"Given in one product with {other}. {its_reason}"
        self[drug] = reason
        return reason


class Sieve:
    """Lets one period's safe drugs through, and remembers why it held back each of the others."""

    def __init__(self, objections: Objections) -> None:
        self._objections, self._review = objections, objections.review
        self._reasons: dict[str, str] = {}

    def safe(self, drugs: Iterable[str], limit: int | None = None) -> list[str]:
        safe = []
        for drug in drugs:
            if reason := self._objections[drug]:
                self._reasons[drug] = reason
                continue
            safe.append(drug)
            if len(safe) == limit:
                break
        return safe

    def regimen(self, drugs: Iterable[str]) -> list[str]:
        """For drugs read as given together: one that must not go with an earlier one is left out."""
        safe = self.safe(drugs)
        if len(safe) < 2:
            return safe
        left_out: set[int] = set()
        for first, second in self._review.related(safe):
            if first not in left_out and self._review.conflict(safe[first], safe[second]):
                left_out.add(second)
        return [drug for place, drug in enumerate(safe) if place not in left_out] if left_out else safe

    @property
    def withheld(self) -> list[WithheldDrug]:
        return [{"drug": drug, "reason": reason} for drug, reason in self._reasons.items()]


def mark_pairs(review: Review, drugs: list[RecommendedDrug]) -> None:
    """Notes on both drugs of each listed pair that is not to be combined, or only with care."""
    for earlier, later in review.related([drug["drug"] for drug in drugs]):
        first, second = drugs[earlier], drugs[later]
        if caution := review.conflict(first["drug"], second["drug"]):
            first["alternatives"].append(second["drug"])
            second["alternatives"].append(first["drug"])
        else:
            caution = review.cautions_between(first["drug"], second["drug"])
        if caution:
            _add_caution(first, second["drug"], caution)
            _add_caution(second, first["drug"], caution)


def _add_caution(drug: RecommendedDrug, other: str, caution: str) -> None:
    """The screen has said it already if the patient is taking the other drug."""
    explanation = caution.partition(": ")[2]
    if not any(other in said and said.endswith(explanation) for said in drug["cautions"]):
        drug["cautions"].append(caution)
