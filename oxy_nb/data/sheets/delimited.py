"""CSV and TSV. The dialect comes from the first rows, and DuckDB reads all of them as text."""

from __future__ import annotations

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from oxy_nb.config.storage import decode
from oxy_nb.data.duck.quoting import exact_path, text
from oxy_nb.data.sheets.grid import Grid, Job, trimmed
from oxy_nb.data.sheets.layout import SAMPLE_ROWS, Layout, find_layout, used
from oxy_nb.data.sheets.numbers import is_number
from oxy_nb.data.sheets.sheet import Note, Sheet, counted, setting
from oxy_nb.errors import DataError

# No spreadsheet saves a larger file, so one is read where it lies, as UTF-8.
MAX_DECODED_BYTES = 256 * 2**20
MAX_LINE_BYTES = 4 * 2**20
_HEAD_CHARACTERS = 2**20
# In the order that wins a tie: a comma is the likeliest to be part of a value.
_DELIMITERS = "\t;|,"
# The quote and its escape: the standard, the backslash of some programs, and none.
_QUOTINGS = (('"', '"'), ('"', "\\"), ("", ""))


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str
    escape: str
    rows: list[list[str]]

    @property
    def width(self) -> int:
        widths = Counter(len(row) for row in self.rows if row)
        return max(widths, key=lambda width: (widths[width] * (width > 1), width))

    @property
    def fitting(self) -> int:
        width = self.width
        return sum(len(row) == width for row in self.rows) if width > 1 else 0

    @property
    def start(self) -> int:
        """The first of two rows in a row that have the usual width."""
        width, rows = self.width, [(i, len(row)) for i, row in enumerate(self.rows) if row]
        return next((i for (i, a), (_, b) in pairwise(rows) if a == b == width), len(self.rows))


def as_utf8(job: Job) -> Path:
    """The file, or a copy of it in UTF-8 with plain line ends."""
    if job.path.suffix.lower() == ".gz" or job.path.stat().st_size > MAX_DECODED_BYTES:
        return job.path
    content = decode(job.path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    copy = Path(f"{job.prefix}.txt")
    copy.write_bytes(content.replace("\0", "").encode())
    return copy


def read_delimited(job: Job) -> list[Sheet]:
    source = as_utf8(job)
    dialect = _dialect(_head(source), job)
    if dialect.quote and (line := _line_of_open_quote(source, dialect)):
        raise DataError(_CAUSES["UNQUOTED VALUE"], job.file, line)
    layout = find_layout(dialect.rows, job.file, job.settings)
    width = len(layout.header) or dialect.width
    notes = _load(job, source, dialect, layout, width)
    grid = Grid(job, layout, width, dialect.delimiter)
    grid.notes += notes
    return [grid.write("", f"{job.prefix}.parquet")]


def _opened(path: Path, mode: str, **options: Any) -> Any:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **options)


def _head(path: Path) -> str:
    with _opened(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        head: str = file.read(_HEAD_CHARACTERS)
    return head.rpartition("\n")[0] if len(head) == _HEAD_CHARACTERS else head


def _dialect(head: str, job: Job) -> _Dialect:
    if not head.strip():
        raise DataError("This file is empty.", job.file)
    if re.search("[\x01-\x08]", head[:8]):
        message = "This is not a text file. If it is a workbook, give it the suffix .xlsx."
        raise DataError(message, job.file)
    declared = re.match(r'"?sep=(.)"?\s*\n', head)
    if given := job.settings.delimiter or (declared and declared[1]):
        return _parsed(re.sub(r"^.*", "", head, count=1) if declared else head, given, job)
    first, *others = head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    if "," not in first and any(others) and all(is_number(line) for line in others if line):
        # One column, whose commas are in its numbers.
        return _parsed(head, ";" if any("," in line for line in others) else ",", job)
    dialects = [_parsed(head, sign, job) for sign in _DELIMITERS if sign in head or sign == ","]
    best = max(dialect.fitting for dialect in dialects)
    if 3 * best < sum(map(bool, dialects[-1].rows)) and len(dialects[-1].rows[0]) == 1:
        return dialects[-1]
    plausible = [dialect for dialect in dialects if dialect.fitting >= 0.7 * best]
    return min(plausible, key=lambda dialect: (not dialect.quote, dialect.start, -dialect.fitting))


def _parsed(head: str, delimiter: str, job: Job) -> _Dialect:
    wanted = SAMPLE_ROWS + (job.settings.header_row or 0)
    for quote, escape in _QUOTINGS:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(_reader(io.StringIO(head), delimiter, quote, escape), wanted))
        except csv.Error as error:
            # A long value, or one that the sample's end cuts, says nothing against the quoting.
            if "expected after" in str(error) or not any(rows):
                continue
        if any(rows):
            return _Dialect(delimiter, quote, escape, rows)
    raise DataError("The first row of this file is too long to be a header.", job.file)


