"""A request, once read and screened, and the situations that the ranker is asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regimen.inpatient.counting import Matrix
from regimen.inpatient.course import Course
from regimen.inpatient.patient_reading import Reading
from regimen.inpatient.situations import HOURS_A_DAY, Situations, days_back, history_of
from regimen.knowledge.safety import Review
from regimen.records.exchange import InputReport


@dataclass(slots=True)
class Case:
    reading: Reading
    course: Course
    review: Review
    site: int
    inputs: InputReport
    limit: int | None


def situations_of(
    cases: Sequence[Case], visible: Matrix, n_periods: int, drug_index: Mapping[str, int]
) -> Situations:
    """For cases that are in the same period: each one's rows, one for each period that is left.

    Later periods take the one under way as if it were over.
    """
    courses, shape = [case.course for case in cases], (len(cases), len(drug_index))
    left = np.arange(courses[0].period, n_periods)
    n_over = [course.period + (course.live and bool(course.started)) for course in courses]
    home = np.zeros(shape, np.bool_)
    for place, case in enumerate(cases):
        for drug in case.reading.home_drugs:
            home[place, drug_index[drug]] = True
    orders = [
        (place, drug_index[order.drug], n_over[place] - 1 - order.period, order.hours_ago)
        for place, course in enumerate(courses)
        for order in course.started
        if order.drug in drug_index
    ]
    *whole_numbers, hours_ago = np.array(orders, np.float32).reshape(-1, 4).T
    owner, drugs, periods_back = np.array(whole_numbers, np.intp)

    target = np.tile(left, len(cases))
    history = history_of(owner, drugs, periods_back, shape).repeat(len(left), axis=0)
    progress = np.array(n_over, np.float32).repeat(len(left))
    if live := [place for place, course in enumerate(courses) if course.live]:
        first_rows = np.array(live) * len(left)
        target[first_rows] = n_periods
        history[first_rows] = history_of(owner, drugs, days_back(hours_ago), shape)[live]
        progress[first_rows] = [_days_since_first_order(courses[place]) for place in live]
    site = np.array([case.site for case in cases]).repeat(len(left))
    return Situations(target, visible, site, home.repeat(len(left), axis=0), history, progress)


def _days_since_first_order(course: Course) -> float:
    # An order made this very moment still ends the admission stage, which has no orders.
    return max((max(order.hours_ago, 0.01) for order in course.started), default=0) / HOURS_A_DAY
