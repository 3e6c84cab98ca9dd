"""`regimen predict`: a whole file of patients."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from regimen.cli.shared import Output, actor, open_database, output_to
from regimen.cli.terminal import say
from regimen.errors import DataError, InvalidInputError

QuestionName = Literal["recommend", "drug-count", "therapy", "progression"]
PROGRESS_EVERY = 20_000


def predict(
    file: Annotated[
        Path, typer.Argument(help="Shaped like stays.csv or visits.csv; no outcomes are needed.")
    ],
    model: Annotated[str | None, typer.Option(help="May be left out when only one could be meant.")] = None,
    question: Annotated[
        QuestionName | None, typer.Option(help="By default, recommend or drug-count.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=1000, help="Drugs to list in each period.")] = None,
    output: Output = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Write CSV, as an --output named .csv does.")] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="How to read the file.")
    ] = None,
) -> None:
    """Answer for every patient in a file, as JSON Lines or CSV. Each answer is screened and audited."""
    from regimen.cli.lines import CsvLines, JsonLines
    from regimen.records.patients import ID_COLUMNS
    from regimen.service import batch
    from regimen.service.advisor import Advisor
    from regimen.service.recipes import reading_rules

    with open_database() as database:
        advisor = Advisor(database)
        asked, chosen = batch.choose(advisor.live, file, question, model)
        if limit and asked.kind != "inpatient":
            raise InvalidInputError("--limit", "applies only to an inpatient model")
        if output and output.exists() and file.exists() and output.samefile(file):
            raise InvalidInputError("--output", "would overwrite the patients' file")
        as_csv = as_csv or (output is not None and output.suffix.lower() == ".csv")
        id_column = ID_COLUMNS[asked.kind]
        lines = CsvLines(id_column, asked.name) if as_csv else JsonLines(id_column)
        job = batch.Job(asked.name, {"limit": limit} if limit else {}, actor(), lines.answer)
        count, errors = 0, []
        with output_to(output) as stream:
            for group in batch.score_file(advisor, file, reading_rules(settings or ()), chosen, job):
                errors += [each.error for each in group if not isinstance(each, bytes)]
                stream.write(b"" if count else lines.header)
                stream.write(b"".join([x if isinstance(x, bytes) else lines.refusal(*x) for x in group]))
                if (count := count + len(group)) % PROGRESS_EVERY == 0:
                    say(f"{count:,} patients")
    say(f"Answered {count - len(errors):,} of {count:,} patients")
    if errors:
        raise DataError(f"{file.name}, {errors[0]} (each refused row has its `error` in the output)")
