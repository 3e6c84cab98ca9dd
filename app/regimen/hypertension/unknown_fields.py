"""`"gout": true` and `"crcl": 12` mean nothing to the model, but must reach the safety screen."""

from typing import Any

from regimen.knowledge.measured_conditions import conditions_shown
from regimen.records import values
from regimen.records.exchange import MAX_NAME, MAX_NAMES
from regimen.records.field_names import conditions_stated, gauge_of, words_of

_DRUG_LISTS = ("drugs", "medications", "meds", "home drugs", "home medications", "concomitant drugs")


def conditions_in(key: str, value: Any) -> list[str]:
    """Entries for the screen's list of conditions."""
    if value is None or (isinstance(value, str) and values.category(value) is None):
        return []
    if gauge := gauge_of(key):
        number = gauge.read(value[:MAX_NAME] if isinstance(value, str) else value)
        return [key] if number is None else sorted(conditions_shown(gauge.measurement.name, number))
    items = value[:MAX_NAMES] if isinstance(value, list) else [value]
    items = [item[:MAX_NAME] if isinstance(item, str) else item for item in items]
    if isinstance(value, list) and words_of(key) in _DRUG_LISTS:
        return [f"taking {item}"[:MAX_NAME] for item in items if isinstance(item, str)]
    return [entry[:MAX_NAME] for item in items for entry in conditions_stated(key, item)]
