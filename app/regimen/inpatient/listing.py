"""Each period's list of drugs: ranked, screened, and with its basis."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice

import numpy as np

from regimen.inpatient.answer import RecommendedDrug
from regimen.inpatient.cases import Case
from regimen.inpatient.practice import Practice
from regimen.inpatient.ranker import Ranker, rank
from regimen.inpatient.reasons import Reasons
from regimen.inpatient.screening import Objections, Sieve, mark_pairs
from regimen.inpatient.situations import Situations

LEAST_CHANCE = 0.0001


class Lister:
    def __init__(self, ranker: Ranker, practice: Practice, cluster_sizes: list[int]) -> None:
        self._ranker, self._practice = ranker, practice
        self.drug_index = {drug: index for index, drug in enumerate(practice.drugs)}
        self._reasons = Reasons(ranker.encoder, ranker.evidence, practice.drugs)
        self._basis = cache(partial(practice.basis, cluster_sizes))
        # By the rule of succession, no cohort can make a drug surer than this.
        self._surest = min(1 - 1 / (practice.cohort_size + 2), 1 - LEAST_CHANCE)

    def lists(
        self, cases: Sequence[Case], clusters: Sequence[int], situations: Situations
    ) -> Iterator[tuple[list[RecommendedDrug], Sieve]]:
        """For each row of `situations`, its drugs and the sieve that they passed."""
        rows_each = len(situations) // len(cases)
        objections = [Objections(case.review, self._practice.given_with) for case in cases]
        sieves = [Sieve(own) for own in objections for _ in range(rows_each)]
        lengths, listed = self._listed(situations, sieves, [case.limit for case in cases])
        for row, (sieve, length) in enumerate(zip(sieves, lengths, strict=True)):
            place, periods_ahead = divmod(row, rows_each)
            case, cluster = cases[place], clusters[place]
            period, cautions, drugs = case.course.period + periods_ahead, case.review.cautions, []
            for index, chance, reasons in islice(listed, length):
                drug = self._basis(cluster, period, index).copy()
                drug["probability"], drug["raised_by"] = chance, reasons
                drug["cautions"], drug["alternatives"] = cautions(drug["drug"]), []
                drugs.append(drug)
            mark_pairs(case.review, drugs)
            yield drugs, sieve

    def _listed(
        self, situations: Situations, sieves: list[Sieve], limits: list[int | None]
    ) -> tuple[list[int], Iterator[tuple[int, float, list[str]]]]:
        """Each list's length, and each listed drug's index, chance and reasons.

        Under a limit, the next drug replaces a withheld one.
        """
        names, rows_each = self._practice.drugs, len(sieves) // len(limits)
        chances = self._ranker.predict(situations, patients_apart=len(limits))
        ranking = rank(chances, self._ranker.listable[situations.target])
        n_ranked, n_worth_listing = ranking.n_ranked.tolist(), ranking.n_worth_listing.tolist()
        lengths: list[int] = []
        listed: list[int] = []
        for row, sieve in enumerate(sieves):
            limit = limits[row // rows_each]
            ranked = ranking.drugs[row, : n_ranked[row] if limit else n_worth_listing[row]].tolist()
            safe = sieve.safe(map(names.__getitem__, ranked), limit)
            lengths.append(len(safe))
            listed += map(self.drug_index.__getitem__, safe)
        rows, drugs = np.arange(len(sieves)).repeat(lengths), np.array(listed, np.intp)
        shown = chances[rows, drugs].astype(np.float64).clip(LEAST_CHANCE, self._surest).round(4)
        return lengths, zip(listed, shown.tolist(), self._reasons.of(situations, rows, drugs), strict=True)
