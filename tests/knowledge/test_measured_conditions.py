from bisect import bisect_right

import pytest

from regimen.knowledge.measured_conditions import bands_of

SHOWN = {"pulse < 50": {"slow"}, "pulse <= 60": set(), "pulse > 60": set(), "pulse >= 100": {"fast"}}


@pytest.mark.parametrize(
    ("pulse", "facts"),
    [
        (49.999, {"pulse < 50", "slow", "pulse <= 60"}),
        (50, {"pulse <= 60"}),
        (60, {"pulse <= 60"}),
        (60.001, {"pulse > 60"}),
        (100, {"pulse > 60", "pulse >= 100", "fast"}),
    ],
)
def test_a_value_on_a_limit_falls_on_the_side_that_the_rule_names(pulse, facts):
    edges, bands = bands_of(SHOWN | {"asthma": set()})["pulse"]
    band = bands[bisect_right(edges, pulse)]
    assert (band.facts, band.conditions) == (dict.fromkeys(facts, "pulse"), facts & {"slow", "fast"})
