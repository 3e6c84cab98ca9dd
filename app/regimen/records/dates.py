"""Dates and times in any common spelling. Day and month are told apart by the file, or by a setting."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from regimen.records.rules import ReadingRules
from regimen.records.table import Table
from regimen.records.values import UNKNOWN_WORDS

_ORDERS = ("day-first", "month-first", "year-first")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_PARTS = re.compile(r"([0-9]+)(?:st|nd|rd|th)?|([^\W\d_]+)")
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
)
_SPREADSHEET_DAY = re.compile(r"([2-7][0-9]{4})(?:[.,]([0-9]+))?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_OFFSET = r"-?[0-9]{1,5}(?:[.,][0-9]+)?"
# What databases and spreadsheets write for "no end" and "no date".
_PLACEHOLDER = (
    r"(?:9999-12-31|(?:12.31|31.12).9999|1900-01-0[01]|0?1.0?1.1900|1899-12-3[01]|0001-01-01|0000-00-00)"
    r"(?:[ t].*)?"
)
_YEARS = range(1900, 2300)  # MIMIC shifts its dates as far as the 2200s
_LAST_SHORT_YEAR = 68  # as in POSIX: 68 is 2068, and 69 is 1969


def day_readings(text: str) -> dict[str, date]:
    """The date that a text in lower case, with no time of day, means under each order that it fits."""
    if serial := _SPREADSHEET_DAY.fullmatch(text):
        return dict.fromkeys(_ORDERS, _SPREADSHEET_EPOCH + timedelta(int(serial[1])))
    if re.fullmatch(r"[0-9]{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = [digits or word for digits, word in _PARTS.findall(_WEEKDAY.sub("", text))]
    if len(parts) != 3:
        return {}
    a, b, c = parts
    if len(a) == 4 and a.isdecimal():
        layouts = dict.fromkeys(_ORDERS, (a, b, c))
    elif a.isalpha() or b.isalpha():
        layouts = dict.fromkeys(_ORDERS, (c, a, b) if a.isalpha() else (c, b, a))
    else:
        layouts = {"day-first": (c, b, a), "month-first": (c, a, b)}
        if "-" in text:
            layouts["year-first"] = (a, b, c)
    return {order: day for order, layout in layouts.items() if (day := _date(*layout))}


def _date(year: str, month: str, day: str) -> date | None:
    named = [number for number, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    try:
        full = int(year) + (0 if len(year) != 2 else 2000 if int(year) <= _LAST_SHORT_YEAR else 1900)
        return date(full, named[0] if named else int(month), int(day)) if full in _YEARS else None
    except (ValueError, OverflowError):
        return None


def clock_reading(text: str) -> tuple[int, int | None] | None:
    """Seconds since midnight, and the minutes ahead of UTC if the text gives them."""
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return None
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0) or (clock[4] and hour > 12):
        return None
    if clock[4]:
        hour = hour % 12 + (12 if clock[4] == "p" else 0)
    ahead = int(clock[6] + "1") * (int(clock[7]) * 60 + int(clock[8] or 0)) if clock[6] else None
    return hour * 3600 + minute * 60 + second, 0 if ahead is None and clock[5] else ahead


def read_times(columns: Sequence[tuple[Table, str]], rules: ReadingRules) -> None:
    """For each column, make the table `<column>_times (record, time, has_clock, utc_minutes)`."""
    days = [_split(table, name) for table, name in columns]
    orders = [_orders(table, name, found, rules) for (table, name), found in zip(columns, days, strict=True)]
    shared = set(_ORDERS).intersection(*orders)
    for (table, name), found, own in zip(columns, days, orders, strict=True):
        fitting = sorted(shared or own)
        for text, reading in found.items():
            if len({reading[order] for order in fitting}) > 1:
                cause = "could be day-first or month-first. Set `date_order` to one of them."
                raise table.file.error(_first_record(table, name, "day", text), f"`{name}` {cause}")
        _join(table, name, {text: reading[fitting[0]] for text, reading in found.items()})


def read_offsets(table: Table, name: str, unit: str) -> None:
    """As `read_times`, from the stay's admission. Day 0 is its date, and a stay without one gets any."""
    cell = f"known({table.sql(name)})"
    query = f"SELECT min(record) FROM {table.name} WHERE NOT regexp_full_match({cell}, ?)"
    if (record := table.db.value(query, _OFFSET)) is not None:
        raise table.file.error(record, f"`{name}` is not a number of {unit}, as `start_unit` says.")
    zero, seconds = ("time::DATE", 86_400) if unit == "days" else ("time", 3_600)
    table.db.execute(
        f"""CREATE TABLE {name}_times AS
        SELECT record, NULL::INTEGER AS utc_minutes, {unit == "hours"} OR amount % 1 <> 0 AS has_clock,
            coalesce({zero}, TIMESTAMP '2000-01-01') + to_seconds(round(amount * {seconds})) AS time
        FROM (SELECT record, replace({cell}, ',', '.')::DOUBLE AS amount FROM {table.name})
        JOIN own_prescriptions USING (record)
        LEFT JOIN (SELECT stay_id, time FROM own_stays JOIN admitted_at_times USING (record))
            USING (stay_id)"""
    )


