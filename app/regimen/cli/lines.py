"""What `regimen predict` writes for each patient."""

import codecs
import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from regimen.cli import sheets


class JsonLines:
    header = b""

    def __init__(self, id_column: str) -> None:
        self._start = b"{%b:" % orjson.dumps(id_column)

    def answer(self, patient_id: str, answer: str) -> bytes:
        return b"%b%b,%b\n" % (self._start, orjson.dumps(patient_id), answer[1:].encode())

    def refusal(self, patient_id: str, error: str) -> bytes:
        return self.answer(patient_id, orjson.dumps({"error": error}).decode())


@dataclass(frozen=True)
class CsvLines:
    id_column: str
    question: str

    @property
    def header(self) -> bytes:
        # Without a byte-order mark, Excel does not read the file as UTF-8.
        return codecs.BOM_UTF8 + _row([self.id_column, *sheets.COLUMNS[self.question], "id", "error"])

    def answer(self, patient_id: str, answer: str) -> bytes:
        fields = orjson.loads(answer)
        cells = [cell(fields) for cell in sheets.COLUMNS[self.question].values()]
        return _row([patient_id, *cells, fields["id"], None])

    def refusal(self, patient_id: str, error: str) -> bytes:
        return _row([patient_id, *[None] * len(sheets.COLUMNS[self.question]), None, error])


def _row(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(sheets.as_text, cells))
    return text.getvalue().encode()
