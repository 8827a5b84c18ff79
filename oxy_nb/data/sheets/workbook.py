"""Excel workbooks: a table for each visible sheet that holds one."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import pyarrow as pa

from oxy_nb.data.sheets.grid import Grid, Job, trimmed
from oxy_nb.data.sheets.layout import SAMPLE_ROWS, find_layout
from oxy_nb.data.sheets.numbers import Numbers, is_number
from oxy_nb.data.sheets.sheet import Note, Sheet
from oxy_nb.errors import DataError
from oxy_nb.run import Run

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000
_UNCALCULATED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(job: Job, run: Run) -> list[Sheet]:
    import openpyxl

    notes = _checked(job)
    sheets = []
    with job.path.open("rb") as file:
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for index, worksheet in enumerate(workbook.worksheets):
            rows = list(_rows(worksheet, job, run)) if worksheet.sheet_state == "visible" else []
            if any(rows):
                merged = _spread_merged_labels(worksheet, rows)
                sheet = _sheet(rows, worksheet.title, job, f"{job.prefix}-{index}.parquet")
                sheets.append(replace(sheet, notes=(*notes, *merged, *sheet.notes)))
    if not sheets:
        raise DataError("No visible sheet of this workbook holds anything.", job.file)
    return sheets


def _checked(job: Job) -> list[Note]:
    if not zipfile.is_zipfile(job.path):
        message = "This is an old, damaged or password-protected workbook. Save it as plain .xlsx."
        raise DataError(message, job.file)
    with zipfile.ZipFile(job.path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise DataError("This workbook unpacks to over 1 GB. Save its data as CSV.", job.file)
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if any(_UNCALCULATED.search(archive.read(name)) for name in parts):
            fact = "Some formulas were saved without their results, and are read as NULL"
            return [Note(f"{fact}. Open the workbook in a spreadsheet, and save it.")]
    return []


def _rows(worksheet: Any, job: Job, run: Run) -> Iterator[list[Any]]:
    # The size that a sheet states is often wrong.
    worksheet.reset_dimensions()
    count = 0
    for cells in worksheet.iter_rows():
        run.cancellation.check()
        if (count := count + len(cells) + 1) > MAX_CELLS:
            raise DataError(f"A sheet has over {MAX_CELLS:,} cells. Save it as CSV.", job.file)
        values = [_value(cell) for cell in cells]
        while values and values[-1] in (None, ""):
            values.pop()
        yield values


def _spread_merged_labels(worksheet: Any, rows: list[list[Any]]) -> list[Note]:
    """A label that spans rows belongs to each of them. A number would then be counted twice."""
    from openpyxl.utils import range_boundaries

    # In its streaming mode openpyxl does not report merged cells.
    with worksheet._get_source() as source:
        spans = _MERGED.findall(source.read())
    notes: list[Note] = []
    for span in spans:
        left, top, right, bottom = range_boundaries(span.decode())
        label = rows[top - 1][left - 1 : left] if top <= len(rows) else []
        if left != right or not label or label[0] is None:
            continue
        if _is_label(label[0]):
            for row in filter(None, rows[top:bottom]):
                row.extend([None] * (left - len(row)))
                row[left - 1] = label[0]
        elif not notes:
            fact = f"A number in merged cells, as in {span.decode()}, is in the first row only"
            notes.append(Note(f"{fact}. If it belongs to every row, unmerge and fill them."))
    return notes


def _is_label(value: Any) -> bool:
    if isinstance(value, str):
        return not is_number(value.strip())
    return isinstance(value, datetime)


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        # A postcode that is stored as 1234 and shown as 01234.
        return f"{value:0{len(cell.number_format)}}"
    return value


def _sheet(rows: list[list[Any]], title: str, job: Job, parquet: str) -> Sheet:
    settings = job.config.settings_for(job.file, title)
    mark = settings.decimal or _mark_of_typed_numbers(rows)
    settings = settings.model_copy(update={"decimal": mark})
    job = replace(job, file=f"{job.file}/{title}", settings=settings)
    texts = [[_text(value, mark) for value in row] for row in rows]
    layout = find_layout(texts[: SAMPLE_ROWS + (settings.header_row or 0)], job.file, settings)
    body, width = texts[layout.skipped :], max(map(len, texts))
    columns = {
        f"c{c}": pa.array([row[c] if c < len(row) else "" for row in body], pa.string())
        for c in range(width)
    }
    job.cursor.register("worksheet", pa.table(columns))
    selected = ", ".join(f"{trimmed(name)} as {name}" for name in columns)
    job.cursor.execute(f"create or replace temp table cells as select {selected} from worksheet")
    return Grid(job, layout, width, "").write(title, parquet)


def _mark_of_typed_numbers(rows: list[list[Any]]) -> str:
    """The decimal mark of the numbers that were entered as text, which real ones then get too."""
    texts = {value.strip() for row in rows for value in row if isinstance(value, str)}
    found = (Numbers.of([value]) for value in texts if "," in value)
    return "," if any(numbers and numbers.marks == {","} for numbers in found) else "."


def _text(value: Any, mark: str) -> str:
    if isinstance(value, float):
        # A spreadsheet keeps 15 digits, and the rest is noise.
        return f"{value:.15g}".replace(".", mark)
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    return "" if value is None else str(value)