def _split(table: Table, name: str) -> dict[str, dict[str, date]]:
    """Cast ISO times at once. Cut the rest into day and clock, which have few distinct values."""
    table.db.execute(
        rf"""CREATE TABLE {name}_parts AS
        WITH cells AS (
            SELECT record, lower({table.sql(name)}) AS text,
                if(text LIKE '____-__-__ __:__:__' AND text BETWEEN '{_YEARS.start}' AND '{_YEARS.stop}',
                   try_cast(text AS TIMESTAMP), NULL) AS iso
            FROM {table.name} WHERE lower({table.sql(name)}) NOT IN (SELECT unnest(?))
                AND NOT regexp_full_match(lower({table.sql(name)}), ?)
        )
        SELECT record, iso,
            if(iso IS NULL, regexp_extract(text, '(?:[ t,_]|\pZ|\d{{4}}:)(\d\d?:\d\d.*)$', 1), NULL) AS clock,
            if(clock = '', text, rtrim(text[:-length(clock) - 1], ' t,_:')) AS day
        FROM cells""",
        [*UNKNOWN_WORDS, "none"],
        _PLACEHOLDER,
    )
    texts = table.db.values(
        f"SELECT day FROM {name}_parts WHERE iso IS NULL GROUP BY day ORDER BY min(record)"
    )
    return {text: day_readings(text) for text in texts}


def _orders(table: Table, name: str, days: dict[str, dict[str, date]], rules: ReadingRules) -> set[str]:
    orders: set[str] = {rules.date_order} if rules.date_order else set(_ORDERS)
    for text, reading in days.items():
        if not orders & reading.keys():
            cause = f"is not {' or '.join(sorted(orders))}, as the other dates are"
            if rules.date_order:
                cause = f"is not {rules.date_order}, as `date_order` says"
            if not reading:
                cause = "is not a date, such as 2024-03-31 or 2024-03-31 14:00"
            if name == "start" and re.fullmatch(_OFFSET, text):
                cause = (
                    "is a number, not a date. If it counts from admission, set `start_unit` to days or hours"
                )
            raise table.file.error(_first_record(table, name, "day", text), f"`{name}` {cause}.")
        orders &= reading.keys()
    return orders


def _join(table: Table, name: str, days: dict[str, date]) -> None:
    db = table.db
    clocks = []
    for text in db.values(
        f"SELECT clock FROM {name}_parts WHERE clock <> '' GROUP BY 1 ORDER BY min(record)"
    ):
        if (reading := clock_reading(text.replace("\u202f", " "))) is None:
            record = _first_record(table, name, "clock", text)
            raise table.file.error(record, f"`{name}` has no time of day such as 14:00 or 2:00 PM.")
        clocks.append((text, *reading))
    db.create("clocks", "clock VARCHAR, seconds INTEGER, utc_minutes INTEGER", clocks)
    db.create(
        "days",
        "day VARCHAR, midnight TIMESTAMP, fraction DOUBLE",
        ((text, day, _fraction_of_day(text)) for text, day in days.items()),
    )
    db.execute(
        f"""CREATE TABLE {name}_times AS
        SELECT record, utc_minutes, iso IS NOT NULL OR coalesce(seconds, fraction) IS NOT NULL AS has_clock,
            coalesce(iso, midnight + to_seconds(coalesce(seconds, round(fraction * 86400), 0))) AS time
        FROM {name}_parts LEFT JOIN days USING (day) LEFT JOIN clocks USING (clock);
        DROP TABLE {name}_parts"""
    )


def _fraction_of_day(text: str) -> float | None:
    serial = _SPREADSHEET_DAY.fullmatch(text)
    return float(f"0.{serial[2]}") if serial and serial[2] else None


def _first_record(table: Table, name: str, part: str, text: str) -> int:
    return int(table.db.value(f"SELECT min(record) FROM {name}_parts WHERE {part} = ?", text))