def _reader(lines: Iterable[str], delimiter: str, quote: str, escape: str) -> Any:
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar="\\" if escape == "\\" else None,
        skipinitialspace=delimiter != " ",
        strict=True,
    )


def _line_of_open_quote(path: Path, dialect: _Dialect) -> int | None:
    """DuckDB drops, unreported, all that follows a quote which is open at the end of the file."""
    with _opened(path, "rb") as file:
        file.seek(max(file.seek(0, io.SEEK_END) - MAX_LINE_BYTES, 0))
        before, quote, _ = file.read().replace(b'""', b"").rpartition(b'"')
    if not quote or not before.rstrip(b" ").endswith((b"\n", dialect.delimiter.encode())):
        return None
    with _opened(path, "rt", encoding="utf-8", errors="replace") as file:
        reader, line = _reader(file, dialect.delimiter, dialect.quote, dialect.escape), 0
        try:
            for _ in reader:
                line = reader.line_num
        except csv.Error:
            return line + 1
    return None


def _load(job: Job, source: Path, dialect: _Dialect, layout: Layout, width: int) -> list[Note]:
    """Make the table `cells` from the rows that have no more values than the header."""
    cells = [f"c{column}" for column in range(width)]
    spare = [f"c{width + extra}" for extra in range(max(dialect.width - width, 0) + 2)]
    body = [row for row in layout.sample if used(row)]
    if len(body) > 2 and 2 * sum(max(used(row)) >= width for row in body) > len(body):
        fix = setting(job.file, "header_row: N", 'delimiter: ";"')
        raise DataError(
            f"Most rows have more values than the header's {width}. Put quotes around values "
            f"that hold `{dialect.delimiter}`, or {fix}",
            job.file,
        )
    # An empty field is '' here, so that NULL marks a field that the row lacks.
    reader = (
        f"read_csv({exact_path(source)}, auto_detect = false, header = false, comment = '', "
        f"columns = {{{', '.join(f'{name}: varchar' for name in cells + spare)}}}, "
        f"delim = {text(dialect.delimiter)}, quote = {text(dialect.quote)}, "
        f"escape = {text(dialect.escape)}, skip = {layout.skipped}, nullstr = '\x01', "
        f"null_padding = true, parallel = false, max_line_size = {MAX_LINE_BYTES}, "
        f"buffer_size = {min(source.stat().st_size, MAX_LINE_BYTES) + MAX_LINE_BYTES + 1}, "
        "hive_partitioning = false, store_rejects = true)"
    )
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else width
    usual = max(min(usual, width + len(spare) - 1), 1)
    job.cursor.execute(
        f"create temp table cells as select {', '.join(f'{trimmed(c)} as {c}' for c in cells)}, "
        f"coalesce({', '.join(map(trimmed, spare))}) as excess, "
        f"c1 is not null and (c{usual - 1} is null or c{usual} is not null) as uneven from {reader}"
    )
    return _uneven_rows(job, dialect, cells)


def _uneven_rows(job: Job, dialect: _Dialect, cells: list[str]) -> list[Note]:
    rejects = job.cursor.execute(
        "select line, min(error_type::text), min(csv_line) from reject_errors group by 1 order by 1"
    ).fetchall()
    for line, kind, _ in rejects:
        if kind != "TOO MANY COLUMNS":
            cause = _CAUSES.get(kind, "DuckDB cannot read this line.")
            raise DataError(cause, job.file, line)
    shown = f"concat_ws({text(dialect.delimiter)}, {', '.join(cells[:6])})"
    uneven = f"uneven and excess is null and {shown} != ''"
    long, first_long, odd, first_odd = job.cursor.execute(
        f"select count(excess), arg_min({shown}, rowid) filter (excess is not null), "
        f"count(*) filter ({uneven}), arg_min({shown}, rowid) filter ({uneven}) "
        "from cells where uneven or excess is not null"
    ).fetchall()[0]
    notes = []
    if long or rejects:
        job.cursor.execute("delete from cells where excess is not null")
        example = (first_long or rejects[0][2] or "").strip()[:60]
        notes.append(
            Note(
                f"{counted(long + len(rejects), 'row')} with more values than the header had to "
                f"be left out, so totals may be short. The first starts `{example}`. "
                f"Put quotes around values that hold `{dialect.delimiter}`."
            )
        )
    if odd:
        fact = f"{counted(odd, 'row')} with another number of fields than the rest"
        notes.append(Note(f"Check {fact}, kept as written. The first starts `{first_odd[:60]}`."))
    return notes


_CAUSES = {
    "UNQUOTED VALUE": 'A quote here is never closed, or has text after it. Write inner ones as "".',
    "INVALID ENCODING": "A file this large, or a compressed one, must be UTF-8. Save it as that.",
    "LINE SIZE OVER MAXIMUM": "This row is longer than 4 MB; perhaps a quote is never closed.",
}
